#pragma once

#include <filesystem>
#include <string>

namespace camlane::tests {

/// Gives all but the first byte to the reader that it picks: c(onfig), r(ig), l(ens), u(ri), i(ndex), n(al
/// units), (rt)s(p) or j(pegs over HTTP). Returns whether the text was taken. Anything but a refusal comes
/// out as an exception or a crash.
bool feed_any_reader(const std::string& bytes);

}  // namespace camlane::tests
