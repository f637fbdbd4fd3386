#include "media/network/network_camera.hpp"

#include <glib.h>

namespace camlane::media {

std::string NetworkCamera::password() const {
  const std::vector<std::string>& passwords = settings.address.passwords;
  return passwords.empty() ? "" : passwords[refusals_ % passwords.size()];
}

void NetworkCamera::fail_with_status(int status) {
  const std::string place = settings.address.without_credentials();
  switch (status) {
    case 401:
      ++refusals_;
      has_turned_us_away = true;
      fail("{} answers 401 Unauthorized: {}", place,
           settings.address.user.empty()
               ? "it needs a user and a password, in its URI or as keys of their own"
               : "wrong password or user name");
    case 403:
      has_turned_us_away = true;
      fail("{} answers 403 Forbidden: this user may not watch it, or the camera has locked the account",
           place);
    case 404: fail("{} answers 404: there is no stream at that path", place);
    case 429:
    case 453:
    case 503: fail("{} answers {}: it is busy, or has as many viewers as it takes", place, status);
    default: fail("{} answers with status {}; check the path against the camera's manual", place, status);
  }
}

std::string format_fingerprint(std::string_view hex) {
  constexpr std::size_t kDigits = 64;
  std::string digits(hex);
  std::erase_if(digits, [](char letter) { return letter == ':' || letter == ' '; });
  if (digits.size() != kDigits || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
    refuse("tls_fingerprint must be a certificate's SHA-256: 64 hexadecimal digits, with or without colons");
  std::vector<std::string> bytes;
  for (std::size_t at = 0; at < kDigits; at += 2)
    bytes.push_back({g_ascii_toupper(digits[at]), g_ascii_toupper(digits[at + 1])});
  return join(bytes, ":");
}

}  // namespace camlane::media
