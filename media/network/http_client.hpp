#pragma once

#include <functional>

#include "media/network/transfer.hpp"

namespace camlane::media {

/// Reads a camera's URL, through its redirects and its challenge. One thread uses it.
class HttpClient {
 public:
  using Listener = std::function<void(std::string_view bytes)>;

  HttpClient(NetworkCamera& camera, const Flag& stop);

  /// One request. Hands the body on as it comes, and returns at its end. Throws once `stop` is raised.
  void get(const Listener& on_body);
  /// In lower case, once the body has begun.
  [[nodiscard]] std::string content_type() const;

 private:
  static std::size_t on_bytes(char* bytes, std::size_t size, std::size_t count, void* client);
  void require_success();

  NetworkCamera& camera_;
  Transfer transfer_;
  const Listener* on_body_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace camlane::media
