#pragma once

#include <string>

namespace camlane::media {

/// Elements, in launch syntax, that can open a window here. Chosen by trial, since autovideosink quietly
/// shows nothing where there is no screen.
std::string display_fragment();

}  // namespace camlane::media
