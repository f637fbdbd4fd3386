#include "media/network/http_client.hpp"

namespace camlane::media {

HttpClient::HttpClient(NetworkCamera& camera, const Flag& stop)
    : camera_(camera), transfer_(request_url_of(camera.settings.address), camera.settings, stop) {
  const NetworkUri& address = camera.settings.address;
  if (!address.user.empty() || !address.passwords.empty()) {
    transfer_.set(CURLOPT_USERNAME, address.user.c_str());
    transfer_.set(CURLOPT_PASSWORD, camera.password().c_str());
    transfer_.set(CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
    // As over RTSP, the password goes where the camera redirects, which is often another of its ports.
    transfer_.set(CURLOPT_UNRESTRICTED_AUTH, 1L);
  }
  transfer_.set(CURLOPT_USERAGENT, "camlane");
  transfer_.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer_.set(CURLOPT_MAXREDIRS, 5L);
  // A redirect must not take the password out of TLS.
  const bool is_tls = address.scheme == "https";
#if LIBCURL_VERSION_NUM >= 0x075500
  transfer_.set(CURLOPT_REDIR_PROTOCOLS_STR, is_tls ? "https" : "http,https");
#else
  transfer_.set(CURLOPT_REDIR_PROTOCOLS, static_cast<long>(CURLPROTO_HTTPS | (is_tls ? 0 : CURLPROTO_HTTP)));
#endif
  // An empty name keeps cookies in memory.
  transfer_.set(CURLOPT_COOKIEFILE, "");
  // The smallest servers send pictures with no headers at all.
  transfer_.set(CURLOPT_HTTP09_ALLOWED, 1L);
  transfer_.set(CURLOPT_BUFFERSIZE, 1L << 17);
  transfer_.set(CURLOPT_WRITEFUNCTION, on_bytes);
  transfer_.set(CURLOPT_WRITEDATA, this);
}

void HttpClient::get(const Listener& on_body) {
  on_body_ = &on_body;
  CURLcode result = transfer_.run();
  if (result == CURLE_WEIRD_SERVER_REPLY) {
    // Some cameras say that an endless body has the length -1.
    transfer_.set(CURLOPT_IGNORE_CONTENT_LENGTH, 1L);
    result = transfer_.run();
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (result == CURLE_WEIRD_SERVER_REPLY)
    fail(
        "{0} answers with headers that are not HTTP's; try \"gst:souphttpsrc location={0} is-live=true "
        "do-timestamp=true ! multipartdemux\"",
        camera_.settings.address.without_credentials());
  transfer_.check(result);
  require_success();
}

/// An exception must not pass through the library, so `get` throws it afterwards.
std::size_t HttpClient::on_bytes(char* bytes, std::size_t size, std::size_t count, void* client) {
  auto& self = *static_cast<HttpClient*>(client);
  try {
    check_stop(self.transfer_.stop());
    self.require_success();
    (*self.on_body_)({bytes, size * count});
    return size * count;
  } catch (...) {
    self.failure_ = std::current_exception();
    return 0;
  }
}

void HttpClient::require_success() {
  const auto status = static_cast<int>(transfer_.info<long>(CURLINFO_RESPONSE_CODE));
  if (status >= 300) camera_.fail_with_status(status);
}

std::string HttpClient::content_type() const {
  const char* type = transfer_.info<const char*>(CURLINFO_CONTENT_TYPE);
  return lower(type != nullptr ? type : "");
}

}  // namespace camlane::media
