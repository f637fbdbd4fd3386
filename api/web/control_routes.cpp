#include "api/web/control_routes.hpp"

#include "pipeline/base/json.hpp"
#include "pipeline/config/changes.hpp"

namespace camlane::api {
namespace {

using pipeline::Json;
using pipeline::Node;
using pipeline::refuse;

constexpr std::string_view kReloadPath = "/api/reload";
constexpr std::string_view kIncidentPath = "/api/incident";
constexpr std::string_view kStagesPath = "/api/stages/";

/// An empty body is an object with no keys.
Json object_in(const std::string& body) {
  if (body.empty()) return Json::object();
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > pipeline::kMaxYamlDepth)
      refuse("the body is nested more than {} deep", pipeline::kMaxYamlDepth);
    return true;
  };
  Json object = Json::parse(body, limit_depth, false);
  if (!object.is_object()) refuse("the body must be a JSON object, as in {{\"key\": 5}}");
  return object;
}

bool names_a_place(const std::string& text) {
  const std::string word = pipeline::lower(text);
  return word.find("://") != std::string::npos || word.find("../") != std::string::npos ||
         word.starts_with("gst:") || word.starts_with('/') || word.starts_with("./") ||
         word.starts_with("~/");
}

Node node_of(const Json& value, const std::string& key) {
  if (value.is_null()) return {};
  if (value.is_structured()) {
    Node node = {value.is_object() ? Node::Kind::map : Node::Kind::list};
    for (const auto& item : value.items()) {
      node.items.push_back(node_of(item.value(), key));
      if (value.is_object()) node.items.back().key = item.key();
    }
    return node;
  }
  if (!value.is_string()) return Node::scalar(value.dump());
  const auto text = value.get<std::string>();
  if (names_a_place(text)) refuse("\"{}\": a request cannot give a URI, a path or a gst: fragment", key);
  // The environment may hold passwords, which an overlay would show.
  return Node::scalar(pipeline::without_variables(text));
}

std::vector<pipeline::StageEdit> edits_in(const Json& body, const pipeline::StageConfig& stage) {
  if (body.empty()) refuse("the body names no parameter; send such as {{\"diameter\": 5}}");
  std::vector<pipeline::StageEdit> edits;
  for (const auto& item : body.items()) {
    const pipeline::ParamSpec& spec = pipeline::param_named(item.key(), stage);
    if (spec.kind == pipeline::ParamSpec::Kind::path || spec.names_code)
      refuse("\"{}\" names a file or code, so only the config can change it", spec.name);
    edits.push_back({stage.name, "", item.key(), node_of(item.value(), item.key())});
  }
  return edits;
}

void require_keys(const Json& body, const std::vector<std::string>& known) {
  for (const auto& item : body.items()) {
    if (known.empty()) refuse("a reload takes no keys: it reads the file that camlane was started with");
    if (!pipeline::contains(known, item.key()))
      refuse("unknown key \"{}\"{}", item.key(), pipeline::suggest(item.key(), known));
  }
}

std::optional<double> seconds_in(const Json& body, const char* key) {
  if (!body.contains(key)) return {};
  if (!body[key].is_number()) refuse("\"{}\" must be a number of seconds", key);
  return body[key].get<double>();
}

HttpResponse changes_answer(const pipeline::Changes& changes) {
  return HttpResponse::json({{"changes", changes}});
}

}  // namespace

bool ControlRoutes::has(const std::string& path) {
  return path == kReloadPath || path == kIncidentPath || path.starts_with(kStagesPath);
}

void ControlRoutes::answer(const HttpRequest& request, const HttpReply& reply) {
  const std::string method = request.path.starts_with(kStagesPath) ? "PATCH" : "POST";
  if (request.method != method) {
    HttpResponse refusal = HttpResponse::text(405, "use " + method);
    refusal.headers["Allow"] = method;
    reply(std::move(refusal));
    return;
  }
  if (!worker_for(request).add([this, request, reply] { reply(serve(request)); }))
    reply(HttpResponse::text(429, "too many requests are waiting"));
}

Worker& ControlRoutes::worker_for(const HttpRequest& request) {
  if (request.path == kIncidentPath) return incidents_;
  if (request.path == kReloadPath) return changes_;
  try {
    const auto topology = pipeline_.topology();
    const pipeline::StageConfig& stage =
        pipeline::stage_named(request.path.substr(kStagesPath.size()), topology->config());
    return pipeline::are_tunable(edits_in(object_in(request.body), stage), topology->config()) ? tunes_
                                                                                               : changes_;
  } catch (const pipeline::Refusal&) {
    // A reload that is waiting may bring that stage.
    return changes_;
  }
}

HttpResponse ControlRoutes::serve(const HttpRequest& request) {
  try {
    const Json body = object_in(request.body);
    if (request.path == kReloadPath) {
      require_keys(body, {});
      return changes_answer(control_.reload());
    }
    if (request.path == kIncidentPath) {
      require_keys(body, {"before_s", "after_s"});
      const auto folder = control_.save_incident(seconds_in(body, "before_s"), seconds_in(body, "after_s"));
      return HttpResponse::json({{"dir", std::filesystem::absolute(folder).lexically_normal().string()}});
    }
    const std::string stage = request.path.substr(kStagesPath.size());
    // A statement of its own, so that the topology is let go of before the change.
    const auto edits = edits_in(body, pipeline::stage_named(stage, pipeline_.topology()->config()));
    return changes_answer(control_.edit(edits));
  } catch (const pipeline::Refusal& refusal) {
    return HttpResponse::text(400, refusal.what());
  } catch (const std::exception& error) {
    return HttpResponse::text(500, error.what());
  }
}

}  // namespace camlane::api
