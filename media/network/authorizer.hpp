#pragma once

#include <map>

#include "media/common.hpp"

namespace camlane::media {

/// Answers an RTSP camera's challenges: Digest as in RFC 7616 and RFC 2069, and Basic.
class Authorizer {
 public:
  Authorizer(std::string user, std::string password);

  /// Takes a 401's WWW-Authenticate headers. Returns whether the request is worth sending again. Cameras
  /// offer schemes that they get wrong, so each is tried once, the strongest first.
  bool note_challenges(const std::vector<std::string>& headers);
  void note_success() { failures_ = 0; }
  /// The Authorization header's value. Empty until there was a challenge.
  std::string answer(const std::string& method, const std::string& url);

 private:
  struct Challenge {
    std::string scheme;
    std::map<std::string, std::string> values = {};

    [[nodiscard]] std::string value(const std::string& name) const;
    /// 0 for one that cannot be answered.
    [[nodiscard]] int strength() const;
  };

  static std::vector<Challenge> parse(std::string_view header);
  std::string answer_digest(const Challenge& challenge, const std::string& method, const std::string& url);

  std::string user_;
  std::string password_;
  std::optional<Challenge> challenge_;
  std::size_t choice_ = 0;
  std::size_t failures_ = 0;
  int nonce_count_ = 0;
};

}  // namespace camlane::media
