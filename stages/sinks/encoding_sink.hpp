#pragma once

#include "media/encode/encoder_choice.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {

struct EncodingParams {
  Codec codec = Codec::h264;
  Preference encoder = Preference::automatic;
  std::optional<int> bitrate_kbps;
};

/// The part that video files and RTSP share: the encoder, started with the first frame and again after a
/// failure.
class EncodingSink : public Sink {
 public:
  explicit EncodingSink(const SinkSetup& setup)
      : setup_(setup), params_(setup.output.params.get<EncodingParams>()), counted_(setup.shared.encoders) {}

  void open() override {
    choice_ = choose_encoder(params_.codec, params_.encoder, setup_.device.info().gpu.value_or(0));
    choice_.streams = static_cast<int>(counted_.use_count()) - 1;
  }
  [[nodiscard]] FrameRequirements requirements() const final {
    return {.pixels = {choice_.pixel()}, .keeps_size = true};
  }
  [[nodiscard]] std::string chain() const override { return choice_.element; }
  void finish(const StopDeadline& deadline) final;

 protected:
  [[nodiscard]] const SinkSetup& setup() const { return setup_; }
  [[nodiscard]] Codec codec() const { return params_.codec; }

  /// Where the packets of a new encoder go. It may outlive the sink, so it holds what it needs.
  virtual std::function<void(Packet)> packet_handler(const StopDeadline& deadline) = 0;
  /// Follows the last packet.
  virtual void close(const StopDeadline& /*deadline*/) {}

  /// A `segment_length` of 0 is one endless segment.
  void encode(const Frame& frame, Nanos segment_length, bool low_latency, const StopDeadline& deadline);
  /// For the next frame. A new encoder starts with one anyway.
  void request_key_frame() {
    if (encoder_) encoder_->request_key_frame();
  }

 private:
  SinkSetup setup_;
  EncodingParams params_;
  std::shared_ptr<int> counted_;
  EncoderChoice choice_;
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace camlane::stages
