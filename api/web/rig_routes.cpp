#include "api/web/rig_routes.hpp"

#include <thread>

#include "api/web/feed_states.hpp"
#include "api/web/previews.hpp"
#include "stages/rig/draft_files.hpp"

namespace camlane::api {
namespace {

constexpr std::string_view kDraftPath = "/api/rig";
constexpr std::string_view kLensFilePath = "/api/rig/lens";
constexpr std::string_view kRigFilePath = "/api/rig/open";

}  // namespace

bool RigRoutes::has(const HttpRequest& request) {
  if (request.method == "GET" || request.method == "HEAD") return request.path == kDraftPath;
  return request.method == "POST" &&
         (request.path == kDraftPath || request.path == kLensFilePath || request.path == kRigFilePath);
}

void RigRoutes::answer(const HttpRequest& request, const HttpReply& reply) {
  // A form on another site cannot send these types.
  const std::string type = request.path == kDraftPath ? HttpResponse::kJsonType : "application/octet-stream";
  if (request.method == "POST" && !request.header("content-type").starts_with(type)) {
    reply(HttpResponse::text(415, "send " + type));
    return;
  }
  const auto job = [this, request, reply] {
    try {
      reply(HttpResponse::json(serve(request)));
    } catch (const std::exception& error) {
      reply(HttpResponse::text(400, error.what()));
    }
  };
  if (!worker_.add(job)) reply(HttpResponse::text(429, "too many rigs are waiting to be solved"));
}

Json RigRoutes::serve(const HttpRequest& request) {
  const std::string name = request.parameter("name");
  if (request.path == kLensFilePath)
    return {{"lens_text", stages::lens_text_for_draft(text_of_file(request.body, name, "lens file"), name)}};
  if (request.path == kRigFilePath)
    return stages::draft_of_rig(text_of_file(request.body, name, "rig file"), name, false);
  const stages::RigDraft draft(pipeline_.topology()->config(),
                               std::bind_front(&RigRoutes::take_stills, this));
  if (request.method != "POST") return draft.current();
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 8; };
  return draft.solve(Json::parse(request.body, shallow));
}

/// It waits for all of them at once, and only for those that are live.
stages::RigDraft::Stills RigRoutes::take_stills(const std::vector<std::string>& cameras) {
  constexpr Nanos kLongestWait = 5 * kSecond;
  const Nanos deadline = now() + kLongestWait;
  stages::RigDraft::Stills stills;
  while (true) {
    bool is_waiting = false;
    std::shared_ptr<const Topology> topology = pipeline_.topology();
    for (const FeedState& feed : feed_states(*topology, pipeline_.report())) {
      if (!feed.is_live() || !contains(cameras, feed.name) || stills.contains(feed.name)) continue;
      const Preview::Jpeg jpeg = find_preview(*topology, feed.name, "", PreviewSize::full)->poll().jpeg;
      if (jpeg) stills[feed.name] = *jpeg;
      is_waiting |= !jpeg;
    }
    topology.reset();
    if (!is_waiting || now() >= deadline) return stills;
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
  }
}

}  // namespace camlane::api
