#include "pipeline/base/secrets.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "pipeline/base/text.hpp"

namespace camlane::pipeline {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";

struct Secrets {
  std::mutex mutex;
  std::vector<std::pair<std::string, std::string>> longest_first;
  std::set<std::string> names;
};

Secrets& secrets() {
  // Never destroyed: GStreamer's threads may log while the process exits.
  static auto* const kept = new Secrets;
  return *kept;
}

bool is_letter_or_digit(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// Whether [start, end) lies within one of the names, where that stands as a word of its own.
bool is_within_a_name(std::string_view text, std::size_t start, std::size_t end,
                      const std::set<std::string>& names) {
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    for (std::size_t at = end - std::min(end, name.size()); at <= start; ++at) {
      const std::size_t after = at + name.size();
      if (text.substr(at, name.size()) == name && (at == 0 || !is_letter_or_digit(text[at - 1])) &&
          (after == text.size() || !is_letter_or_digit(text[after])))
        return true;
    }
    return false;
  });
}

void hide_kept_secrets(std::string& text, const Secrets& kept) {
  for (const auto& [secret, shown_as] : kept.longest_first) {
    for (std::size_t at = text.find(secret); at != kNowhere; at = text.find(secret, at)) {
      // Hiding a name that is a password too would only tell the reader so.
      if (is_within_a_name(text, at, at + secret.size(), kept.names)) {
        ++at;
        continue;
      }
      text.replace(at, secret.size(), shown_as);
      at += shown_as.size();
    }
  }
}

/// Finds secrets by where they stand. Every rule sees the same text, so that none takes another's clues away.
class SecretFinder {
 public:
  SecretFinder(std::string_view text, const std::set<std::string>& names)
      : text_(text), names_(names), is_hidden_(text.size()) {
    find_url_passwords();
    find_bare_passwords();
    find_queries();
    find_properties();
    find_authorizations();
  }

  [[nodiscard]] std::string shown() const {
    std::string result;
    for (std::size_t at = 0; at < text_.size(); ++at) {
      if (!is_hidden_[at]) {
        result += text_[at];
      } else if (at == 0 || !is_hidden_[at - 1]) {
        result += "***";
      }
    }
    return result;
  }

 private:
  void hide(std::size_t start, std::size_t end) {
    for (std::size_t at = start; at < end; ++at) is_hidden_[at] = true;
  }

  [[nodiscard]] bool is_of_a_name(std::size_t at) const {
    return is_within_a_name(text_, at, at + 1, names_);
  }

  [[nodiscard]] std::size_t next_of(std::string_view letters, std::size_t from) const {
    return std::min(text_.find_first_of(letters, from), text_.size());
  }

  void find_url_passwords() {
    for (std::size_t at = text_.find("://"); at != kNowhere; at = text_.find("://", at + 3)) {
      if (text_.substr(0, at).ends_with("file")) continue;
      const std::size_t colon = next_of(":", at + 3);
      for (std::size_t sign = next_of(kBlanks, at) - 1; sign > colon; --sign) {
        if (text_[sign] != '@' || is_of_a_name(sign)) continue;
        hide(colon + 1, sign);
        break;
      }
    }
  }

  /// For a URL whose scheme was left out or mistyped.
  void find_bare_passwords() {
    for (std::size_t sign = text_.find('@'); sign != kNowhere; sign = text_.find('@', sign + 1)) {
      const std::size_t colon = text_.find(':', text_.find_last_of(" \n\"/", sign) + 1);
      if (colon < sign && !is_of_a_name(sign)) hide(colon + 1, sign);
    }
  }

  void find_queries() {
    for (std::size_t mark = text_.find('?'); mark != kNowhere; mark = text_.find('?', mark + 1)) {
      const std::size_t word = text_.find_last_of(kBlanks, mark) + 1;
      const std::string_view before = text_.substr(word, mark - word);
      std::size_t end = next_of(" \t\r\n\"", mark);
      // The punctuation of the sentence around it.
      if (std::string_view(":;,')").find(text_[end - 1]) != kNowhere) --end;
      const std::string query(text_.substr(mark + 1, end - mark - 1));
      // A request line has only a path. A path on disk may have a question mark too, but seldom a key after
      // it.
      const bool is_url = before.find("://") != kNowhere && before.find("file://") == kNowhere;
      if ((!is_url && query.find('=') == kNowhere) || is_of_a_name(mark)) continue;
      std::size_t start = mark + 1;
      for (const std::string& field : split(query, '&')) {
        hide(start + start_of_query_value(field), start + field.size());
        start += field.size() + 1;
      }
    }
  }

