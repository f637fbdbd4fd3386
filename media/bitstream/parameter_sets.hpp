#pragma once

#include <map>
#include <set>

#include "media/bitstream/nal_units.hpp"

namespace camlane::media {

/// Lets an H.264 or H.265 byte stream start at any key frame. Many streams send their parameter sets only
/// once, or only at IDR frames, and an open group's key frame is none.
class ParameterSets {
 public:
  explicit ParameterSets(VideoCodec codec) : codec_(codec) {}

  /// For every packet. Returns whether it brings a sequence parameter set that is new.
  bool note(const AccessUnit& unit);
  /// Before the first packet, for sets from outside the stream. Its own of a type take their place.
  void suggest(const AccessUnit& unit);
  /// A key frame that has been noted, with every set that holds. None if it has them all already.
  [[nodiscard]] std::optional<std::string> complete(const AccessUnit& key_frame) const;
  /// As a byte stream.
  [[nodiscard]] std::string all() const;

 private:
  /// A type and an id. In this order, each set comes after those that it refers to.
  using Key = std::pair<int, std::uint32_t>;
  [[nodiscard]] std::optional<Key> key_of(const NalUnit& unit) const;

  VideoCodec codec_;
  std::map<Key, std::string> sets_;
  std::set<int> suggested_types_;
};

}  // namespace camlane::media
