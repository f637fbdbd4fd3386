#include "media/network/rtsp_connection.hpp"

#include <poll.h>

namespace camlane::media {
namespace {

/// libcurl only opens the connection, and does that as it would for HTTP.
std::string url_to_open(const NetworkUri& address) {
  const bool is_tls = address.scheme == "rtsps";
  const int usual_port = is_tls ? 322 : 554;
  return request_url_of({.scheme = is_tls ? "https" : "http",
                         .host = address.host,
                         .port = address.port != 0 ? address.port : usual_port,
                         .path = "",
                         .user = "",
                         .passwords = {}});
}

void wait_for_sockets(pollfd* sockets, nfds_t count, int timeout_ms) {
  if (poll(sockets, count, timeout_ms) < 0 && errno != EINTR)
    fail("cannot wait for the camera: {}", errno_text());
}

}  // namespace

RtspConnection::RtspConnection(const NetworkUri& address, const NetworkSettings& settings, const Flag& stop)
    : transfer_(url_to_open(address), settings, stop), is_tls_(address.scheme == "rtsps") {
  transfer_.set(CURLOPT_CONNECT_ONLY, 1L);
  transfer_.set(CURLOPT_PROXY, "");
  transfer_.set(CURLOPT_SSL_ENABLE_ALPN, 0L);
  transfer_.check(transfer_.run());
  socket_ = transfer_.info<curl_socket_t>(CURLINFO_ACTIVESOCKET);
  if (socket_ == CURL_SOCKET_BAD) transfer_.check(CURLE_GOT_NOTHING);
}

void RtspConnection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    std::size_t sent = 0;
    const CURLcode result = curl_easy_send(transfer_.get(), bytes.data(), bytes.size(), &sent);
    bytes.remove_prefix(sent);
    if (result != CURLE_AGAIN) {
      transfer_.check(result);
      continue;
    }
    check_stop(transfer_.stop());
    pollfd room = {socket_, POLLOUT, 0};
    wait_for_sockets(&room, 1, kNetworkPollMs);
  }
}

void RtspConnection::receive(int timeout_ms, int other_socket) {
  if (!may_hold_more_) {
    std::array<pollfd, 2> sockets = {{{socket_, POLLIN, 0}, {other_socket, POLLIN, 0}}};
    wait_for_sockets(sockets.data(), sockets.size(), timeout_ms);
    if (sockets[0].revents == 0) return;
  }
  std::size_t size = 0;
  const CURLcode result = curl_easy_recv(transfer_.get(), bytes_.data(), bytes_.size(), &size);
  may_hold_more_ = is_tls_ && result == CURLE_OK;
  if (result == CURLE_AGAIN) return;
  transfer_.check(result == CURLE_OK && size == 0 ? CURLE_GOT_NOTHING : result);
  parser_.add({bytes_.data(), size});
}

}  // namespace camlane::media
