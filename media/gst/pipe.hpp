#pragma once

#include "media/background_job.hpp"
#include "media/gst/library.hpp"
#include "media/gst/pipe_error.hpp"

namespace camlane::media {

/// A GStreamer pipeline whose state changes run on a thread of its own, since any of them can block for good.
/// Callbacks may therefore outlive their owner, and must hold what they use by shared pointer.
class Pipe {
 public:
  using EndListener = std::function<void(const std::optional<PipeError>&)>;

  /// Both listeners run on streaming threads. `on_over` is called at the end of the stream and at an error.
  explicit Pipe(EndListener on_over = {}, std::function<void(const PipeError&)> on_warning = {});
  /// Waits a while for the pipeline to stop, then leaves it to do so by itself.
  ~Pipe();
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  [[nodiscard]] GstElement* get() const;
  /// Adds the elements and links them in order. Returns the last.
  GstElement* append(const std::vector<Owned<GstElement>>& elements) const {
    return append_to(get(), elements);
  }
  static GstElement* append_to(GstElement* pipeline, const std::vector<Owned<GstElement>>& elements);

  void play(Nanos stop_timeout = kSecond);
  /// After `play`. It is raised once the pipeline has stopped, which may be after this is gone.
  [[nodiscard]] std::shared_ptr<const Flag> stopped() const { return job_ ? job_->ended() : nullptr; }

  [[nodiscard]] std::optional<PipeError> error() const;
  /// Raised at the end of the stream, and at an error.
  [[nodiscard]] const Flag& over() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::optional<BackgroundJob> job_;
};

/// A list of owners, which braces cannot make.
template <class... Elements>
std::vector<Owned<GstElement>> chain_of(Elements... elements) {
  std::vector<Owned<GstElement>> list;
  (list.push_back(std::move(elements)), ...);
  return list;
}

/// Hands each sample of an appsink to `handler`, on the streaming thread. False stops the stream.
Owned<GstElement> make_callback_sink(std::function<bool(Owned<GstSample>)> handler);

/// Makes a callback's failure the pipeline's error.
void post_error(GstElement* element, const std::string& message);

}  // namespace camlane::media
