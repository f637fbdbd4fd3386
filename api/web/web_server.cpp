#include "api/web/web_server.hpp"

#include <csignal>

#include "api/web/bounded_server.hpp"
#include "api/web/preview.hpp"
#include "api/web/prometheus.hpp"
#include "media/uri.hpp"
#include "pipeline/base/thread.hpp"
#include "stages/rig/rig_draft.hpp"
#include "stages/sources/camera_params.hpp"

namespace camlane::api {

/// The build makes it from page.html, page.css and the scripts.
extern const char* const kLivePage;

namespace {

using httplib::Request;
using httplib::Response;

constexpr int kPreviewSide = 720;

/// Takes HOST:PORT, :PORT, PORT or HOST.
media::NetworkUri parse_address(std::string address) {
  if (address.starts_with("http://")) address.erase(0, 7);
  if (parse_number(address)) address.insert(0, ":");
  if (address.starts_with(':')) address.insert(0, "127.0.0.1");
  const bool any_port = address.ends_with(":0");
  media::NetworkUri uri =
      media::parse_network_uri("http://" + address.substr(0, address.size() - (any_port ? 2 : 0)));
  if (uri.port == 0 && !any_port) uri.port = 8080;
  return uri;
}

bool is_loopback(const std::string& host) {
  in_addr address = {};
  return lower(host) == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/// A page elsewhere can point its own name at 127.0.0.1, but its requests still carry that name.
bool names_loopback(const std::string& host_header) {
  try {
    return host_header.find_first_of("@/?") == std::string::npos &&
           is_loopback(media::parse_network_uri("http://" + host_header).host);
  } catch (const Refusal&) {
    return false;
  }
}

/// Takes as long wherever the difference lies.
bool is_same_secret(const std::string& given, const std::string& secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

void answer(Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + "\n", "text/plain; charset=utf-8");
}

/// cpp-httplib makes the whole process ignore SIGPIPE, which is not a library's to decide.
std::unique_ptr<BoundedServer> make_server() {
  struct sigaction before = {};
  sigaction(SIGPIPE, nullptr, &before);
  auto server = std::make_unique<BoundedServer>();
  sigaction(SIGPIPE, &before, nullptr);
  return server;
}

}  // namespace

Section web_section() {
  return {param::section("web", "Serves the live page and metrics.")
              .replayed_as(InReplay::only_from_command_line),
          {param::text("listen", &WebParams::listen, "The address and port. Any but loopback needs a token."),
           param::text("token", &WebParams::token, "What clients must send as `Authorization: Bearer`.")
               .secret()}};
}

class WebServer::Routes {
 public:
  explicit Routes(Pipeline& pipeline)
      : pipeline_(pipeline), token_(pipeline.config().sections.get<WebParams>().token) {
    try {
      address_ = parse_address(pipeline.config().sections.get<WebParams>().listen);
    } catch (const Refusal& refusal) {
      refuse("web: \"listen\" must be like 127.0.0.1:8080: {}", refusal.what());
    }
    if (!is_loopback(address_.host) && token_.empty())
      refuse("web: {} can be reached from other machines, so it needs a token; set web.token", address_.host);
    add_views(kDecode);
    for (const StageConfig& stage : pipeline.config().stages) add_views(stage.name);
  }

  ~Routes() {
    // Stopping a server that has not begun to run does nothing.
    while (thread_.joinable() && !stopped_.raised()) {
      server_->close_all();
      stopped_.wait_for(10 * kMillisecond);
    }
    if (thread_.joinable()) thread_.join();
  }

  void listen() {
    // nvJPEG's first start holds up the GPU, so it must not wait for a viewer, when cameras are running.
    media::JpegEncoder(pipeline_.device()).prepare();
    server_ = make_server();
    add_routes();
    const bool bound = address_.port == 0
                           ? (address_.port = server_->bind_to_any_port(address_.host.c_str())) > 0
                           : server_->bind_to_port(address_.host.c_str(), address_.port);
    if (!bound || !server_->widen_backlog())
      refuse("web: cannot listen on {}:{}: {}", address_.host, address_.port, errno_text());
    log::info("the live page is at {}/", address_.without_credentials());
    thread_ = start_thread([this] {
      if (!server_->listen_after_bind()) log::warn("web: the server has stopped");
      stopped_.raise();
    });
  }

