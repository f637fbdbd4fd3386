#include "pipeline/base/secrets.hpp"

#include <algorithm>
#include <mutex>

#include "pipeline/base/text.hpp"

namespace camlane::pipeline {
namespace {

constexpr std::string_view kHidden = "***";

struct Secrets {
  std::mutex mutex;
  std::vector<std::pair<std::string, std::string>> longest_first;
};

Secrets& secrets() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new Secrets;
  return *kept;
}

void hide_uri_passwords(std::string& text) {
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 3)) {
    if (at >= 4 && text.compare(at - 4, 4, "file") == 0) continue;
    const std::size_t end = std::min(text.find_first_of(" \n", at), text.size());
    const std::size_t colon = text.find(':', at + 3);
    const std::size_t sign = text.rfind('@', end);
    if (sign != std::string::npos && colon < sign) text.replace(colon + 1, sign - colon - 1, kHidden);
  }
}

/// For a URI whose scheme was left out or mistyped.
void hide_bare_passwords(std::string& text) {
  for (std::size_t sign = text.find('@'); sign != std::string::npos; sign = text.find('@', sign + 1)) {
    const std::size_t start = text.find_last_of(" \n\"/", sign) + 1;
    const std::size_t colon = text.find(':', start);
    if (colon > sign) continue;
    text.replace(colon + 1, sign - colon - 1, kHidden);
    sign = colon + 1 + kHidden.size();
  }
}

bool names_a_secret(const std::string& key) {
  for (const char* ending : {"pas", "pass", "password", "passwd", "passphrase", "pw", "pwd", "token",
                             "secret", "auth", "apikey", "api_key"}) {
    if (key.ends_with(ending)) return true;
  }
  return key.ends_with("?key") || key.ends_with("&key");
}

void hide_named_values(std::string& text) {
  for (std::size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    const std::size_t key_length = std::min<std::size_t>(at, 12);
    if (!names_a_secret(lower(text.substr(at - key_length, key_length)))) continue;
    const std::size_t start = at + 1;
    const bool quoted = start < text.size() && (text[start] == '"' || text[start] == '\'');
    const std::size_t end = quoted ? text.find(text[start], start + 1) : text.find_first_of(" &\n\"", start);
    const std::size_t first = start + (quoted ? 1 : 0);
    text.replace(first, std::min(end, text.size()) - first, kHidden);
  }
}

}  // namespace

void keep_secret(const std::string& secret, const std::string& shown_as) {
  // Hiding every "a" would make the log unreadable, and give the password away besides.
  constexpr std::size_t kShortest = 4;
  Secrets& kept = secrets();
  const std::lock_guard lock(kept.mutex);
  auto& list = kept.longest_first;
  if (secret.size() < kShortest ||
      std::find(list.begin(), list.end(), std::pair(secret, shown_as)) != list.end())
    return;
  const auto shorter = [&](const auto& other) { return other.first.size() < secret.size(); };
  list.emplace(std::find_if(list.begin(), list.end(), shorter), secret, shown_as);
}

std::string redact(std::string text) {
  {
    Secrets& kept = secrets();
    const std::lock_guard lock(kept.mutex);
    for (const auto& [secret, shown_as] : kept.longest_first) replace_all(text, secret, shown_as);
  }
  hide_uri_passwords(text);
  hide_bare_passwords(text);
  hide_named_values(text);
  return text;
}

}  // namespace camlane::pipeline
