#include "api/web/web_server.hpp"

#include "api/web/access.hpp"
#include "api/web/control_routes.hpp"
#include "api/web/health.hpp"
#include "api/web/http_server.hpp"
#include "api/web/previews.hpp"
#include "api/web/prometheus.hpp"
#include "api/web/rig_routes.hpp"
#include "api/web/status.hpp"
#include "media/uri.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::api {

/// The build makes it from page.html, page.css and the scripts.
extern const char* const kLivePage;

namespace {

/// Far more than there can be requests at once.
constexpr int kMostAskedPreviews = 1 << 14;
/// So that one large picture does not hold up all the small ones.
constexpr int kPreviewEncoders = 2;
constexpr const char* kJpegType = "image/jpeg";

/// Takes HOST:PORT, :PORT, PORT or HOST.
media::NetworkUri parse_address(std::string address) {
  constexpr std::string_view kScheme = "http://";
  if (address.starts_with(kScheme)) address.erase(0, kScheme.size());
  if (parse_number(address)) address.insert(0, ":");
  if (address.starts_with(':')) address.insert(0, "127.0.0.1");
  const bool any_port = address.ends_with(":0");
  media::NetworkUri uri =
      media::parse_network_uri("http://" + address.substr(0, address.size() - (any_port ? 2 : 0)));
  if (uri.port == 0 && !any_port) uri.port = 8080;
  return uri;
}

media::NetworkUri address_in(const WebParams& params) {
  try {
    return parse_address(params.listen);
  } catch (const Refusal& refusal) {
    refuse("web: \"listen\" must be like 127.0.0.1:8080: {}", refusal.what());
  }
}

/// A picture's id is the moment when it was encoded.
HttpResponse picture_after(const std::string& seen_id, Preview& preview) {
  const Preview::Latest latest = preview.poll();
  const std::string id = std::to_string(latest.encoded_at);
  if (!latest.jpeg || id == seen_id) return {.status = 204};
  return {200, latest.jpeg, {{"Content-Type", kJpegType}, {"X-Picture-Id", id}}};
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
  Routes(Pipeline& pipeline, Control& control, const WebParams& params)
      : pipeline_(pipeline),
        address_(address_in(params)),
        access_(params, address_.host),
        status_(pipeline),
        control_routes_(std::in_place, pipeline, control),
        rig_routes_(std::in_place, pipeline) {
    pipeline.add_guests(
        [this](const Topology& topology) { add_previews(topology, pipeline_.device(), to_encode_); });
  }

  ~Routes() {
    // Each of these may wait for the next.
    if (server_) server_->stop();
    control_routes_.reset();
    rig_routes_.reset();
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
          std::move(listener), HttpServer::Site{.screen = std::bind_front(&Access::screen, &access_),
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

  void answer_snapshot(const std::string& camera, const HttpRequest& request, const HttpReply& reply) {
    const std::string stage = request.parameter("stage");
    const bool is_full = stage.empty() || request.parameter("size") == "full";
    std::shared_ptr<Preview> preview;
    try {
      preview = find_preview(*pipeline_.topology(), camera, stage,
                             is_full ? PreviewSize::full : PreviewSize::scaled);
    } catch (const Refusal& refusal) {
      reply(HttpResponse::text(404, refusal.what()));
      return;
    }
    if (request.parameters.contains("after")) {
      reply(picture_after(request.parameter("after"), *preview));
      return;
    }
    preview->ask([reply](const Preview::Jpeg& jpeg) {
      reply(jpeg ? HttpResponse{200, jpeg, {{"Content-Type", kJpegType}}}
                 : HttpResponse::text(503, "the camera gives no picture now"));
    });
    server_->call_after(Preview::kLongestWait, [preview] { preview->give_up_on_late(); });
  }

  /// The routes that take no time.
  HttpResponse get(const HttpRequest& request) {
    if (request.path == "/") return HttpResponse::of(kLivePage, "text/html; charset=utf-8");
    if (request.path == "/healthz")
      return health_of(pipeline_.report(), pipeline_.topology()->config(), access_.has_token(request));
    if (request.path == "/metrics")
      return HttpResponse::of(prometheus_text(pipeline_.report(), pipeline_.recent_report()),
                              "text/plain; version=0.0.4; charset=utf-8");
    if (request.path == "/api/report")
      return HttpResponse::of(
          to_json(request.parameter("window") == "recent" ? pipeline_.recent_report() : pipeline_.report()),
          HttpResponse::kJsonType);
    if (request.path == "/api/layout") return HttpResponse::json(layout_of(*pipeline_.topology()));
    if (request.path == "/api/status") return HttpResponse::json(status_.read(request.parameter("stage")));
    return {.status = 404};
  }

  void answer(const HttpRequest& request, const HttpReply& reply) {
    constexpr std::string_view kBefore = "/snapshot/";
    constexpr std::string_view kAfter = ".jpg";
    const std::string& path = request.path;
    const bool reads = request.method == "GET" || request.method == "HEAD";
    if (ControlRoutes::has(path)) {
      control_routes_->answer(request, reply);
    } else if (RigRoutes::has(request)) {
      rig_routes_->answer(request, reply);
    } else if (reads && path.starts_with(kBefore) && path.ends_with(kAfter)) {
      answer_snapshot(path.substr(kBefore.size(), path.size() - kBefore.size() - kAfter.size()), request,
                      reply);
    } else {
      reply(reads ? get(request) : HttpResponse{.status = 404});
    }
  }

  Pipeline& pipeline_;
  media::NetworkUri address_;
  Access access_;
  Status status_;
  Preview::ToEncode to_encode_{kMostAskedPreviews};
  std::optional<ControlRoutes> control_routes_;
  std::optional<RigRoutes> rig_routes_;
  std::unique_ptr<HttpServer> server_;
  std::vector<std::thread> encoders_;
};

WebServer::WebServer(Pipeline& pipeline, Control& control)
    : routes_(std::make_unique<Routes>(pipeline, control, pipeline.config().sections.get<WebParams>())) {}

WebServer::~WebServer() = default;

void WebServer::listen() { routes_->listen(); }

void WebServer::serve() { routes_->serve(); }

}  // namespace camlane::api
