#pragma once

#include "media/bitstream/parameter_sets.hpp"
#include "media/packet.hpp"

namespace camlane::media {

/// Makes a camera's buffers into packets that a decoder or a recording can start from at any key frame. One
/// thread uses it.
class CameraPackets {
 public:
  Packet make(GstBuffer* buffer, GstCaps* caps, Nanos time, kernels::Orientation orientation);

 private:
  Owned<GstCaps> caps_;
  CodedFormat stated_;
  std::shared_ptr<const CodedFormat> format_;
  std::optional<ParameterSets> sets_;
  ColorTags in_stream_;
  std::int64_t count_ = 0;
};

}  // namespace camlane::media
