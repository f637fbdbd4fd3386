#pragma once

#include <sys/socket.h>

#include "media/common.hpp"
#include "pipeline/base/descriptors.hpp"

namespace camlane::media {

/// The two UDP sockets of a track: RTP on an even port, and RTCP on the next.
class UdpPorts {
 public:
  /// They lie on the address that this connection to the camera has.
  explicit UdpPorts(int connection);

  [[nodiscard]] int rtp_port() const { return rtp_port_; }
  [[nodiscard]] int rtp_socket() const { return rtp_.get(); }

  /// Also sends to the camera's ports, which opens the way back through a firewall.
  void connect(int camera_rtp_port, int camera_rtcp_port);
  void send_rtcp(std::string_view packet) const { send(rtcp_, camera_rtcp_port_, packet); }
  void wait(int timeout_ms) const;
  /// None if nothing waits. It is valid until the next call.
  std::optional<std::string_view> receive();

 private:
  void send(const Descriptor& from, int port, std::string_view packet) const;

  sockaddr_storage camera_ = {};
  socklen_t address_length_ = sizeof camera_;
  Descriptor rtp_;
  Descriptor rtcp_;
  int rtp_port_ = 0;
  int camera_rtcp_port_ = 0;
  std::string packet_ = std::string(1 << 16, '\0');
};

}  // namespace camlane::media
