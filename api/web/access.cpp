#include "api/web/access.hpp"

#include <arpa/inet.h>

#include "api/web/control_routes.hpp"
#include "media/uri.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::api {
namespace {

bool is_loopback(const std::string& host) {
  in_addr address = {};
  return lower(host) == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/// A page elsewhere can point its own name at 127.0.0.1, but its requests still carry that name.
bool names_loopback(const std::string& host_header) {
  try {
    return host_header.find_first_of("@/?") == std::string::npos &&
           is_loopback(media::parse_network_uri("http://" + host_header).host);
  } catch (const Refusal&) {
    return false;
  }
}

/// Takes as long wherever the difference lies.
bool is_same_secret(const std::string& given, const std::string& secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

}  // namespace

// HTTP drops the spaces around a header, and a token that was kept in a file often ends in a newline.
Access::Access(const WebParams& params, const std::string& host)
    : token_(trimmed(params.token)), is_on_loopback_(is_loopback(host)), allows_control_(params.control) {
  const bool has_control_character = std::any_of(
      token_.begin(), token_.end(), [](unsigned char letter) { return letter < ' ' && letter != '\t'; });
  if (has_control_character)
    refuse("web: \"token\" has a line break or control character, which no client can send");
  if (token_.empty() && !params.token.empty()) refuse("web: \"token\" has nothing but spaces");
  if (token_.empty() && !is_on_loopback_)
    refuse("web: {} can be reached from other machines, so it needs a token; set web.token", host);
  if (token_.empty() && allows_control_)
    refuse("web: \"control\" needs a token, on loopback too; set web.token");
  if (!token_.empty()) keep_secret(token_);
}

bool Access::has_token(const HttpRequest& request) const {
  constexpr std::string_view kBearer = "bearer ";
  const std::string given = request.header("authorization");
  return !token_.empty() && lower(given).starts_with(kBearer) &&
         is_same_secret(given.substr(kBearer.size()), token_);
}

std::optional<HttpResponse> Access::screen(const HttpRequest& request) const {
  if (is_on_loopback_ && !names_loopback(request.header("host")))
    return HttpResponse::text(403, "this server answers only to localhost");
  if (!allows_control_ && ControlRoutes::has(request.path))
    return HttpResponse::text(403, "this needs web: {control: true} in the config, with a token");
  if (token_.empty() || request.path == "/" || request.path == "/healthz" || has_token(request))
    return std::nullopt;
  HttpResponse refusal = HttpResponse::text(401, "send the token as Authorization: Bearer");
  refusal.headers["WWW-Authenticate"] = "Bearer";
  return refusal;
}

}  // namespace camlane::api
