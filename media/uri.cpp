#include "media/uri.hpp"

#include "media/gst/library.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::media {
namespace {

/// A % that starts no escape stands for itself.
std::string percent_decoded(const std::string& text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escape = text[at] == '%' && at + 2 < text.size() && g_ascii_isxdigit(text[at + 1]) &&
                        g_ascii_isxdigit(text[at + 2]) && text.compare(at, 3, "%00") != 0;
    decoded +=
        escape
            ? static_cast<char>(16 * g_ascii_xdigit_value(text[at + 1]) + g_ascii_xdigit_value(text[at + 2]))
            : text[at];
    if (escape) at += 2;
  }
  return decoded;
}

/// The @ that ends the credentials. A password may hold both @ and /, and a path an @, so it is the last one,
/// unless a host with a dot or a port plainly stands before the first slash.
std::size_t end_of_credentials(const std::string& rest) {
  const std::string authority = rest.substr(0, rest.find('/'));
  const std::size_t sign = authority.rfind('@');
  const std::string host = authority.substr(sign + 1);
  const std::size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  const bool has_port = colon != std::string::npos && parse_number(host.substr(colon + 1));
  const bool is_address = host.find('.') < colon || host.starts_with('[') || host.starts_with("localhost");
  const bool is_plain =
      has_port ? is_address || sign != std::string::npos : is_address && colon == std::string::npos;
  return is_plain ? sign : rest.rfind('@');
}

/// Removes `user:password@` from what follows the scheme, and keeps the password secret.
void take_credentials(std::string& rest, NetworkUri& uri) {
  const std::size_t sign = end_of_credentials(rest);
  const std::size_t colon = rest.find(':');
  // With no colon before it, an @ after a slash belongs to the path.
  if (sign == std::string::npos || rest.find('/') < std::min(colon, sign)) return;
  uri.user = percent_decoded(rest.substr(0, std::min(colon, sign)));
  if (colon < sign) {
    const std::string typed = rest.substr(colon + 1, sign - colon - 1);
    uri.passwords = {percent_decoded(typed)};
    if (typed != uri.passwords[0]) uri.passwords.push_back(typed);
    keep_secret(rest.substr(0, sign + 1), uri.user + ":***@");
  }
  for (const std::string& password : uri.passwords) {
    keep_secret(password);
    // HTTP's and RTSP's Basic scheme, as debug logs show it.
    keep_secret(to_base64(uri.user + ":" + password));
  }
  rest.erase(0, sign + 1);
}

}  // namespace

std::string scheme_of(const std::string& uri) {
  if (lower(uri.substr(0, 4)) == "gst:") return "gst";
  const std::size_t end = uri.find("://");
  const std::string scheme = lower(uri.substr(0, end));
  return end != std::string::npos &&
                 scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+") == std::string::npos
             ? scheme
             : "";
}

std::string after_scheme(const std::string& uri) {
  const std::string scheme = scheme_of(uri);
  const std::string_view separator = scheme == "gst" ? ":" : "://";
  return scheme.empty() ? uri : uri.substr(scheme.size() + separator.size());
}

std::string percent_encoded(const std::string& text) {
  return take_text(g_uri_escape_string(text.c_str(), nullptr, FALSE));
}

std::string to_base64(std::string_view bytes) {
  return take_text(g_base64_encode(reinterpret_cast<const guchar*>(bytes.data()), bytes.size()));
}

std::string NetworkUri::without_credentials() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("{}://{}{}{}", scheme, is_ipv6 ? "[" + host + "]" : host,
                     port != 0 ? fmt::format(":{}", port) : "", path);
}

NetworkUri parse_network_uri(const std::string& uri) {
  NetworkUri parsed;
  parsed.scheme = scheme_of(uri);
  if (parsed.scheme.empty() || parsed.scheme == "gst") refuse("expected a URI such as rtsp://HOST/PATH");
  std::string rest = after_scheme(uri);
  take_credentials(rest, parsed);
  const std::size_t path_start = std::min(rest.find_first_of("/?"), rest.size());
  parsed.path = rest.substr(path_start);
  parsed.host = rest.substr(0, path_start);
  const std::size_t colon = parsed.host.rfind(':');
  if (colon != std::string::npos && !parsed.host.ends_with(']')) {
    const double port = parse_number(parsed.host.substr(colon + 1)).value_or(0);
    // What stands there may be a password whose @ was forgotten, so it is not shown.
    if (port < 1 || port > 65535 || port != std::floor(port))
      refuse("the URI's port must be a number from 1 to 65535");
    parsed.port = static_cast<int>(port);
    parsed.host.erase(colon);
  }
  if (parsed.host.starts_with('[') && parsed.host.ends_with(']'))
    parsed.host = parsed.host.substr(1, parsed.host.size() - 2);
  if (parsed.host.empty() || parsed.host.find_first_of(" []@#") != std::string::npos)
    refuse("the URI has no host, or one that cannot be");
  return parsed;
}

void keep_secrets_of(const std::string& uri) {
  if (scheme_of(uri).empty() || scheme_of(uri) == "file") return;
  const std::vector<std::string> words = scheme_of(uri) == "gst" ? split(uri, ' ') : std::vector{uri};
  for (std::string word : words) {
    NetworkUri ignored;
    if (const std::size_t start = word.find("://"); start != std::string::npos) {
      std::string rest = word.substr(start + 3);
      take_credentials(rest, ignored);
    }
    std::erase(word, '"');
    if (const std::size_t start = word.find("-pw="); start != std::string::npos)
      keep_secret(word.substr(start + 4));
  }
}

std::string path_of(const std::string& uri) {
  if (scheme_of(uri) != "file") return uri;
  const std::string rest = after_scheme(uri);
  return percent_decoded(rest.starts_with("localhost/") ? rest.substr(9) : rest);
}

}  // namespace camlane::media
