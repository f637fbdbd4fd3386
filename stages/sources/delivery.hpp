#pragma once

#include "media/decode/decode_request.hpp"
#include "media/decode/decoded.hpp"
#include "media/pictures/host_picture.hpp"
#include "stages/sources/sources.hpp"

namespace camlane::stages {

struct DeliveryParams {
  std::optional<PixelFormat> format;
  Preference decoder = Preference::automatic;
  std::optional<kernels::Matrix> colorimetry;
  std::optional<kernels::Range> range;
};
ParamTable delivery_params();

/// Applies a camera's `colorimetry`, `range` and `format`, and gets its pictures into the pipeline.
class Delivery {
 public:
  explicit Delivery(const SourceSetup& setup);

  [[nodiscard]] const DecodeRequest& decode_request() const { return request_; }
  /// Whether `format` is set, which is applied on the host.
  [[nodiscard]] bool converts() const { return params_.format.has_value(); }
  [[nodiscard]] SourceInfo describe(const FrameFormat& format, double fps) const;
  [[nodiscard]] SourceInfo describe(const Decoded& first) const;

  /// Tells the port of the frame's decoder, and returns whether that is a change.
  bool note_decoder(SourcePort& port, const Decoded& decoded);

  /// Copies the picture. Like the next, it returns false when no more are wanted.
  bool push(SourcePort& port, ImageView picture, const FrameFormat& format, const FrameInfo& info,
            Nanos work);
  /// Lends the decoder's own memory to the pipeline where the kernels can read it.
  bool push(SourcePort& port, Decoded decoded, FrameInfo info);

 private:
  [[nodiscard]] FrameFormat retagged(FrameFormat format) const;
  [[nodiscard]] FrameFormat delivered(const FrameFormat& format) const;
  [[nodiscard]] bool can_lend(const Decoded& decoded) const;

  DeliveryParams params_;
  const Device& device_;
  DecodeRequest request_;
  std::string decoder_;
  HostConverter convert_;
};

}  // namespace camlane::stages
