#pragma once

#include <filesystem>
#include <string>

namespace camlane::tests {

/// Gives all but the first byte to the reader that it picks, such as c(onfig), r(ig) or l(ens), or with R and
/// L the live page's for those two. Returns whether the text was taken. Anything but a refusal comes out as
/// an exception or a crash.
bool feed_any_reader(const std::string& bytes);

}  // namespace camlane::tests
