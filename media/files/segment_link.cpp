#include "media/files/segment_link.hpp"

#include "media/bitstream/nal_units.hpp"

namespace camlane::media {
namespace {

bool is_same_picture(const Packet& a, const Packet& b) {
  const MappedBytes first(a.data.get());
  const MappedBytes second(b.data.get());
  return read_access_unit(first.view(), VideoCodec::h264).slices ==
         read_access_unit(second.view(), VideoCodec::h264).slices;
}

}  // namespace

void SegmentLink::begin_file(bool follows_on) {
  before_ = std::exchange(latest_, std::nullopt);
  if (!follows_on) before_.reset();
  parameters_.reset();
}

bool SegmentLink::admit(Packet& packet) {
  if (const std::optional<Packet> before = std::exchange(before_, std::nullopt)) {
    const CodedFormat& earlier = *before->info.format;
    const CodedFormat& own = *packet.info.format;
    if (own.starts_in_refresh && earlier.codec == own.codec && earlier.size == own.size) {
      parameters_ = earlier.parameters;
      if (is_same_picture(*before, packet)) return false;
    }
  }
  if (parameters_) {
    auto format = std::make_shared<CodedFormat>(*packet.info.format);
    format->parameters = parameters_;
    packet.info.format = std::move(format);
    packet.info.needs_earlier_file = true;
  }
  if (!latest_ || packet.time >= latest_->time) latest_ = packet.share();
  return true;
}

}  // namespace camlane::media