 private:
  struct View {
    Preview scaled;
    Preview whole;
    View(int node, Device& device) : scaled(node, kPreviewSide, device), whole(node, 0, device) {}
  };

  void add_views(const std::string& stage) {
    std::vector<std::string> feeds;
    for (const auto [feed, node] : pipeline_.graph().results_of(stage)) {
      const auto [entry, added] = views_.try_emplace({feed, node}, node, pipeline_.device());
      const FeedLayout& owner = pipeline_.graph().feeds()[feed];
      feeds.push_back(owner.name);
      if (!added) continue;
      pipeline_.feed(feed).attach(entry->second.scaled);
      if (node == first_node(owner)) pipeline_.feed(feed).attach(entry->second.whole);
    }
    layout_.push_back({{"stage", stage}, {"feeds", feeds}});
  }

  static int first_node(const FeedLayout& feed) { return feed.kind == FeedKind::join ? 0 : kFeedInput; }

  /// A feed's first picture at its full size, or any stage's scaled down.
  std::string snapshot(const std::string& name, const std::string& stage) {
    const std::vector<FeedLayout>& feeds = pipeline_.graph().feeds();
    const auto feed =
        static_cast<int>(std::find_if(feeds.begin(), feeds.end(),
                                      [&](const FeedLayout& known) { return known.name == name; }) -
                         feeds.begin());
    if (feed == std::ssize(feeds)) refuse("there is no such camera");
    if (stage.empty()) return views_.at({feed, first_node(feeds[feed])}).whole.jpeg();
    for (const Point point : pipeline_.graph().results_of(stage)) {
      if (point.feed == feed) return views_.at({feed, point.node}).scaled.jpeg();
    }
    refuse("that camera does not come out of that stage");
  }

  /// It names nothing, since it needs no token.
  void answer_health(Response& response) {
    const Report report = pipeline_.report();
    int silent = 0;
    for (std::size_t i = 0; i < report.cameras.size(); ++i) {
      const CameraReport& camera = report.cameras[i];
      const double longest_silence =
          std::max(pipeline_.config().cameras[i].params.get<stages::PaceParams>().timeout_s,
                   3 / std::max(camera.nominal_fps, 0.01));
      silent += camera.state == CameraState::ended ||
                        (camera.state == CameraState::live && camera.idle_s < longest_silence)
                    ? 0
                    : 1;
    }
    const auto failing = std::ssize(report.failing) +
                         std::count_if(report.outputs.begin(), report.outputs.end(),
                                       [](const OutputReport& output) { return !output.error.empty(); });
    if (silent == 0 && failing == 0) {
      answer(response, 200, "ok");
      return;
    }
    answer(response, 503,
           fmt::format("{} of {} cameras give no frames; {} outputs are failing", silent,
                       report.cameras.size(), failing));
  }

  /// Returns whether it has answered.
  bool turn_away(const Request& request, Response& response) const {
    const std::string given = request.get_header_value("Authorization");
    const bool open_to_all = token_.empty() || request.path == "/" || request.path == "/healthz";
    if (is_loopback(address_.host) && !names_loopback(request.get_header_value("Host"))) {
      answer(response, 403, "this server answers only to localhost");
    } else if (!open_to_all &&
               !(lower(given.substr(0, 7)) == "bearer " && is_same_secret(given.substr(7), token_))) {
      response.set_header("WWW-Authenticate", "Bearer");
      answer(response, 401, "send the token as Authorization: Bearer");
    } else if (parse_number(request.get_header_value("Content-Length")).value_or(0) >
               BoundedServer::kMostBodyBytes) {
      answer(response, 413, "the request is too large");
    } else if (request.has_header("Content-Encoding") || request.has_header("Range")) {
      // A compressed body has no bound, and many ranges would multiply an answer.
      const_cast<Request&>(request).ranges.clear();
      if (!request.has_header("Content-Encoding")) return false;
      answer(response, 415, "compressed requests are not taken");
    } else {
      return false;
    }
    return true;
  }

