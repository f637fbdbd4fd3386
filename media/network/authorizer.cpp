#include "media/network/authorizer.hpp"

#include "media/gst/library.hpp"
#include "media/uri.hpp"

namespace camlane::media {
namespace {

std::string in_header_quotes(std::string text) {
  replace_all(text, "\\", "\\\\");
  replace_all(text, "\"", "\\\"");
  std::erase_if(text, [](char letter) { return letter == '\r' || letter == '\n'; });
  return '"' + text + '"';
}

/// Takes a quoted or a bare value off the front.
std::string take_header_value(std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const std::string_view bare = rest.substr(0, rest.find_first_of(", "));
    rest.remove_prefix(bare.size());
    return std::string(bare);
  }
  std::string value;
  std::size_t at = 1;
  for (; at < rest.size() && rest[at] != '"'; ++at) {
    if (rest[at] == '\\' && at + 1 < rest.size()) ++at;
    value += rest[at];
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return value;
}

bool offers_auth(const std::string& qop) {
  const std::vector<std::string> offered = split(lower(qop), ',');
  return std::any_of(offered.begin(), offered.end(), [](const auto& one) { return trimmed(one) == "auth"; });
}

}  // namespace

Authorizer::Authorizer(std::string user, std::string password)
    : user_(std::move(user)), password_(std::move(password)) {}

std::string Authorizer::Challenge::value(const std::string& name) const {
  const auto found = values.find(name);
  return found != values.end() ? found->second : "";
}

int Authorizer::Challenge::strength() const {
  if (scheme == "basic") return 1;
  if (scheme != "digest") return 0;
  const std::string algorithm = lower(value("algorithm"));
  if (contains({"", "md5", "md5-sess"}, algorithm)) return 2;
  return contains({"sha-256", "sha256", "sha-256-sess"}, algorithm) ? 3 : 0;
}

/// One header may list several. A word with no = after it starts the next.
std::vector<Authorizer::Challenge> Authorizer::parse(std::string_view header) {
  std::vector<Challenge> challenges;
  while (true) {
    header.remove_prefix(std::min(header.find_first_not_of(", \t"), header.size()));
    if (header.empty()) return challenges;
    const std::string word = lower(header.substr(0, header.find_first_of("=, \t")));
    header = trimmed(header.substr(word.size()));
    if (!header.starts_with('=')) {
      challenges.push_back({word});
      continue;
    }
    header = trimmed(header.substr(1));
    std::string value = take_header_value(header);
    if (!challenges.empty()) challenges.back().values[word] = std::move(value);
  }
}

bool Authorizer::note_challenges(const std::vector<std::string>& headers) {
  constexpr std::size_t kMostFailures = 5;
  if (user_.empty() && password_.empty()) return false;
  std::vector<Challenge> offered;
  for (const std::string& header : headers) {
    for (Challenge& challenge : parse(header)) {
      if (challenge.strength() > 0) offered.push_back(std::move(challenge));
    }
  }
  if (offered.empty() && !headers.empty())
    fail(
        "the camera asks for a kind of password that is not supported; set it to digest with MD5 or SHA-256");
  std::stable_sort(offered.begin(), offered.end(),
                   [](const Challenge& a, const Challenge& b) { return a.strength() > b.strength(); });
  // The first 401 after a success only says that the nonce is old, and so does one marked as stale.
  const bool is_stale = choice_ < offered.size() && lower(offered[choice_].value("stale")) == "true";
  if (failures_ > 0 && !is_stale) ++choice_;
  if (++failures_ > kMostFailures || choice_ >= offered.size()) return false;
  challenge_ = offered[choice_];
  nonce_count_ = 0;
  return true;
}

std::string Authorizer::answer(const std::string& method, const std::string& url) {
  if (!challenge_) return "";
  if (challenge_->scheme == "basic") return "Basic " + to_base64(user_ + ":" + password_);
  return answer_digest(*challenge_, method, url);
}

std::string Authorizer::answer_digest(const Challenge& challenge, const std::string& method,
                                      const std::string& url) {
  const std::string algorithm = lower(challenge.value("algorithm"));
  const auto hash = [&](const std::vector<std::string>& parts) {
    const std::string text = join(parts, ":");
    return take_text(g_compute_checksum_for_string(
        algorithm.starts_with("sha") ? G_CHECKSUM_SHA256 : G_CHECKSUM_MD5, text.data(), std::ssize(text)));
  };
  const std::string realm = challenge.value("realm");
  const std::string nonce = challenge.value("nonce");
  const std::string our_nonce = fmt::format("{:08x}{:08x}", g_random_int(), g_random_int());
  const std::string count = fmt::format("{:08x}", ++nonce_count_);
  const bool has_qop = offers_auth(challenge.value("qop"));
  const bool has_session = algorithm.ends_with("-sess");

  std::string secret = hash({user_, realm, password_});
  if (has_session) secret = hash({secret, nonce, our_nonce});
  const std::string request = hash({method, url});
  const std::string response =
      has_qop ? hash({secret, nonce, count, our_nonce, "auth", request}) : hash({secret, nonce, request});

  std::string text =
      fmt::format("Digest username={}, realm={}, nonce={}, uri={}, response=\"{}\"", in_header_quotes(user_),
                  in_header_quotes(realm), in_header_quotes(nonce), in_header_quotes(url), response);
  if (!algorithm.empty()) text += ", algorithm=" + challenge.value("algorithm");
  if (challenge.values.contains("opaque")) text += ", opaque=" + in_header_quotes(challenge.value("opaque"));
  if (has_qop) text += ", qop=auth, nc=" + count;
  if (has_qop || has_session) text += ", cnonce=" + in_header_quotes(our_nonce);
  return text;
}

}  // namespace camlane::media
