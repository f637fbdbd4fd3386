#pragma once

#include <string>

namespace camlane::pipeline {

/// From now on `redact` hides this text wherever it appears.
void keep_secret(const std::string& secret, const std::string& shown_as = "***");

/// Hides kept secrets, the password of any URI, and properties or query values that are named like one.
std::string redact(std::string text);

}  // namespace camlane::pipeline
