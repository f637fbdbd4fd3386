#pragma once

#include "media/encode/encoder_choice.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {

/// The part that video files and RTSP share: the encoder, started with the first frame and again after a
/// failure.
class EncodingSink : public Sink {
 public:
  explicit EncodingSink(const SinkSetup& setup) : setup_(setup) {}

  void open() override {
    choice_ = choose_encoder(params().text("codec"), params().text("encoder"), setup_.gpu);
  }
  [[nodiscard]] FrameRequirements requirements() const final {
    return {.pixels = {choice_.pixel()}, .keeps_size = true};
  }
  [[nodiscard]] std::string chain() const override { return choice_.element; }

  void finish(const StopDeadline& deadline) final {
    const std::unique_ptr<Encoder> encoder = std::move(encoder_);
    if (!encoder) return;
    encoder->finish(deadline);
    close(deadline);
    encoder->require_every_frame();
  }

 protected:
  [[nodiscard]] const SinkSetup& setup() const { return setup_; }
  [[nodiscard]] const Params& params() const { return setup_.output.params; }

  /// Where the packets of a new encoder go. It may outlive the sink, so it holds what it needs.
  virtual std::function<void(Packet)> packet_handler(const StopDeadline& deadline) = 0;

  void encode(const Frame& frame, bool as_key_frame, bool low_latency, const StopDeadline& deadline) {
    try {
      if (!encoder_) {
        const Chain chain = chain_for_stream(choice_, frame.format, frame.info.fps,
                                             params().integer_or("bitrate_kbps", 0), low_latency);
        encoder_ = std::make_unique<Encoder>(chain, frame.format, frame.info.fps, packet_handler(deadline));
      }
      encoder_->push(frame.view, frame.info.time, as_key_frame, deadline);
    } catch (...) {
      encoder_.reset();
      throw;
    }
  }

  /// Follows the last packet.
  virtual void close(const StopDeadline& /*deadline*/) {}

 private:
  SinkSetup setup_;
  EncoderChoice choice_;
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace camlane::stages
