#pragma once

#include <deque>
#include <mutex>

#include "api/session.hpp"
#include "media/pictures/jpeg_encoder.hpp"
#include "pipeline/base/queue.hpp"

namespace camlane::api {

/// A JPEG of one place in the pipeline, made only when someone asks. Those who ask together share one.
/// Any thread may call it.
class Preview final : public Consumer, public std::enable_shared_from_this<Preview> {
 public:
  using Jpeg = std::shared_ptr<const std::string>;
  /// Is given null if no frame comes soon: an old picture must not pass for a live one.
  using JpegListener = std::function<void(const Jpeg&)>;

  struct Latest {
    Jpeg jpeg;
    Nanos encoded_at = 0;
  };

  using ToEncode = Queue<std::shared_ptr<Preview>>;

  static constexpr Nanos kLongestWait = 3 * kSecond / 2;

  /// A `max_side` of 0 keeps the size. Once it has a frame it puts itself in `to_encode`, which must have
  /// room for all that are asked for, and whoever takes it out calls `encode`.
  Preview(int max_side, Device& device, ToEncode& to_encode)
      : max_side_(max_side), encoder_(device), to_encode_(to_encode) {}

  /// Never waits. The listener is called once, on any thread, and must not call the preview. After
  /// `kLongestWait`, call `give_up_on_late`.
  void ask(JpegListener listener);
  void give_up_on_late();
  /// For a viewer that keeps asking, and so holds no connection while it waits. Gives the latest picture if
  /// that is fresh, and has the next frame encoded.
  Latest poll();
  void encode();

  [[nodiscard]] FrameRequirements requirements() const override;
  bool wants(const FrameInfo& info) override;
  void deliver(std::span<const Frame> frames) override;
  void feed_ended(bool failed) override;

 private:
  enum class Phase { idle, asked, under_way, encoding };
  struct Waiting {
    Nanos since;
    JpegListener listener;
  };

  /// However many watch, this bounds how often a picture is encoded.
  [[nodiscard]] Nanos shared_for() const { return max_side_ > 0 ? kSecond / 15 : kSecond / 10; }
  /// Answers those that asked by that moment. The mutex is held.
  void answer(const Jpeg& jpeg, Nanos asked_by);

  int max_side_;
  /// Used only in the `encoding` phase.
  media::JpegEncoder encoder_;
  ToEncode& to_encode_;
  std::mutex mutex_;
  std::atomic<Phase> phase_ = Phase::idle;
  /// Only the lane's thread uses it.
  Nanos wanted_at_ = 0;
  bool ended_ = false;
  bool is_polled_ = false;
  std::deque<Waiting> waiting_;
  Frame frame_;
  Jpeg jpeg_;
  Nanos encoded_at_ = 0;
};

}  // namespace camlane::api