  void answer_rig(const Request& request, Response& response) {
    // A form on another site cannot send this type.
    if (request.method == "POST" &&
        !request.get_header_value("Content-Type").starts_with("application/json")) {
      answer(response, 415, "send application/json");
      return;
    }
    const std::unique_lock turn(rig_mutex_, std::try_to_lock);
    if (!turn) {
      answer(response, 429, "another rig is being solved");
      return;
    }
    try {
      const stages::RigDraft draft(pipeline_.config(),
                                   [this](const std::string& camera) { return snapshot(camera, ""); });
      const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 8; };
      response.set_content(to_text(request.method == "POST" ? draft.solve(Json::parse(request.body, shallow))
                                                            : draft.current()),
                           "application/json");
    } catch (const std::exception& error) {
      answer(response, 400, error.what());
    }
  }

  void answer_snapshot(const Request& request, Response& response) {
    try {
      const std::string jpeg = snapshot(request.matches[1], request.get_param_value("stage"));
      if (jpeg.empty()) {
        answer(response, 503, "the camera gives no picture now");
        return;
      }
      response.set_content(jpeg, "image/jpeg");
    } catch (const Refusal& refusal) {
      answer(response, 404, refusal.what());
    }
  }

  void add_routes() {
    server_->set_default_headers(
        {{"Cache-Control", "no-store"},
         {"X-Content-Type-Options", "nosniff"},
         {"Content-Security-Policy",
          "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src blob: data:; "
          "connect-src 'self'; frame-ancestors 'none'"}});
    server_->set_pre_routing_handler([this](const Request& request, Response& response) {
      return turn_away(request, response) ? httplib::Server::HandlerResponse::Handled
                                          : httplib::Server::HandlerResponse::Unhandled;
    });
    server_->Get("/", [](const Request&, Response& response) {
      response.set_content(kLivePage, "text/html; charset=utf-8");
    });
    server_->Get("/healthz", [this](const Request&, Response& response) { answer_health(response); });
    server_->Get("/metrics", [this](const Request&, Response& response) {
      response.set_content(prometheus_text(pipeline_.report(), pipeline_.recent_report()),
                           "text/plain; version=0.0.4; charset=utf-8");
    });
    server_->Get("/api/report", [this](const Request& request, Response& response) {
      response.set_content(to_json(request.get_param_value("window") == "recent" ? pipeline_.recent_report()
                                                                                 : pipeline_.report()),
                           "application/json");
    });
    server_->Get("/api/layout", [this](const Request&, Response& response) {
      response.set_content(to_text(layout_), "application/json");
    });
    server_->Get(R"(/snapshot/([^/]{1,120})\.jpg)",
                 [this](const Request& request, Response& response) { answer_snapshot(request, response); });
    const auto rig = [this](const Request& request, Response& response) { answer_rig(request, response); };
    server_->Get("/api/rig", rig);
    server_->Post("/api/rig", rig);
  }

  Pipeline& pipeline_;
  std::string token_;
  media::NetworkUri address_;
  /// By feed and node.
  std::map<std::pair<int, int>, View> views_;
  Json layout_ = Json::array();
  std::mutex rig_mutex_;
  std::unique_ptr<BoundedServer> server_;
  Flag stopped_;
  std::thread thread_;
};

WebServer::WebServer(Pipeline& pipeline) : routes_(std::make_unique<Routes>(pipeline)) {}

WebServer::~WebServer() = default;

void WebServer::listen() { routes_->listen(); }

}  // namespace camlane::api
