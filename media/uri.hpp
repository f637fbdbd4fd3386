#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// A network URI, with its credentials taken out.
struct NetworkUri {
  std::string scheme;
  std::string host;
  /// 0 if not given.
  int port = 0;
  std::string path;
  std::string user;
  /// As decoded, then as typed if that differs: a % may or may not have been meant as an escape.
  std::vector<std::string> passwords;

  /// As decoded. Empty if it has none.
  [[nodiscard]] std::string password() const { return passwords.empty() ? "" : passwords[0]; }
  [[nodiscard]] std::string without_credentials() const;
};

/// In lower case; empty for a plain path.
std::string scheme_of(const std::string& uri);

/// What follows `gst:` or `SCHEME://`.
std::string after_scheme(const std::string& uri);
/// The credentials end at the last @, so a password may hold any character.
NetworkUri parse_network_uri(const std::string& uri);

/// Makes sure that the passwords and query values in a camera's or output's URI stay out of the log. They are
/// kept for good, so it is for the config's URIs, and not for each one that a server names.
void keep_secrets_of(const std::string& uri);

/// Whether it is a plain path or a file:// URI.
bool names_a_path(const std::string& uri);
/// The path of a plain path or a file:// URI.
std::string path_of(const std::string& uri);

std::string percent_encoded(const std::string& text);
std::string to_base64(std::string_view bytes);

}  // namespace camlane::media
