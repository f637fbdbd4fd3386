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

/// Hidden wherever it stands, "1", "snapshot" or "1280x720" would leave the log unreadable. Those are hidden
/// only in their query.
bool could_be_a_key(const std::string& value) {
  constexpr std::size_t kShortest = 8;
  const std::vector<std::string> sides = split(value, 'x');
  const bool is_size = sides.size() == 2 && parse_number(sides[0]) && parse_number(sides[1]);
  const bool is_word = value.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  return value.size() >= kShortest && !is_size && !is_word;
}

/// `redact` finds a query by its shape. This adds values with spaces or quotes, and those that a server
/// repeats.
void keep_query_secret(const std::string& query) {
  std::vector<std::string> shown;
  for (const std::string& field : split(query, '&')) {
    const std::size_t start = start_of_query_value(field);
    const std::string value = field.substr(start);
    shown.push_back(value.empty() ? field : field.substr(0, start) + "***");
    if (!could_be_a_key(value)) continue;
    keep_secret(value);
    keep_secret(percent_decoded(value));
  }
  if (query.find_first_of(" \t\"") != std::string::npos) keep_secret("?" + query, "?" + join(shown, "&"));
}

void keep_secrets_of_url(const std::string& url) {
  NetworkUri ignored;
  std::string rest = after_scheme(url);
  take_credentials(rest, ignored);
  if (const std::size_t mark = rest.find('?'); mark != std::string::npos)
    keep_query_secret(rest.substr(mark + 1));
}

std::string without_backslashes(const std::string& text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    plain += text[at];
  }
  return plain;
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
  const std::string scheme = scheme_of(uri);
  if (scheme.empty() || scheme == "file") return;
  if (scheme != "gst") {
    keep_secrets_of_url(uri);
    return;
  }
  for (const Assignment& property : assignments_in(uri)) {
    const std::string typed = uri.substr(property.value_start, property.value_end - property.value_start);
    for (const std::string& value : {typed, without_backslashes(typed)}) {
      // A switch, or an encoder's `pass`, is a common word. It is hidden only where it stands.
      const bool is_a_setting = property.name == "pass" || contains({"true", "false"}, lower(value));
      if (names_a_secret(property.name) && !is_a_setting) keep_secret(value);
      if (!scheme_of(value).empty() && scheme_of(value) != "file") keep_secrets_of_url(value);
    }
  }
}

bool names_a_path(const std::string& uri) { return contains({"", "file"}, scheme_of(uri)); }

std::string path_of(const std::string& uri) {
  if (scheme_of(uri) != "file") return uri;
  const std::string rest = after_scheme(uri);
  return percent_decoded(rest.starts_with("localhost/") ? rest.substr(9) : rest);
}

}  // namespace camlane::media
