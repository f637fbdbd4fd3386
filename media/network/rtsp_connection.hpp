#pragma once

#include "media/network/rtsp_messages.hpp"
#include "media/network/transfer.hpp"

namespace camlane::media {

/// A TCP or TLS connection to an RTSP server. Its waits end once `stop` is raised. One thread uses it.
class RtspConnection {
 public:
  /// `address` differs from the settings' after a redirect.
  RtspConnection(const NetworkUri& address, const NetworkSettings& settings, const Flag& stop);

  [[nodiscard]] int socket() const { return socket_; }
  void send(std::string_view bytes);
  /// Waits for bytes here, or on `other_socket` if that is not -1. Throws if the camera has hung up.
  void receive(int timeout_ms, int other_socket = -1);
  /// The next of what has been received.
  std::optional<RtspParser::Item> next() { return parser_.next(); }

 private:
  Transfer transfer_;
  bool is_tls_;
  int socket_ = -1;
  /// TLS may hold bytes that the socket no longer shows.
  bool may_hold_more_ = false;
  std::string bytes_ = std::string(1 << 17, '\0');
  RtspParser parser_;
};

}  // namespace camlane::media
