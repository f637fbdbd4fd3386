#pragma once

#include <deque>

#include "media/decode/decoder_choice.hpp"

namespace camlane::media {

/// Decodes with the best decoder for each packet's format. Where the hardware gives up, it goes on in
/// software from the last key frame, so that no frame is lost or comes twice. One thread calls it at a time.
class FallbackDecoder {
 public:
  /// `on_frame` is called as a `FrameListener` is, for hidden frames too.
  FallbackDecoder(DecodeRequest request, std::function<void(Decoded)> on_frame, StopDeadline deadline);

  /// Optional, before the first packet. Throws if the hardware has no room for this decoder, and does not
  /// hold that against the stream.
  void try_hardware_on(const Packet& key_frame);

  // Each throws if no decoder can go on.
  void decode(const Packet& packet);
  void drain();

  /// Null until the first packet.
  [[nodiscard]] const Decoder* current() const { return decoder_.get(); }

 private:
  struct Fed {
    PacketInfo info;
    Nanos time = 0;
    bool has_come_out = false;
  };

  [[nodiscard]] bool needs_restart_for(const PacketInfo& next) const;
  void make_decoder(const DecoderChoice& choice, const Packet& first);
  void start_decoder(const Packet& first);
  void remember(const Packet& packet);
  void feed(const Packet& packet);
  void require_frames(bool is_drained);
  /// Throws `error` again if there is no way back.
  void fall_back(const std::string& reason, const std::exception_ptr& error);
  void on_frame(Frame frame, std::int64_t index, bool is_damaged);

  DecodeRequest request_;
  std::function<void(Decoded)> on_frame_;
  StopDeadline deadline_;
  std::string id_;
  std::shared_ptr<const DecoderName> name_;
  std::optional<PacketInfo> last_;
  /// Since the decoder last started afresh.
  std::int64_t key_frames_fed_ = 0;
  std::int64_t frames_fed_ = 0;
  Nanos started_ = 0;

  /// Guards what a decoder's own thread uses too.
  std::mutex mutex_;
  std::deque<Fed> fed_;
  /// From the key frame of the newest picture on, if that is not too much.
  std::deque<Packet> kept_;
  std::size_t kept_bytes_ = 0;
  bool has_kept_all_ = true;
  std::int64_t replays_until_ = -1;
  bool has_given_a_frame_ = false;
  /// It started in mid-stream, and its first frames lack what they refer to, which is no damage.
  bool is_joining_ = false;

  std::unique_ptr<Decoder> decoder_;
};

}  // namespace camlane::media