  void find_properties() {
    for (const Assignment& property : assignments_in(text_)) {
      if (names_a_secret(property.name) && !is_of_a_name(property.sign))
        hide(property.value_start, property.value_end);
    }
  }

  void find_authorizations() {
    for (const std::string_view scheme : {"Basic ", "Bearer "}) {
      for (std::size_t at = text_.find(scheme); at != kNowhere; at = text_.find(scheme, at + 1)) {
        const std::size_t line = text_.rfind('\n', at) + 1;
        const std::size_t start = at + scheme.size();
        if (lower(text_.substr(line, at - line)).find("authorization") != kNowhere)
          hide(start, next_of(" \t\r\n\"'", start));
      }
    }
  }

  std::string_view text_;
  const std::set<std::string>& names_;
  std::vector<bool> is_hidden_;
};

/// The first of `ends` from `at` on that no backslash escapes, or the text's end.
std::size_t end_of_value(std::string_view text, std::size_t at, std::string_view ends) {
  while (at < text.size() && ends.find(text[at]) == kNowhere) at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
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

void keep_name(const std::string& name) {
  // Punctuation alone would match in any URL.
  if (std::none_of(name.begin(), name.end(),
                   [](char letter) { return is_letter_or_digit(letter) || (letter & 0x80) != 0; }))
    return;
  Secrets& kept = secrets();
  const std::lock_guard lock(kept.mutex);
  kept.names.insert(name);
}

std::string redact(std::string text) {
  Secrets& kept = secrets();
  const std::lock_guard lock(kept.mutex);
  hide_kept_secrets(text, kept);
  return SecretFinder(text, kept.names).shown();
}

std::vector<Assignment> assignments_in(std::string_view text) {
  std::vector<Assignment> found;
  for (std::size_t sign = text.find('='); sign != kNowhere; sign = text.find('=', sign + 1)) {
    const std::size_t name_end = text.substr(0, sign).find_last_not_of(kBlanks) + 1;
    std::size_t name = name_end;
    while (name > 0 && (is_letter_or_digit(text[name - 1]) || text[name - 1] == '-' || text[name - 1] == '_'))
      --name;
    if (name == name_end) continue;
    // Within a URL, the next field or the URL's end ends the value.
    const bool is_in_url = name > 0 && std::string_view("?&/").find(text[name - 1]) != kNowhere;
    std::size_t start =
        is_in_url ? sign + 1 : std::min(text.find_first_not_of(kBlanks, sign + 1), text.size());
    std::string_view ends = is_in_url ? " \t\r\n&\"" : kBlanks;
    if (start < text.size() && !is_in_url && (text[start] == '"' || text[start] == '\'')) {
      ends = text.substr(start, 1);
      ++start;
    }
    found.push_back(
        {std::string(text.substr(name, name_end - name)), sign, start, end_of_value(text, start, ends)});
  }
  return found;
}

bool names_a_secret(std::string_view property) {
  const std::string name = lower(property);
  for (const char* ending :
       {"pas", "pass", "password", "passwd", "passphrase", "pw", "pwd", "token", "secret", "auth",
        "authorization", "key", "credentials", "cookies", "headers", "streamid"}) {
    if (name.ends_with(ending)) return true;
  }
  return false;
}

std::size_t start_of_query_value(std::string_view field) {
  const std::size_t sign = field.find('=');
  // Signs at the very end are a bare token's base64 padding, unless there is one after a short key.
  constexpr std::size_t kLongestKey = 15;
  const bool is_padding =
      field.find_first_not_of('=', sign) == kNowhere && (sign + 1 < field.size() || sign >= kLongestKey);
  return sign == kNowhere || is_padding ? 0 : sign + 1;
}

}  // namespace camlane::pipeline
