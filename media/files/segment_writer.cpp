#include "media/files/segment_writer.hpp"

#include "media/decode/decoder_choice.hpp"
#include "media/gst/feeder.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::media {
namespace {

Owned<GstElement> make_muxer(const fs::path& path) {
  const std::string extension = lower(path.extension().string());
  if (extension == ".ts") return make_element("mpegtsmux");
  if (extension == ".mkv") return make_element("matroskamux");
  // A plain MP4 cannot be read until it is finished.
  Owned<GstElement> muxer = make_element("mp4mux");
  set_if_present(muxer.get(), "fragment-duration", "500");
  set_if_present(muxer.get(), "trak-timescale", "90000");
  return muxer;
}

/// Ignores what a parser adds as it learns more.
bool is_same_stream(const GstCaps* a, const GstCaps* b) {
  const GstStructure* first = gst_caps_get_structure(a, 0);
  const GstStructure* second = gst_caps_get_structure(b, 0);
  for (const char* field : {"width", "height", "codec_data"}) {
    const GValue* one = gst_structure_get_value(first, field);
    const GValue* other = gst_structure_get_value(second, field);
    if (one != nullptr && other != nullptr && gst_value_compare(one, other) != GST_VALUE_EQUAL) return false;
  }
  return gst_structure_has_name(first, gst_structure_get_name(second)) == TRUE;
}

}  // namespace

SegmentWriter::SegmentWriter(Settings settings) : settings_(std::move(settings)) {
  syncer_ = start_thread([this] {
    while (!closing_.wait_for(kSecond)) sync_now();
  });
}

SegmentWriter::~SegmentWriter() {
  release();
  closing_.raise();
  syncer_.join();
  sync_now();
}

void SegmentWriter::write(const Packet& packet, const StopDeadline& deadline) {
  const bool shown_earlier = packet.time < latest_time_;
  latest_time_ = std::max(latest_time_, packet.time);
  reorders_ |= shown_earlier;
  const std::int64_t number = frames_++;

  if (!at_cut_.empty()) {
    // A file's times may also go back after a closed key frame, and only its packets say which ones lead.
    const bool is_own =
        packet.demuxed && at_cut_[0].info.access == RandomAccess::closed && !packet.info.may_lead;
    if (shown_earlier && !is_own) {
      at_cut_.push_back(packet.share());
      return;
    }
    // In an open group those frames need the old file's pictures and the key frame too, so both files get it.
    const std::vector<Packet> held = std::exchange(at_cut_, {});
    for (std::size_t i = 0; held.size() > 1 && i < held.size(); ++i) append(held[i], deadline);
    finish_file(deadline);
    next_number_ = number - 1;
    append(held[0], deadline);
  }
  if (feeder_ && packet.is_key()) {
    const bool same_stream = is_same_stream(caps_.get(), packet.caps.get());
    const bool due = is_due(packet.time, start_, settings_.segment_length);
    if (same_stream && due && reorders_) {
      at_cut_.push_back(packet.share());
      return;
    }
    if (due || !same_stream) finish_file(deadline);
  }
  next_number_ = number;
  append(packet, deadline);
}

void SegmentWriter::append(const Packet& packet, const StopDeadline& deadline) {
  if (!feeder_ && !packet.is_key()) {
    // Half a minute of video at the usual rate.
    constexpr int kLongestWait = 900;
    // Only once, since a caller that pauses after each throw would miss the key frame when it comes.
    if (frames_ == kLongestWait) require_a_key_frame();
    return;
  }
  has_had_key_frame_ = true;
  try {
    if (!feeder_) open(packet);
    if (const std::lock_guard lock(mutex_); !sync_failure_.empty())
      fail("{}", std::exchange(sync_failure_, ""));
    Owned<GstBuffer> buffer(gst_buffer_copy(packet.data.get()));
    const Nanos time = std::max<Nanos>(packet.time - start_, 0);
    // A parser takes a repeated time for none, and the muxer then drops the packet with no error.
    last_stamp_ = time == last_stamp_ ? time + 1 : time;
    GST_BUFFER_PTS(buffer.get()) = GST_BUFFER_DTS(buffer.get()) = *last_stamp_;
    feeder_->push(std::move(buffer), deadline);
  } catch (const std::exception& error) {
    release();
    fail("{}: {}", path_.string(), error.what());
  }
}

void SegmentWriter::open(const Packet& packet) {
  path_ = settings_.next_path(packet, next_number_);
  start_ = packet.time;
  last_stamp_.reset();
  caps_.reset(gst_caps_ref(packet.caps.get()));
  if (std::error_code error; !fs::is_other(path_, error)) {
    if (settings_.retention) settings_.retention->opened(path_);
    auto file = std::make_shared<File>(path_, File::Mode::replace);
    const std::lock_guard lock(mutex_);
    open_file_ = std::move(file);
    has_new_name_ = true;
  }
  Owned<GstElement> sink = make_element("filesink");
  set_if_present(sink.get(), "location", path_.string());
  set_if_present(sink.get(), "buffer-mode", "unbuffered");
  g_object_set(sink.get(), "sync", FALSE, "async", FALSE, nullptr);
  const std::string parser = parser_for(caps_.get());
  feeder_ = std::make_unique<Feeder>(caps_.get(),
                                     chain_of(parser.empty() ? make_element("identity") : parse_chain(parser),
                                              make_muxer(path_), std::move(sink)));
}

void SegmentWriter::close(const StopDeadline& deadline) {
  for (const Packet& packet : std::exchange(at_cut_, {})) append(packet, deadline);
  finish_file(deadline);
  require_a_key_frame();
}

void SegmentWriter::require_a_key_frame() const {
  if (frames_ > 0 && !has_had_key_frame_)
    fail("none of its {} frames is a key frame, so no file could start", frames_);
}

void SegmentWriter::finish_file(const StopDeadline& deadline) {
  try {
    if (feeder_) feeder_->finish(deadline);
  } catch (const std::exception& error) {
    release();
    fail("{}: {}", path_.string(), error.what());
  }
  release();
}

void SegmentWriter::release() {
  feeder_.reset();
  if (settings_.retention && !path_.empty()) settings_.retention->closed(path_);
  const std::lock_guard lock(mutex_);
  if (!open_file_) return;
  // Retries on a full disk must not leave a trail of empty files.
  if (std::error_code error; fs::file_size(path_, error) == 0) fs::remove(path_, error);
  closed_files_.push_back(std::exchange(open_file_, nullptr));
}

void SegmentWriter::sync_now() {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<File>> files = std::exchange(closed_files_, {});
  if (open_file_) files.push_back(open_file_);
  const bool has_new_name = std::exchange(has_new_name_, false);
  lock.unlock();
  try {
    // Making room comes first, but its failure must not keep the video from the disk.
    std::exception_ptr failure;
    try {
      if (settings_.retention) settings_.retention->enforce();
    } catch (...) {
      failure = std::current_exception();
    }
    for (const auto& file : files) {
      file->sync();
      if (has_new_name) sync_folder(file->path().parent_path());
    }
    if (settings_.also_sync && !files.empty()) settings_.also_sync();
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    if (closing_.raised()) log::warn("{}", error.what());
    lock.lock();
    sync_failure_ = error.what();
  }
}

}  // namespace camlane::media
