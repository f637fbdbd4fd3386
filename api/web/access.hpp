#pragma once

#include "api/web/http_server.hpp"
#include "api/web/web_server.hpp"

namespace camlane::api {

/// Who may ask what.
class Access {
 public:
  /// Refuses keys that would leave the server open, or that no client could meet.
  Access(const WebParams& params, const std::string& host);

  [[nodiscard]] bool has_token(const HttpRequest& request) const;
  /// The answer that turns a request away, if it is not allowed.
  [[nodiscard]] std::optional<HttpResponse> screen(const HttpRequest& request) const;

 private:
  std::string token_;
  bool is_on_loopback_;
  bool allows_control_;
};

}  // namespace camlane::api
