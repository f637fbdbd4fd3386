#pragma once

#include <httplib.h>
#include <poll.h>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/log.hpp"

namespace camlane::api {

/// One request's connection, with limits on its bytes and its time. cpp-httplib by itself limits neither the
/// headers nor a chunked body, and waits anew for each byte.
// NOLINTBEGIN(modernize-use-override): which of these are virtual depends on cpp-httplib's version.
class BoundedStream final : public httplib::Stream {
 public:
  BoundedStream(int socket, std::size_t most_bytes, const std::atomic<bool>& closing)
      : socket_(socket), room_(most_bytes), closing_(closing) {}

  [[nodiscard]] bool is_readable() const { return true; }
  [[nodiscard]] bool is_writable() const { return true; }
  [[nodiscard]] bool wait_readable() const { return true; }
  [[nodiscard]] bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] time_t duration() const { return 0; }

  ssize_t read(char* to, std::size_t size) {
    if (unread_.empty()) {
      const ssize_t got = room_ > 0 && await(POLLIN, 3)
                              ? recv(socket_, buffer_.data(), std::min(buffer_.size(), room_), MSG_DONTWAIT)
                              : -1;
      if (got <= 0) return got;
      room_ -= got;
      unread_ = {buffer_.data(), static_cast<std::size_t>(got)};
    }
    const std::size_t count = unread_.copy(to, size);
    unread_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* from, std::size_t size) {
    for (std::string_view rest(from, size); !rest.empty();) {
      const ssize_t sent =
          await(POLLOUT, 30) ? send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
      if (sent < 0) return -1;
      rest.remove_prefix(sent);
    }
    return static_cast<ssize_t>(size);
  }

 private:
  [[nodiscard]] bool await(short event, int seconds_from_start) const {
    pollfd wanted = {socket_, event, 0};
    while (!closing_ && pipeline::now() - opened_ < seconds_from_start * pipeline::kSecond) {
      if (poll(&wanted, 1, 100) > 0) return true;
    }
    return false;
  }

  int socket_;
  std::size_t room_;
  const std::atomic<bool>& closing_;
  pipeline::Nanos opened_ = pipeline::now();
  std::array<char, 4096> buffer_ = {};
  std::string_view unread_;
};
// NOLINTEND(modernize-use-override)

/// Serves one bounded request on each connection.
class BoundedServer final : public httplib::Server {
 public:
  static constexpr std::size_t kMostBodyBytes = 256 << 10;

  BoundedServer() {
    // Enough that stalled clients leave threads for /healthz.
    new_task_queue = [] { return new httplib::ThreadPool(96); };
    set_payload_max_length(kMostBodyBytes);
    set_tcp_nodelay(true);
    // The library's default, SO_REUSEPORT, would let a second camlane share the port unnoticed.
    set_socket_options([](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
  }

  /// After binding. The library's backlog of 5 would make a burst of clients wait a second.
  [[nodiscard]] bool widen_backlog() { return ::listen(svr_sock_, 256) == 0; }

  void close_all() {
    closing_ = true;
    stop();
  }

 private:
  template <class Self>
  static bool process(Self& self, BoundedStream& stream) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, true, closed, nullptr); }) {
      return self.process_request(stream, true, closed, nullptr);
    } else {
      return self.process_request(stream, "", 0, "", 0, true, closed, nullptr);
    }
  }

  bool process_and_close_socket(int socket) override {
    const pipeline::log::Scope scope(log_);
    BoundedStream stream(socket, 2 * kMostBodyBytes, closing_);
    const bool served = process(*this, stream);
    // Closing on unread data would reset the connection, and lose the answer.
    shutdown(socket, SHUT_WR);
    BoundedStream rest(socket, 64 * kMostBodyBytes, closing_);
    for (std::array<char, 4096> ignored = {}; rest.read(ignored.data(), ignored.size()) > 0;) {
    }
    close(socket);
    return served;
  }

  std::atomic<bool> closing_ = false;
  std::shared_ptr<pipeline::log::Log> log_ = pipeline::log::current();
};

}  // namespace camlane::api
