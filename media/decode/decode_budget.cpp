#include "media/decode/decode_budget.hpp"

namespace camlane::media {

std::size_t bytes_for_frames(std::size_t budget_bytes, std::size_t session_bytes, int sessions) {
  return budget_bytes - std::min(budget_bytes, session_bytes * (sessions - 1));
}

bool another_session_pays(const SessionLoad& load) {
  // The spare ones keep an engine busy while a session drains or waits for room.
  constexpr double kSessionsForAnEngine = 1.25;
  // Making one and destroying it, which the driver does for one at a time.
  constexpr double kSessionSeconds = 0.1;
  constexpr double kStarved = 0.1;
  if (load.engines < 2 || load.starved < kStarved || load.reading > 0.5) return false;
  const int sessions = load.sessions + 1;
  if (sessions > std::ceil(kSessionsForAnEngine * load.engines / load.files)) return false;
  if (load.seconds_left / sessions < kSessionSeconds * load.files) return false;
  // Those behind the first hold half a group each on average, and without that room they would only wait.
  const double frames =
      static_cast<double>(bytes_for_frames(load.budget_bytes, load.session_bytes, sessions)) /
      static_cast<double>(load.frame_bytes);
  return frames >= 0.5 * static_cast<double>(load.group_frames) * (sessions - 1.5);
}

}  // namespace camlane::media
