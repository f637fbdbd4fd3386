#include "media/decode/fallback_decoder.hpp"

namespace camlane::media {

FallbackDecoder::FallbackDecoder(DecodeRequest request, std::function<void(Decoded)> on_frame,
                                 StopDeadline deadline)
    : request_(std::move(request)), on_frame_(std::move(on_frame)), deadline_(std::move(deadline)) {}

bool FallbackDecoder::needs_restart_for(const PacketInfo& next) const {
  if (!last_) return false;
  if (!decoder_->takes(*next.format)) return true;
  if (next.file != last_->file && next.access != RandomAccess::closed && !next.needs_earlier_file)
    return true;
  // Hardware decoders start afresh at a new size, and would lose the frames that they hold.
  return name_->is_hardware && next.access != RandomAccess::none && next.format->size != last_->format->size;
}

void FallbackDecoder::decode(const Packet& packet) {
  if (needs_restart_for(packet.info)) drain();
  const bool has_failed_elsewhere = !last_ && request_.failed->contains(id_);
  if (!decoder_ || !decoder_->takes(*packet.info.format) || has_failed_elsewhere) start_decoder(packet);
  remember(packet);
  try {
    feed(packet);
    require_frames(false);
  } catch (const std::exception& error) {
    fall_back(error.what(), std::current_exception());
  }
}

void FallbackDecoder::drain() {
  if (!last_) return;
  try {
    decoder_->drain();
    require_frames(true);
  } catch (const std::exception& error) {
    fall_back(error.what(), std::current_exception());
    decoder_->drain();
  }
  last_.reset();
  const std::lock_guard lock(mutex_);
  fed_.clear();
  kept_.clear();
  kept_bytes_ = 0;
  has_kept_all_ = true;
  replays_until_ = -1;
}

void FallbackDecoder::try_hardware_on(const Packet& key_frame) {
  const DecoderChoice choice = choose_decoder(key_frame, request_);
  if (!choice.name.is_hardware) return;
  make_decoder(choice, key_frame);
  // Its frame is dropped, since the packet is not remembered.
  decoder_->decode(key_frame);
  decoder_->drain();
}

void FallbackDecoder::make_decoder(const DecoderChoice& choice, const Packet& first) {
  id_ = choice.id;
  name_ = std::make_shared<const DecoderName>(choice.name);
  if (name_->is_hardware && first.info.format->starts_in_refresh) fail("it starts inside an intra refresh");
  decoder_ = choice.make(std::bind_front(&FallbackDecoder::on_frame, this), deadline_);
}

void FallbackDecoder::start_decoder(const Packet& first) {
  last_.reset();
  decoder_.reset();
  while (!decoder_) {
    const DecoderChoice choice = choose_decoder(first, request_);
    try {
      make_decoder(choice, first);
    } catch (const std::exception& error) {
      if (!choice.name.is_hardware) throw;
      give_up_on(choice.id, error.what(), request_);
    }
  }
}

void FallbackDecoder::remember(const Packet& packet) {
  constexpr std::size_t kMostKeptBytes = 64'000'000;
  // More than any decoder holds back.
  constexpr std::size_t kMostPending = 128;
  const std::lock_guard lock(mutex_);
  fed_.push_back({packet.info, packet.time});
  if (name_->is_hardware && request_.decoder == Preference::automatic) {
    kept_.push_back(packet.copy());
    kept_bytes_ += packet.bytes();
  }
  if (kept_bytes_ > kMostKeptBytes) {
    kept_.clear();
    kept_bytes_ = 0;
    has_kept_all_ = false;
  }
  while (fed_.size() > kept_.size() + kMostPending) fed_.pop_front();
}

void FallbackDecoder::feed(const Packet& packet) {
  if (!last_) {
    key_frames_fed_ = frames_fed_ = 0;
    started_ = now();
    const std::lock_guard lock(mutex_);
    has_given_a_frame_ = false;
    is_joining_ = packet.info.access != RandomAccess::closed;
  }
  last_ = packet.info;
  if (packet.info.access != RandomAccess::none) ++key_frames_fed_;
  if (packet.info.needs_earlier_group && key_frames_fed_ <= 1) return;
  if (packet.info.shows == Shows::frame) ++frames_fed_;
  decoder_->decode(packet);
}

/// Some hardware decoders swallow a stream that they cannot decode.
void FallbackDecoder::require_frames(bool is_drained) {
  constexpr int kMostHeldFrames = 100;
  constexpr int kMostHeldGroups = 3;
  const std::lock_guard lock(mutex_);
  if (!name_->is_hardware || has_given_a_frame_ || frames_fed_ == 0) return;
  const bool is_overdue = key_frames_fed_ > kMostHeldGroups && now() - started_ > 6 * kSecond;
  if (is_drained || is_overdue || frames_fed_ > kMostHeldFrames) fail("it gives no frame");
}

void FallbackDecoder::fall_back(const std::string& reason, const std::exception_ptr& error) {
  last_.reset();
  decoder_.reset();
  // Its threads have let go, so the mutex is not needed until the next decoder is fed.
  const std::deque<Packet> packets = std::exchange(kept_, {});
  kept_bytes_ = 0;
  if (!name_->is_hardware || deadline_.has_started()) std::rethrow_exception(error);
  give_up_on(id_, reason, request_);
  if (!std::exchange(has_kept_all_, true) || packets.empty()) fail("{} gave up: {}", id_, reason);
  replays_until_ = packets.back().info.index;
  start_decoder(packets.front());
  for (const Packet& packet : packets) feed(packet);
}

void FallbackDecoder::on_frame(Frame frame, std::int64_t index, bool is_damaged) {
  std::unique_lock lock(mutex_);
  if (fed_.empty()) return;
  const auto found =
      std::find_if(fed_.rbegin(), fed_.rend(), [&](const Fed& fed) { return fed.info.index == index; });
  // A few codecs give frames that no packet stands for.
  Fed stray = {
      {.index = fed_.back().info.index, .file = fed_.back().info.file, .format = fed_.back().info.format},
      fed_.back().time};
  Fed& fed = found != fed_.rend() ? *found : stray;
  Decoded decoded;
  decoded.packet = fed.info;
  decoded.decoder = name_;
  decoded.time = fed.time;
  // Hardware that has given nothing may yet be given up. If it is not, its missing frames are counted.
  const bool is_unproven = name_->is_hardware && !has_given_a_frame_ && !frame;
  decoded.is_damaged = is_damaged && !is_joining_ && !is_unproven;
  if (frame) {
    has_given_a_frame_ = true;
    is_joining_ &= fed.info.may_lead || fed.info.shows == Shows::hidden_frame;
    if (std::exchange(fed.has_come_out, true) && index <= replays_until_) return;
    frame.format = fed.info.format->applied_to(frame.view.format);
    frame.view.format = frame.format.image;
    decoded.frame = std::move(frame);
    // All that was stored before a key frame is shown before it.
    const bool is_kept_key_frame =
        fed.info.access != RandomAccess::none && !kept_.empty() && kept_.front().info.index <= index;
    while (is_kept_key_frame && !kept_.empty() && kept_.front().info.index < index) {
      kept_bytes_ -= kept_.front().bytes();
      kept_.pop_front();
    }
    has_kept_all_ |= is_kept_key_frame;
  }
  lock.unlock();
  if (decoded.frame || decoded.is_damaged) on_frame_(std::move(decoded));
}

}  // namespace camlane::media
