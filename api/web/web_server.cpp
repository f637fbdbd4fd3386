#include "api/web/web_server.hpp"

#include <arpa/inet.h>

#include <future>

#include "api/web/control_routes.hpp"
#include "api/web/health.hpp"
#include "api/web/http_server.hpp"
#include "api/web/previews.hpp"
#include "api/web/prometheus.hpp"
#include "media/uri.hpp"
#include "pipeline/base/thread.hpp"
#include "stages/rig/rig_draft.hpp"

namespace camlane::api {

/// The build makes it from page.html, page.css and the scripts.
extern const char* const kLivePage;

namespace {

/// Far more than there can be requests at once.
constexpr int kMostAskedPreviews = 1 << 14;
/// So that one large picture does not hold up all the small ones.
constexpr int kPreviewEncoders = 2;
constexpr const char* kJsonType = "application/json";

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

HttpFields headers_of_every_answer() {
  return {{"Cache-Control", "no-store"},
          {"X-Content-Type-Options", "nosniff"},
          {"Content-Security-Policy",
           "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src blob: data:; "
           "connect-src 'self'; frame-ancestors 'none'"}};
}

}  // namespace

Section web_section() {
  return {
      param::section("web", "Serves the live page and metrics.")
          .replayed_as(InReplay::only_from_command_line),
      {param::text("listen", &WebParams::listen, "The address and port. Any but loopback needs a token."),
       param::text("token", &WebParams::token, "What clients must send as `Authorization: Bearer`.").secret(),
       param::flag("control", &WebParams::control,
                   "Lets clients reload, set parameters and save incidents. It needs a token.")}};
}

class WebServer::Routes {
 public:
  Routes(Pipeline& pipeline, Control& control)
      : pipeline_(pipeline), token_(pipeline.config().sections.get<WebParams>().token) {
    try {
      address_ = parse_address(pipeline.config().sections.get<WebParams>().listen);
    } catch (const Refusal& refusal) {
      refuse("web: \"listen\" must be like 127.0.0.1:8080: {}", refusal.what());
    }
    if (!is_loopback(address_.host) && token_.empty())
      refuse("web: {} can be reached from other machines, so it needs a token; set web.token", address_.host);
    if (pipeline.config().sections.get<WebParams>().control) {
      if (token_.empty()) refuse("web: \"control\" needs a token, on loopback too; set web.token");
      control_routes_.emplace(pipeline, control);
    }
    pipeline.add_guests(
        [this](const Topology& topology) { add_previews(topology, pipeline_.device(), to_encode_); });
  }

  ~Routes() {
    // Each of these may wait for the next.
    if (server_) server_->stop();
    control_routes_.reset();
    if (rig_solver_.joinable()) rig_solver_.join();
    to_encode_.close();
    for (std::thread& encoder : encoders_) encoder.join();
  }

  void listen() {
    // nvJPEG's first start holds up the GPU, so it must not wait for a viewer, when cameras are running.
    media::JpegEncoder(pipeline_.device()).prepare();
    try {
      Descriptor listener = listen_on(address_.host, address_.port);
      address_.port = port_of(listener);
      server_ = std::make_unique<HttpServer>(
          std::move(listener), HttpServer::Site{.screen = std::bind_front(&Routes::screen, this),
                                                .answer = std::bind_front(&Routes::answer, this),
                                                .headers = headers_of_every_answer()});
    } catch (const std::exception& error) {
      refuse("web: cannot listen on {}:{}: {}", address_.host, address_.port, error.what());
    }
    encoders_.reserve(kPreviewEncoders);
    while (encoders_.size() < kPreviewEncoders)
      encoders_.push_back(start_thread([this] { encode_previews(); }));
  }

  void serve() {
    server_->start();
    log::info("the live page is at {}/", address_.without_credentials());
  }

 private:
  void encode_previews() {
    while (const std::optional<std::shared_ptr<Preview>> preview = to_encode_.pop()) (*preview)->encode();
  }

  [[nodiscard]] bool has_token(const HttpRequest& request) const {
    const std::string given = request.header("authorization");
    return !token_.empty() && lower(given.substr(0, 7)) == "bearer " &&
           is_same_secret(given.substr(7), token_);
  }

  [[nodiscard]] std::optional<HttpResponse> screen(const HttpRequest& request) const {
    if (is_loopback(address_.host) && !names_loopback(request.header("host")))
      return HttpResponse::text(403, "this server answers only to localhost");
    if (!control_routes_ && ControlRoutes::has(request.path))
      return HttpResponse::text(403, "this needs web: {control: true} in the config, with a token");
    if (token_.empty() || request.path == "/" || request.path == "/healthz" || has_token(request))
      return std::nullopt;
    HttpResponse refusal = HttpResponse::text(401, "send the token as Authorization: Bearer");
    refusal.headers["WWW-Authenticate"] = "Bearer";
    return refusal;
  }

