#pragma once

#include "stages/sources/delivery.hpp"

namespace camlane::stages {

/// A camera behind GStreamer elements. A live one is retried for ever.
class StreamSource : public Source {
 public:
  StreamSource(const SourceSetup& setup, bool live);

  [[nodiscard]] bool is_live() const final { return live_; }
  SourceInfo probe() final;
  void prepare() final;
  void run(SourcePort& port) final;

 protected:
  /// Adds the camera's elements for one attempt, and returns the last. It may throw why it is not there.
  virtual GstElement* add_elements(const Pipe& pipe) = 0;
  /// Those elements in words, without passwords.
  [[nodiscard]] virtual std::string elements_text() const = 0;
  /// Says what an error means for this kind of camera, and what to do.
  virtual std::string explain(const PipeError& error);
  /// Whether the end of the stream is the camera's end, and not an outage.
  [[nodiscard]] virtual bool can_end() const { return false; }
  [[nodiscard]] virtual Nanos longest_retry_delay() const { return 3 * kSecond / 2; }
  [[nodiscard]] virtual Nanos stop_timeout() const { return kSecond / 2; }

  [[nodiscard]] const Params& params() const { return setup_.camera.params; }
  [[nodiscard]] const std::string& uri() const { return setup_.camera.uri; }

 private:
  void open(SilenceTimeouts silence);
  /// Returns whether the stream ended by itself.
  bool play(SourcePort& port);
  void run_live(SourcePort& port);

  SourceSetup setup_;
  bool live_;
  Delivery delivery_;
  DecodeRequest request_;
  std::unique_ptr<VideoReader> reader_;
  std::int64_t number_ = 0;
};

}  // namespace camlane::stages
