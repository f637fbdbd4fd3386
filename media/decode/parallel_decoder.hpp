#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "media/decode/decode_budget.hpp"
#include "media/decode/fallback_decoder.hpp"
#include "media/decode/groups.hpp"

namespace camlane::media {

/// Packets in the order of decoding. One thread at a time calls it, and nothing throws.
class PacketSource {
 public:
  virtual ~PacketSource() = default;

  /// None at the end.
  virtual std::optional<Packet> next() = 0;
  /// A guess. Infinite if there is no end in sight.
  [[nodiscard]] virtual double packets_left() const = 0;
};

/// Decodes one stream in as many sessions as pay, and gives its frames in order. Each session is a thread
/// with a decoder, which takes the next group of pictures when it is free. With one session nothing is cut.
/// Only one thread calls it.
class ParallelDecoder {
 public:
  ParallelDecoder(PacketSource& source, DecodeRequest request);
  /// The source must not be blocked.
  ~ParallelDecoder();
  ParallelDecoder(const ParallelDecoder&) = delete;
  ParallelDecoder& operator=(const ParallelDecoder&) = delete;

  /// None if there is none in time, and at the end.
  std::optional<Decoded> next(Nanos timeout);
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] int sessions_started() const { return static_cast<int>(threads_.size()); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Group {
    std::deque<Packet> packets;
    std::size_t packet_bytes = 0;
    /// No more packets will come.
    bool is_complete = false;
    bool is_taken = false;
    bool is_decoded = false;
    GroupFilter filter;
    std::deque<Decoded> frames;
    bool awaits_room = false;
    /// Its session waits here, for packets or for room.
    std::condition_variable changed;
  };

  /// What the consumer has seen since it last thought of adding a session.
  struct Window {
    Nanos start = now();
    Nanos waited = 0;
    Nanos read = 0;
    int frames = 0;
  };

  // On the sessions' threads.
  void run_session(int number);
  bool passes_trial(FallbackDecoder& decoder);
  std::shared_ptr<Group> take_group(int session);
  std::optional<Packet> next_packet(Group& group, const Decoder* decoder);
  void read_packet(Lock& lock);
  void add_frame(Group& group, Decoded frame);

  // With the mutex held.
  [[nodiscard]] std::shared_ptr<Group> free_group() const;
  [[nodiscard]] bool may_read_ahead() const;
  [[nodiscard]] bool has_room(const Group& group) const;
  void wake_an_idle_session();
  void wake_for_room();
  void add_session();
  void consider_another_session();

  PacketSource& source_;
  DecodeRequest request_;
  DecodeBudget::Share share_;
  StopDeadline deadline_;

  mutable std::mutex mutex_;
  std::condition_variable has_frames_;
  std::condition_variable has_work_;
  GroupCutter cutter_;
  /// The first gives the next frame, and the last takes the next packet.
  std::deque<std::shared_ptr<Group>> groups_;
  /// The newest, for an added session to try.
  std::optional<Packet> key_frame_;
  bool is_hardware_full_ = false;
  std::int64_t cuts_ = 0;
  bool is_reading_ = false;
  bool has_read_all_ = false;
  bool is_stopping_ = false;
  double packets_left_ = 0;
  std::size_t held_bytes_ = 0;
  /// Those that are working, and those of them that have yet to give a frame.
  int sessions_ = 0;
  int starting_sessions_ = 0;
  SessionLoad load_;
  Window window_;
  std::vector<std::thread> threads_;
};

}  // namespace camlane::media
