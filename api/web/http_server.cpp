// libmicrohttpd speaks HTTP, within a loop of our own. Its one time limit starts anew with each byte, and it
// closes on unread data, so the loop adds the deadlines and the lingering close.

#include "api/web/http_server.hpp"

#include <fcntl.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <limits>
#include <list>
#include <mutex>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::api {
namespace {

using pipeline::kMillisecond;
using pipeline::kSecond;
using pipeline::Nanos;
using pipeline::now;

constexpr std::size_t kMostConnections = 256;
constexpr std::size_t kMostHeaderBytes = 64 << 10;
constexpr Nanos kTimeToAsk = 3 * kSecond;
constexpr Nanos kTimeToTakeAnswer = 30 * kSecond;
constexpr Nanos kTimeToHangUp = 3 * kSecond;
/// In place of each of those while all connections are in use, so that slow clients cannot keep others out.
constexpr Nanos kTimeWhenCrowded = kSecond / 2;

std::string field_of(const HttpFields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found != fields.end() ? found->second : "";
}

/// Of two with one name, the first counts.
HttpFields fields_of(MHD_Connection* connection, MHD_ValueKind kind) {
  std::vector<std::pair<const char*, const char*>> pairs;
  // With room made first, nothing can throw through the library.
  pairs.reserve(std::max(MHD_get_connection_values(connection, kind, nullptr, nullptr), 0));
  const auto collect = [](void* list, MHD_ValueKind, const char* name, const char* value) {
    static_cast<decltype(pairs)*>(list)->emplace_back(name != nullptr ? name : "",
                                                      value != nullptr ? value : "");
    return MHD_YES;
  };
  MHD_get_connection_values(connection, kind, collect, &pairs);
  HttpFields fields;
  for (const auto& [name, value] : pairs)
    fields.emplace(kind == MHD_HEADER_KIND ? pipeline::lower(name) : name, value);
  return fields;
}

HttpResponse too_large() { return HttpResponse::text(413, "the request is too large"); }

}  // namespace

/// Where a reply is left for the server's thread.
struct PendingAnswer {
  std::mutex mutex;
  std::optional<HttpResponse> response;

  std::optional<HttpResponse> take() {
    const std::lock_guard lock(mutex);
    return std::exchange(response, std::nullopt);
  }
};

struct HttpConnection {
  enum class Phase { asking, suspended, answering, cut_off };

  void enter(Phase next) {
    phase = next;
    since = now();
  }

  int socket = -1;
  Phase phase = Phase::asking;
  Nanos since = now();
  std::optional<HttpRequest> request = {};
  bool is_too_large = false;
  std::shared_ptr<PendingAnswer> pending = {};
  /// The library sends the body from here.
  std::optional<HttpResponse> response = {};
};

/// Closing a socket with unread data would reset the connection, and the client would lose its answer.
struct LingeringSocket {
  Descriptor socket;
  Nanos since = now();

  /// Returns whether the client may send more.
  [[nodiscard]] bool discard_input() const {
    std::array<char, 1 << 16> ignored = {};
    const ssize_t got = recv(socket.get(), ignored.data(), ignored.size(), MSG_DONTWAIT);
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
  }
};

std::string HttpRequest::parameter(const std::string& name) const { return field_of(parameters, name); }

std::string HttpRequest::header(const std::string& name) const { return field_of(headers, name); }

HttpResponse HttpResponse::of(std::string body, const std::string& type) {
  return {200, std::make_shared<const std::string>(std::move(body)), {{"Content-Type", type}}};
}

HttpResponse HttpResponse::json(const pipeline::Json& body) { return of(pipeline::to_text(body), kJsonType); }

HttpResponse HttpResponse::text(int status, const std::string& line) {
  HttpResponse response = of(pipeline::redact(line) + "\n", "text/plain; charset=utf-8");
  response.status = status;
  return response;
}

