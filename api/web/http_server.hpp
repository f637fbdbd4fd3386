#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "api/web/sockets.hpp"
#include "pipeline/base/clock.hpp"
#include "pipeline/base/json.hpp"

namespace camlane::api {

using HttpFields = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method;
  /// Decoded, like the parameters.
  std::string path;
  HttpFields parameters;
  /// Their names are in lower case.
  HttpFields headers;
  std::string body;

  // Empty if there is none.
  [[nodiscard]] std::string parameter(const std::string& name) const;
  [[nodiscard]] std::string header(const std::string& name) const;
};

struct HttpResponse {
  static constexpr const char* kJsonType = "application/json";

  static HttpResponse of(std::string body, const std::string& type);
  static HttpResponse json(const pipeline::Json& body);
  /// A line of plain text.
  static HttpResponse text(int status, const std::string& line);

  int status = 200;
  /// Shared, since many clients may be sent one picture. Null for none.
  std::shared_ptr<const std::string> body = {};
  HttpFields headers = {};
};

/// Answers one request. Any thread may call it, at any time; until then the request holds no thread.
using HttpReply = std::function<void(HttpResponse)>;

/// Serves one request on each connection, with limits on its bytes and its time, all on one thread that
/// sleeps while nothing happens.
class HttpServer {
 public:
  static constexpr std::size_t kMostBodyBytes = 256 << 10;

  /// The functions are called on the server's thread, so they must not wait.
  struct Site {
    /// Before the body is read. A response turns the request away.
    std::function<std::optional<HttpResponse>(const HttpRequest&)> screen;
    std::function<void(const HttpRequest&, const HttpReply&)> answer;
    /// For every response.
    HttpFields headers;
  };

  HttpServer(Descriptor listener, Site site);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  void start();
  /// Once it returns, nothing of the site is called any more.
  void stop();
  /// Only from the server's thread, on which the action runs too.
  void call_after(pipeline::Nanos time, std::function<void()> action);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace camlane::api
