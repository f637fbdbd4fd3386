#pragma once

#include "api/session.hpp"

namespace camlane::api {

/// How a camera or a join stands at this moment.
struct FeedState {
  std::string name;
  /// A camera's state in the report, or for one that is live there, `silent` or `failing`.
  std::string state;
  /// Why it gives no picture, for any state but `live`.
  std::string why = {};
  /// From one frame to the next.
  double period_s = 0;

  [[nodiscard]] bool is_live() const { return state == "live"; }
  /// How long it may go with no frame.
  [[nodiscard]] double patience_s() const { return period_s + 1.5; }
};

/// The cameras, then the joins.
std::vector<FeedState> feed_states(const Topology& topology, const Report& report);

}  // namespace camlane::api
