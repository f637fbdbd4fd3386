#pragma once

#include <variant>

#include "media/common.hpp"

namespace camlane::media {

/// A response, or a request from the camera.
struct RtspMessage {
  std::string start_line;
  /// With their names in lower case.
  std::vector<std::pair<std::string, std::string>> headers = {};
  std::string body = {};

  /// 0 for a request.
  [[nodiscard]] int status() const;
  [[nodiscard]] bool is_success() const { return status() / 100 == 2; }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  /// Empty if it has none.
  [[nodiscard]] std::string header(std::string_view name) const;
};

/// RTP or RTCP between the messages.
struct InterleavedData {
  int channel = 0;
  /// Valid until more is added to the parser.
  std::string_view bytes;
};

/// Cuts an RTSP connection's bytes into messages and data. It passes over what is neither, as cameras send
/// after their own buffer has overflowed.
class RtspParser {
 public:
  using Item = std::variant<RtspMessage, InterleavedData>;

  void add(std::string_view bytes);
  /// None until more is added. Throws at a message that is past the limits.
  std::optional<Item> next();

 private:
  std::optional<Item> take_message(std::string_view rest);

  std::string buffer_;
  std::size_t taken_ = 0;
};

/// The value of `name` in a list like `a=1;b=2`. Empty if it is not there.
std::string parameter_of(std::string_view list, std::string_view name);

}  // namespace camlane::media
