#pragma once

#include <string>

namespace camlane::pipeline {

/// Fills a closed standard input, output or error, so that no file that is opened later takes its number.
/// Using it still fails as it did.
void reserve_standard_descriptors();

/// Raises the process's soft limit towards its hard one.
void raise_descriptor_limit();

/// Whether the process cannot open another at this moment.
bool is_out_of_descriptors();

/// The limit, and how to raise it.
std::string descriptor_limit_text();

}  // namespace camlane::pipeline
