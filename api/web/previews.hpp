#pragma once

#include "api/web/preview.hpp"
#include "pipeline/base/json.hpp"

// Which previews a topology has. They are guests of its feeds, so they come and go with those.
namespace camlane::api {

enum class PreviewSize { scaled, full };

void add_previews(const Topology& topology, Device& device, Preview::ToEncode& to_encode);
/// A feed's picture after that stage, or with none its first picture. Refuses any other.
std::shared_ptr<Preview> find_preview(const Topology& topology, const std::string& feed,
                                      const std::string& stage, PreviewSize size);
/// The feeds that come out of each stage.
Json layout_of(const Topology& topology);

}  // namespace camlane::api
