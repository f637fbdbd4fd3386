#pragma once

#include <condition_variable>
#include <mutex>

#include "api/session.hpp"
#include "media/pictures/jpeg_encoder.hpp"

namespace camlane::api {

/// A JPEG of one place in the pipeline, made only when someone asks. Those who ask together share one.
class Preview final : public Consumer {
 public:
  /// A `max_side` of 0 keeps the size.
  Preview(int node, int max_side, Device& device) : node_(node), max_side_(max_side), encoder_(device) {}

  /// Empty if no frame comes soon: an old picture must not pass for a live one.
  std::string jpeg();

  [[nodiscard]] std::vector<Tap> taps() const override;
  bool wants(const FrameInfo& info) override;
  void deliver(std::span<const Frame> frames) override;
  void feed_ended(bool failed) override;

 private:
  enum class Step { idle, asked, under_way, delivered, encoding };

  int node_;
  int max_side_;
  /// Used only in the `encoding` step.
  media::JpegEncoder encoder_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<Step> step_ = Step::idle;
  bool ended_ = false;
  Frame frame_;
  Nanos delivered_at_ = 0;
  std::string jpeg_;
  Nanos encoded_at_ = 0;
};

}  // namespace camlane::api
