#pragma once

#include <curl/curl.h>

#include "media/network/network_camera.hpp"
#include "pipeline/base/flag.hpp"

using X509_STORE_CTX = struct x509_store_ctx_st;

namespace camlane::media {

/// How long a thread that waits for the network takes to see that it should stop.
inline constexpr int kNetworkPollMs = 100;

/// The camera has closed the connection.
class HungUp : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void check_stop(const Flag& stop) {
  if (stop.raised()) fail("the connection was ended");
}

/// A libcurl handle for one camera, with its rule for certificates and its errors in the user's terms. One
/// thread uses it.
class Transfer {
 public:
  /// `url` is what libcurl is to open. Messages name the camera's own.
  Transfer(const std::string& url, const NetworkSettings& settings, const Flag& stop);
  ~Transfer();
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] const Flag& stop() const { return stop_; }
  [[nodiscard]] CURL* get() const { return easy_.get(); }

  template <class Value>
  void set(CURLoption option, Value value) {
    check(curl_easy_setopt(get(), option, value));
  }

  template <class Value>
  [[nodiscard]] Value info(CURLINFO what) const {
    Value value = {};
    check(curl_easy_getinfo(get(), what, &value));
    return value;
  }

  /// Runs it to its end, and may be called again. Throws once `stop` is raised.
  [[nodiscard]] CURLcode run();
  void check(CURLcode result) const;

 private:
  static int verify_certificate(X509_STORE_CTX* chain, void* transfer);
  void check_multi(CURLMcode result) const;

  const NetworkSettings& settings_;
  const Flag& stop_;
  std::string seen_fingerprint_;
  std::array<char, CURL_ERROR_SIZE> error_ = {};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{nullptr, curl_easy_cleanup};
};

/// The URL as a request may carry it: with no credentials, spaces or control characters.
std::string request_url_of(const NetworkUri& address);

}  // namespace camlane::media