class HttpServer::Loop {
 public:
  Loop(Descriptor listener, Site site) : listener_(std::move(listener)), site_(std::move(site)) {
    if (wake_->get() < 0) pipeline::fail("{}", pipeline::errno_text());
    site_.headers["Connection"] = "close";
    daemon_.reset(MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0,
                                   nullptr, nullptr, on_request, this, MHD_OPTION_NOTIFY_CONNECTION,
                                   on_connection, this, MHD_OPTION_CONNECTION_MEMORY_LIMIT, kMostHeaderBytes,
                                   MHD_OPTION_END));
    const MHD_DaemonInfo* info =
        daemon_ ? MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_EPOLL_FD) : nullptr;
    if (info == nullptr) pipeline::fail("libmicrohttpd does not start: {}", pipeline::errno_text());
    library_events_ = info->epoll_fd;
  }

  ~Loop() { stop(); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  void start() {
    thread_ = pipeline::start_thread([this] { run(); });
  }

  void stop() {
    stopping_ = true;
    eventfd_write(wake_->get(), 1);
    if (thread_.joinable()) thread_.join();
  }

  void call_at(Nanos moment, std::function<void()> action) { timers_.emplace(moment, std::move(action)); }

 private:
  using Phase = HttpConnection::Phase;

  void run() {
    while (!stopping_) {
      try {
        const bool has_clients = wait_for_events();
        if (has_clients) accept_clients();
        call_timers();
        resume_answered();
        cut_off_late_clients();
        if (MHD_run(daemon_.get()) != MHD_YES) pipeline::fail("libmicrohttpd has failed");
      } catch (const std::exception& error) {
        // As when memory is short, which may pass.
        pipeline::log::warn("web: {}", error.what());
        pollfd wake = {wake_->get(), POLLIN, 0};
        poll(&wake, 1, kSecond / kMillisecond);
      }
    }
    // The library cannot stop with a connection suspended.
    for (auto& [handle, connection] : connections_) {
      if (connection.phase == Phase::suspended) MHD_resume_connection(handle);
    }
    daemon_.reset();
  }

  [[nodiscard]] bool is_crowded() const {
    return connections_.size() + lingering_.size() >= kMostConnections;
  }

  [[nodiscard]] Nanos deadline_of(const HttpConnection& connection) const {
    if (connection.phase == Phase::suspended || connection.phase == Phase::cut_off) return pipeline::kNever;
    if (is_crowded()) return connection.since + kTimeWhenCrowded;
    return connection.since + (connection.phase == Phase::asking ? kTimeToAsk : kTimeToTakeAnswer);
  }

  [[nodiscard]] Nanos deadline_of(const LingeringSocket& lingering) const {
    return lingering.since + (is_crowded() ? kTimeWhenCrowded : kTimeToHangUp);
  }

  /// For `poll`: negative while nothing is due.
  [[nodiscard]] int milliseconds_to_sleep() const {
    Nanos next = timers_.empty() ? pipeline::kNever : timers_.begin()->first;
    for (const auto& [handle, connection] : connections_) next = std::min(next, deadline_of(connection));
    for (const LingeringSocket& lingering : lingering_) next = std::min(next, deadline_of(lingering));
    if (MHD_UNSIGNED_LONG_LONG wanted = 0; MHD_get_timeout(daemon_.get(), &wanted) == MHD_YES)
      next = std::min(next, now() + static_cast<Nanos>(wanted) * kMillisecond);
    if (next == pipeline::kNever) return -1;
    return static_cast<int>((std::max<Nanos>(next - now(), 0) + kMillisecond - 1) / kMillisecond);
  }

  /// Returns whether a client waits to be accepted.
  bool wait_for_events() {
    const int listener = accepts_ && !is_crowded() ? listener_.get() : -1;
    std::vector<pollfd> watched;
    for (const LingeringSocket& lingering : lingering_)
      watched.push_back({lingering.socket.get(), POLLIN, 0});
    for (const int descriptor : {library_events_, wake_->get(), listener})
      watched.push_back({descriptor, POLLIN, 0});
    if (poll(watched.data(), watched.size(), milliseconds_to_sleep()) < 0 && errno != EINTR)
      pipeline::fail("cannot wait for clients: {}", pipeline::errno_text());
    eventfd_t wakes = 0;
    eventfd_read(wake_->get(), &wakes);
    auto events = watched.begin();
    for (auto lingering = lingering_.begin(); lingering != lingering_.end(); ++events) {
      const bool is_over =
          now() >= deadline_of(*lingering) || (events->revents != 0 && !lingering->discard_input());
      lingering = is_over ? lingering_.erase(lingering) : std::next(lingering);
    }
    return watched.back().revents != 0;
  }

  void accept_clients() {
    // The library may count a connection only in its next run.
    for (std::size_t count = connections_.size() + lingering_.size(); accepts_ && count < kMostConnections;
         ++count) {
      sockaddr_storage address = {};
      socklen_t size = sizeof address;
      auto* const peer = reinterpret_cast<sockaddr*>(&address);
      const int socket = accept4(listener_.get(), peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0) {
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
          pause_accepting(pipeline::errno_text());
        return;
      }
      why_not_accepted_.clear();
      // It closes the socket if it fails.
      if (MHD_add_connection(daemon_.get(), socket, peer, size) != MHD_YES)
        pause_accepting(pipeline::errno_text());
    }
  }

  /// With no descriptor left the client stays queued, and trying again at once would spin.
  void pause_accepting(const std::string& cause) {
    if (std::exchange(why_not_accepted_, cause) != cause)
      pipeline::log::warn("web: cannot take a client: {}", cause);
    call_at(now() + kSecond / 4, [this] { accepts_ = true; });
    accepts_ = false;
  }

  void call_timers() {
    while (!timers_.empty() && timers_.begin()->first <= now()) timers_.extract(timers_.begin()).mapped()();
  }

  void resume_answered() {
    for (auto& [handle, connection] : connections_) {
      if (connection.phase != Phase::suspended) continue;
      connection.response = connection.pending->take();
      if (!connection.response) continue;
      connection.enter(Phase::answering);
      MHD_resume_connection(handle);
    }
  }

  void cut_off_late_clients() {
    for (auto& [handle, connection] : connections_) {
      if (now() < deadline_of(connection)) continue;
      // The library sees the end of the stream, and closes it.
      shutdown(connection.socket, SHUT_RDWR);
      connection.enter(Phase::cut_off);
    }
  }

  static void on_connection(void* self, MHD_Connection* handle, void** /*context*/,
                            MHD_ConnectionNotificationCode event) {
    Loop& loop = *static_cast<Loop*>(self);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      loop.connections_[handle].socket =
          MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
      return;
    }
    const auto closed = loop.connections_.extract(handle);
    if (closed.empty() || closed.mapped().phase == Phase::cut_off) return;
    Descriptor copy(fcntl(closed.mapped().socket, F_DUPFD_CLOEXEC, 0));
    if (copy.get() >= 0 && shutdown(copy.get(), SHUT_WR) == 0) loop.lingering_.push_back({std::move(copy)});
  }

  /// The library calls it after the headers, for each part of the body, at the end, and when resumed.
  static MHD_Result on_request(void* self, MHD_Connection* handle, const char* path, const char* method,
                               const char* /*version*/, const char* part, std::size_t* part_size,
                               void** /*context*/) {
    Loop& loop = *static_cast<Loop*>(self);
    try {
      HttpConnection& connection = loop.connections_.at(handle);
      if (connection.phase == Phase::cut_off || loop.stopping_) return MHD_NO;
      if (!connection.request) {
        connection.request = {method, path, fields_of(handle, MHD_GET_ARGUMENT_KIND),
                              fields_of(handle, MHD_HEADER_KIND), ""};
        connection.response = loop.screen(*connection.request);
      } else if (*part_size > 0) {
        // The library takes no answer in the middle of a body.
        connection.is_too_large |= connection.request->body.size() + *part_size > kMostBodyBytes;
        if (!connection.is_too_large) connection.request->body.append(part, *part_size);
        *part_size = 0;
      } else if (!connection.response) {
        loop.ask_site(handle, connection);
      }
      if (!connection.response) return MHD_YES;
      connection.enter(Phase::answering);
      return loop.queue_response(handle, *connection.response);
    } catch (const std::exception& error) {
      pipeline::log::warn("web: {}", error.what());
      return MHD_NO;
    }
  }

  [[nodiscard]] std::optional<HttpResponse> screen(const HttpRequest& request) const {
    if (std::optional<HttpResponse> refusal = site_.screen(request)) return refusal;
    if (pipeline::parse_number(request.header("content-length")).value_or(0) > kMostBodyBytes)
      return too_large();
    // A compressed body has no bound.
    if (request.headers.contains("content-encoding"))
      return HttpResponse::text(415, "compressed requests are not taken");
    return std::nullopt;
  }

  void ask_site(MHD_Connection* handle, HttpConnection& connection) const {
    if (connection.is_too_large) {
      connection.response = too_large();
      return;
    }
    connection.pending = std::make_shared<PendingAnswer>();
    const HttpReply reply = [pending = connection.pending, wake = wake_](HttpResponse response) {
      const std::lock_guard lock(pending->mutex);
      pending->response = std::move(response);
      eventfd_write(wake->get(), 1);
    };
    try {
      site_.answer(*connection.request, reply);
    } catch (const std::exception& error) {
      reply(HttpResponse::text(500, error.what()));
    }
    connection.response = connection.pending->take();
    if (connection.response) return;
    connection.enter(Phase::suspended);
    MHD_suspend_connection(handle);
  }

  MHD_Result queue_response(MHD_Connection* handle, HttpResponse& answer) const {
    const std::string_view body = answer.body ? std::string_view(*answer.body) : "";
    const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
        MHD_create_response_from_buffer(body.size(), const_cast<char*>(body.data()), MHD_RESPMEM_PERSISTENT),
        MHD_destroy_response);
    if (!response) return MHD_NO;
    answer.headers.insert(site_.headers.begin(), site_.headers.end());
    for (const auto& [name, value] : answer.headers) {
      if (MHD_add_response_header(response.get(), name.c_str(), value.c_str()) != MHD_YES) return MHD_NO;
    }
    return MHD_queue_response(handle, answer.status, response.get());
  }

  Descriptor listener_;
  Site site_;
  /// Replies share it, since they may outlive the server.
  std::shared_ptr<Descriptor> wake_ = std::make_shared<Descriptor>(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  std::map<MHD_Connection*, HttpConnection> connections_;
  std::list<LingeringSocket> lingering_;
  std::multimap<Nanos, std::function<void()>> timers_;
  bool accepts_ = true;
  std::string why_not_accepted_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_{nullptr, MHD_stop_daemon};
  int library_events_ = -1;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

HttpServer::HttpServer(Descriptor listener, Site site)
    : loop_(std::make_unique<Loop>(std::move(listener), std::move(site))) {}

HttpServer::~HttpServer() = default;

void HttpServer::start() { loop_->start(); }

void HttpServer::stop() { loop_->stop(); }

void HttpServer::call_after(Nanos time, std::function<void()> action) {
  loop_->call_at(now() + time, std::move(action));
}

}  // namespace camlane::api
