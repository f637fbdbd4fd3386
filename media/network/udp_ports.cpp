#include "media/network/udp_ports.hpp"

#include <netinet/in.h>
#include <poll.h>

namespace camlane::media {
namespace {

sockaddr* as_address(sockaddr_storage& address) { return reinterpret_cast<sockaddr*>(&address); }

in_port_t& port_in(sockaddr_storage& address) {
  return address.ss_family == AF_INET6 ? reinterpret_cast<sockaddr_in6&>(address).sin6_port
                                       : reinterpret_cast<sockaddr_in&>(address).sin_port;
}

Descriptor open_udp_socket(int family) {
  Descriptor opened(socket(family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (opened.get() < 0) fail("cannot open a UDP socket: {}", errno_text());
  return opened;
}

}  // namespace

UdpPorts::UdpPorts(int connection) {
  constexpr int kMostTries = 64;
  sockaddr_storage local = {};
  if (getpeername(connection, as_address(camera_), &address_length_) != 0 ||
      getsockname(connection, as_address(local), &address_length_) != 0)
    fail("cannot read the connection's address: {}", errno_text());
  const auto bind_to = [&](const Descriptor& socket, int port) {
    port_in(local) = htons(port);
    return bind(socket.get(), as_address(local), address_length_) == 0;
  };
  for (int tries = 0; rtp_port_ == 0; ++tries) {
    rtp_ = open_udp_socket(local.ss_family);
    rtcp_ = open_udp_socket(local.ss_family);
    if (tries == kMostTries || !bind_to(rtp_, 0) ||
        getsockname(rtp_.get(), as_address(local), &address_length_) != 0)
      fail("cannot find two free UDP ports: {}", errno_text());
    const int port = ntohs(port_in(local));
    if (port % 2 == 0 && bind_to(rtcp_, port + 1)) rtp_port_ = port;
  }
  // A key frame comes at once. The system may grant less.
  const int buffer_bytes = 8 << 20;
  if (setsockopt(rtp_.get(), SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes) != 0)
    log::debug("cannot enlarge a UDP socket's buffer: {}", errno_text());
}

void UdpPorts::connect(int camera_rtp_port, int camera_rtcp_port) {
  constexpr std::string_view kEmptyRtp = {"\x80\0\0\0\0\0\0\0\0\0\0\0", 12};
  camera_rtcp_port_ = camera_rtcp_port;
  send(rtp_, camera_rtp_port, kEmptyRtp);
}

void UdpPorts::send(const Descriptor& from, int port, std::string_view packet) const {
  if (port == 0) return;
  sockaddr_storage to = camera_;
  port_in(to) = htons(port);
  if (sendto(from.get(), packet.data(), packet.size(), 0, as_address(to), address_length_) < 0)
    log::debug("cannot send to the camera's UDP port {}: {}", port, errno_text());
}

void UdpPorts::wait(int timeout_ms) const {
  pollfd wanted = {rtp_.get(), POLLIN, 0};
  if (poll(&wanted, 1, timeout_ms) < 0 && errno != EINTR)
    fail("cannot wait for the camera: {}", errno_text());
}

std::optional<std::string_view> UdpPorts::receive() {
  const ssize_t size = recv(rtp_.get(), packet_.data(), packet_.size(), 0);
  if (size >= 0) return std::string_view(packet_.data(), size);
  if (errno != EAGAIN && errno != EINTR) fail("cannot receive over UDP: {}", errno_text());
  return {};
}

}  // namespace camlane::media
