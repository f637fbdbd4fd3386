#include "media/network/transfer.hpp"

#include <openssl/ssl.h>

namespace camlane::media {

Transfer::Transfer(const std::string& url, const NetworkSettings& settings, const Flag& stop)
    : settings_(settings), stop_(stop) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  check(kStarted);
  multi_.reset(curl_multi_init());
  easy_.reset(curl_easy_init());
  if (!multi_ || !easy_) fail("libcurl cannot start a connection: it lacks memory or a descriptor");
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  const curl_ssl_ctx_callback install_verifier = [](CURL*, void* context, void* transfer) {
    SSL_CTX_set_cert_verify_callback(static_cast<SSL_CTX*>(context), verify_certificate, transfer);
    return CURLE_OK;
  };
  set(CURLOPT_SSL_CTX_FUNCTION, install_verifier);
  set(CURLOPT_SSL_CTX_DATA, this);
  if (settings.fingerprint.empty()) return;
  // A camera's own certificate seldom has the name by which it is reached, and needs no authority.
  set(CURLOPT_SSL_VERIFYHOST, 0L);
  set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

Transfer::~Transfer() { curl_multi_remove_handle(multi_.get(), get()); }

int Transfer::verify_certificate(X509_STORE_CTX* chain, void* transfer) {
  auto& self = *static_cast<Transfer*>(transfer);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest = {};
  if (X509_digest(X509_STORE_CTX_get0_cert(chain), EVP_sha256(), digest.data(), nullptr) != 1) return 0;
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02X}", byte);
  self.seen_fingerprint_ = format_fingerprint(hex);
  if (self.settings_.fingerprint.empty()) return X509_verify_cert(chain) == 1 ? 1 : 0;
  if (self.seen_fingerprint_ == self.settings_.fingerprint) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
  return 0;
}

CURLcode Transfer::run() {
  check_multi(curl_multi_remove_handle(multi_.get(), get()));
  check_multi(curl_multi_add_handle(multi_.get(), get()));
  while (true) {
    check_stop(stop_);
    int count = 0;
    check_multi(curl_multi_perform(multi_.get(), &count));
    if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) return done->data.result;
    check_multi(curl_multi_poll(multi_.get(), nullptr, 0, kNetworkPollMs, nullptr));
  }
}

void Transfer::check_multi(CURLMcode result) const {
  if (result != CURLM_OK)
    fail("cannot read {}: {}", settings_.address.without_credentials(), curl_multi_strerror(result));
}

void Transfer::check(CURLcode result) const {
  if (result == CURLE_OK) return;
  const std::string place = settings_.address.without_credentials();
  const std::string detail = error_[0] != 0 ? error_.data() : curl_easy_strerror(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION && !seen_fingerprint_.empty()) {
    if (!settings_.fingerprint.empty())
      fail("{} has another certificate than tls_fingerprint names; its SHA-256 is {}", place,
           seen_fingerprint_);
    fail(
        "{} has a certificate that is not trusted ({}). If it is the camera's own, set tls_fingerprint: "
        "\"{}\"",
        place, detail, seen_fingerprint_);
  }
  // libcurl's own words have times in them, and a night of retries for one cause should be one line.
  long cause = 0;
  switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST: fail("cannot connect to {}: its host's name is not known", place);
    case CURLE_COULDNT_CONNECT:
      if (curl_easy_getinfo(get(), CURLINFO_OS_ERRNO, &cause) != CURLE_OK || cause == 0)
        fail("cannot connect to {}", place);
      fail("cannot connect to {}: {}", place, std::generic_category().message(static_cast<int>(cause)));
    case CURLE_SSL_CONNECT_ERROR:
      fail("cannot start TLS with {}; is that its port for TLS? ({})", place, detail);
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR: throw HungUp(place + " closed the connection");
    default: fail("cannot read {}: {}", place, detail);
  }
}

std::string request_url_of(const NetworkUri& address) {
  std::string url;
  for (const char letter : address.without_credentials()) {
    const auto code = static_cast<unsigned char>(letter);
    url +=
        code <= ' ' || code >= 0x7F || letter == '"' ? fmt::format("%{:02X}", code) : std::string(1, letter);
  }
  return url;
}

}  // namespace camlane::media