  /// Waits for it, so it is not for the server's thread. Empty if there is none.
  std::string still_of(const std::string& camera) {
    const std::shared_ptr<Preview> preview = find_preview(*pipeline_.topology(), camera, "");
    const auto promise = std::make_shared<std::promise<Preview::Jpeg>>();
    std::future<Preview::Jpeg> future = promise->get_future();
    preview->ask([promise](const Preview::Jpeg& jpeg) { promise->set_value(jpeg); });
    while (future.wait_for(std::chrono::nanoseconds(Preview::kLongestWait)) == std::future_status::timeout)
      preview->give_up_on_late();
    const Preview::Jpeg jpeg = future.get();
    return jpeg ? *jpeg : "";
  }

  HttpResponse solve_rig(const HttpRequest& request) {
    try {
      // A copy, which a reload leaves alone.
      const Config config = pipeline_.topology()->config();
      const stages::RigDraft draft(config, std::bind_front(&Routes::still_of, this));
      const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 8; };
      return HttpResponse::of(
          to_text(request.method == "POST" ? draft.solve(Json::parse(request.body, shallow))
                                           : draft.current()),
          kJsonType);
    } catch (const std::exception& error) {
      return HttpResponse::text(400, error.what());
    }
  }

  void answer_rig(const HttpRequest& request, const HttpReply& reply) {
    // A form on another site cannot send this type.
    if (request.method == "POST" && !request.header("content-type").starts_with(kJsonType)) {
      reply(HttpResponse::text(415, "send application/json"));
      return;
    }
    if (rig_solver_.joinable() && !rig_is_solved_) {
      reply(HttpResponse::text(429, "another rig is being solved"));
      return;
    }
    if (rig_solver_.joinable()) rig_solver_.join();
    rig_is_solved_ = false;
    rig_solver_ = start_thread([this, request, reply] {
      HttpResponse response = solve_rig(request);
      // First, or the client's next request could be refused.
      rig_is_solved_ = true;
      reply(std::move(response));
    });
  }

  void answer_snapshot(const std::string& camera, const std::string& stage, const HttpReply& reply) {
    try {
      const std::shared_ptr<Preview> preview = find_preview(*pipeline_.topology(), camera, stage);
      preview->ask([reply](const Preview::Jpeg& jpeg) {
        reply(jpeg ? HttpResponse{200, jpeg, {{"Content-Type", "image/jpeg"}}}
                   : HttpResponse::text(503, "the camera gives no picture now"));
      });
      server_->call_after(Preview::kLongestWait, [preview] { preview->give_up_on_late(); });
    } catch (const Refusal& refusal) {
      reply(HttpResponse::text(404, refusal.what()));
    }
  }

  /// The routes that take no time.
  HttpResponse get(const HttpRequest& request) {
    if (request.path == "/") return HttpResponse::of(kLivePage, "text/html; charset=utf-8");
    if (request.path == "/healthz")
      return health_of(pipeline_.report(), pipeline_.topology()->config(), has_token(request));
    if (request.path == "/metrics")
      return HttpResponse::of(prometheus_text(pipeline_.report(), pipeline_.recent_report()),
                              "text/plain; version=0.0.4; charset=utf-8");
    if (request.path == "/api/report")
      return HttpResponse::of(
          to_json(request.parameter("window") == "recent" ? pipeline_.recent_report() : pipeline_.report()),
          kJsonType);
    if (request.path == "/api/layout")
      return HttpResponse::of(to_text(layout_of(*pipeline_.topology())), kJsonType);
    return {.status = 404};
  }

  void answer(const HttpRequest& request, const HttpReply& reply) {
    constexpr std::string_view kBefore = "/snapshot/";
    constexpr std::string_view kAfter = ".jpg";
    const std::string& path = request.path;
    const bool reads = request.method == "GET" || request.method == "HEAD";
    if (ControlRoutes::has(path)) {
      control_routes_.value().answer(request, reply);
    } else if (path == "/api/rig" && (reads || request.method == "POST")) {
      answer_rig(request, reply);
    } else if (reads && path.starts_with(kBefore) && path.ends_with(kAfter)) {
      answer_snapshot(path.substr(kBefore.size(), path.size() - kBefore.size() - kAfter.size()),
                      request.parameter("stage"), reply);
    } else {
      reply(reads ? get(request) : HttpResponse{.status = 404});
    }
  }

  Pipeline& pipeline_;
  std::string token_;
  media::NetworkUri address_;
  Preview::ToEncode to_encode_{kMostAskedPreviews};
  std::optional<ControlRoutes> control_routes_;
  std::unique_ptr<HttpServer> server_;
  std::vector<std::thread> encoders_;
  /// One at a time, started by the server's thread.
  std::thread rig_solver_;
  std::atomic<bool> rig_is_solved_ = false;
};

WebServer::WebServer(Pipeline& pipeline, Control& control)
    : routes_(std::make_unique<Routes>(pipeline, control)) {}

WebServer::~WebServer() = default;

void WebServer::listen() { routes_->listen(); }

void WebServer::serve() { routes_->serve(); }

}  // namespace camlane::api
