#pragma once

#include <deque>

#include "media/encode/encoder.hpp"
#include "media/files/segment_writer.hpp"
#include "media/pictures/host_picture.hpp"
#include "stages/recording/frame_keeper.hpp"
#include "stages/recording/track.hpp"

namespace camlane::stages {

/// Writes one camera's part of a recording, on a thread of its own, so that a slow disk delays no frame.
class CameraRecorder : public std::enable_shared_from_this<CameraRecorder> {
 public:
  CameraRecorder(std::shared_ptr<Recording> recording, std::string camera, Device& device);

  /// Makes `source` start, feed and finish the recorder.
  static std::unique_ptr<Source> wrap(std::unique_ptr<Source> source,
                                      std::shared_ptr<CameraRecorder> recorder);

  /// Whether the source gives packets, in which case its frames are not encoded again.
  void expect_packets(bool packets) { has_packets_ = packets; }
  void set_orientation(kernels::Orientation orientation) { orientation_ = orientation; }
  /// For a file that begins to play after the start of the run.
  void delay_packets(Nanos delay) { packet_delay_ = delay; }
  /// `time` counts from the start of the run.
  void add_packet(const Packet& packet, Nanos time);

  void start(Nanos epoch, bool live);
  void add_frame(const Frame& frame);
  void add_outage();
  void finish();

 private:
  /// A packet, a picture, or with neither an outage.
  struct Item {
    Packet packet;
    Frame picture = {};
    std::size_t bytes = 0;
    /// How many frames found no room just before it, if anything did.
    std::optional<std::int64_t> left_out = {};

    [[nodiscard]] bool is_frame() const { return picture || packet.data; }
  };

  void enqueue(Item item);
  /// Waits. Gives none once the recorder is finishing and all is written.
  std::optional<Item> dequeue();
  void serve();
  /// Reports a failure, followed by `then`, and returns whether there was none.
  bool attempt(const std::function<void()>& action, const char* then);
  void write(Item& item);
  void encode(const Item& item);
  void close_file();
  void begin_gap(GapReason reason);
  [[nodiscard]] std::string part() const;

  std::shared_ptr<Recording> recording_;
  std::string camera_;
  std::shared_ptr<Track> track_;
  FrameKeeper keeper_;
  bool live_ = true;
  std::atomic<bool> has_packets_ = false;
  std::atomic<bool> has_had_key_frame_ = false;
  std::atomic<double> fps_ = 0;
  /// Set before the first item that it applies to is queued.
  kernels::Orientation orientation_;
  Nanos packet_delay_ = 0;
  StopDeadline deadline_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  std::size_t queued_bytes_ = 0;
  std::optional<std::int64_t> left_out_;
  bool finishing_ = false;
  std::thread thread_;

  std::shared_ptr<SegmentWriter> writer_;
  std::unique_ptr<Encoder> encoder_;
  FrameFormat encoded_format_;
  HostConverter convert_;
  HostPicture converted_;
  /// Of a raw camera, before it was padded for the encoder.
  Size size_;
  Nanos latest_packet_time_ = std::numeric_limits<Nanos>::min();
};

}  // namespace camlane::stages
