#pragma once

#include "media/cameras/camera_input.hpp"
#include "media/cameras/camera_reader.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {

/// A camera behind GStreamer elements. A live one is retried for ever.
class StreamSource final : public Source {
 public:
  StreamSource(const SourceSetup& setup, std::unique_ptr<CameraInput> input);

  [[nodiscard]] bool is_live() const override { return live_; }
  SourceInfo probe(const Flag& stop) override;
  void prepare() override;
  void run(SourcePort& port) override;

 private:
  void open(SilenceTimeouts silence);
  /// Returns whether the stream ended by itself.
  bool play(SourcePort& port);
  void run_live(SourcePort& port);

  SourceSetup setup_;
  std::unique_ptr<CameraInput> input_;
  bool live_;
  Delivery delivery_;
  StreamRequest request_;
  std::unique_ptr<CameraReader> reader_;
  std::int64_t number_ = 0;
};

}  // namespace camlane::stages
