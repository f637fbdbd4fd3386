#pragma once

#include <atomic>

#include "media/uri.hpp"

namespace camlane::media {

enum class RtspTransport { automatic, tcp, udp };

struct NetworkSettings {
  NetworkUri address;
  RtspTransport transport = RtspTransport::automatic;
  /// How long a missing UDP packet is waited for.
  Nanos latency = 0;
  /// The SHA-256 of the one certificate to trust, as `format_fingerprint` gives it.
  std::string fingerprint = {};
  /// For a URL that gives one picture a request.
  Nanos picture_interval = 0;
};

/// A camera's settings, and what earlier connections have shown of it. Any thread may use it.
class NetworkCamera {
 public:
  explicit NetworkCamera(NetworkSettings given) : settings(std::move(given)) {}

  /// Each refusal moves on to the other reading of a password that has a % in it.
  [[nodiscard]] std::string password() const;
  /// Throws what an HTTP or RTSP status means for the user.
  [[noreturn]] void fail_with_status(int status);

  const NetworkSettings settings;
  /// Its last answer was that the password is wrong.
  std::atomic<bool> has_turned_us_away = false;

 private:
  std::atomic<std::size_t> refusals_ = 0;
};

/// Upper case with colons, as OpenSSL prints one. Refuses what is not 64 hexadecimal digits.
std::string format_fingerprint(std::string_view hex);

}  // namespace camlane::media
