#include "media/files/segment_writer.hpp"

#include "media/gst/feeder.hpp"
#include "media/gst/video_format.hpp"
#include "pipeline/base/thread.hpp"
#include "pipeline/files/held_path.hpp"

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

/// The finest step of time that the file keeps. A faster stream than milliseconds can time gets finer ones.
Nanos choose_tick(GstElement* muxer, const Packet& first) {
  if (factory_of(muxer) != "matroskamux") return 1;
  constexpr double kFastestInMilliseconds = 500;
  const Nanos tick =
      first.stated_fps().value_or(0) > kFastestInMilliseconds ? kMillisecond / 100 : kMillisecond;
  set_if_present(muxer, "timecodescale", std::to_string(tick));
  return tick;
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

bool SegmentWriter::write(const Packet& packet, const StopDeadline& deadline) {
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
      note_written(1);
      return true;
    }
    // In an open group those frames need the old file's pictures and the key frame too, so both files get it.
    const std::vector<Packet> held = std::exchange(at_cut_, {});
    for (std::size_t i = 0; held.size() > 1 && i < held.size(); ++i) append(held[i], deadline);
    finish_file(deadline);
    if (held.size() > 1) earliest_start_ = held[0].time;
    next_number_ = number - 1;
    append(held[0], deadline);
  }
  if (feeder_ && packet.is_key()) {
    const bool same_stream = is_same_stream(caps_.get(), packet.caps.get());
    const bool due = is_due(packet.time, start_, settings_.segment_length);
    if (same_stream && due && reorders_) {
      at_cut_.push_back(packet.share());
      note_written(1);
      return true;
    }
    if (due || !same_stream) finish_file(deadline);
  }
  next_number_ = number;
  if (!feeder_ && shown_earlier) earliest_start_ = packet.time;
  if (!append(packet, deadline)) return false;
  note_written(1);
  return true;
}

bool SegmentWriter::append(const Packet& packet, const StopDeadline& deadline) {
  if (!feeder_ && !packet.is_key()) {
    // Half a minute of video at the usual rate.
    constexpr int kLongestWait = 900;
    // Only once, since a caller that pauses after each throw would miss the key frame when it comes.
    if (frames_ == kLongestWait) require_a_key_frame();
    return false;
  }
  has_had_key_frame_ = true;
  try {
    if (!feeder_) open(packet);
    Owned<GstBuffer> buffer(gst_buffer_copy(packet.data.get()));
    GST_BUFFER_PTS(buffer.get()) = GST_BUFFER_DTS(buffer.get()) = stamps_.next(packet.time - start_);
    // A replay takes frames that are within 2 ms across a cut for one.
    earliest_start_ = start_ + stamps_.last() + 2 * kMillisecond;
    feeder_->push(std::move(buffer), deadline);
  } catch (const std::exception& error) {
    release();
    // A fault that came before the file had a name is not the last file's.
    fail("{}{}", path_.empty() ? "" : path_.string() + ": ", error.what());
  }
  return true;
}

void SegmentWriter::open(const Packet& packet) {
  path_.clear();
  Packet first = packet.share();
  first.time = std::max(packet.time, earliest_start_);
  path_ = settings_.next_path(first, next_number_);
  start_ = first.time;
  caps_.reset(gst_caps_ref(packet.caps.get()));
  if (std::error_code error; !fs::is_other(path_, error)) {
    if (settings_.retention) settings_.retention->opened(path_);
    auto file = std::make_shared<File>(path_, File::Mode::replace);
    const std::lock_guard lock(mutex_);
    open_file_ = std::move(file);
    has_new_name_ = true;
    latest_written_ = start_;
  }
  Owned<GstElement> sink = make_element("filesink");
  set_if_present(sink.get(), "location", path_.string());
  set_if_present(sink.get(), "buffer-mode", "unbuffered");
  g_object_set(sink.get(), "sync", FALSE, "async", FALSE, nullptr);
  Owned<GstElement> muxer = make_muxer(path_);
  stamps_ = Stamps(choose_tick(muxer.get(), packet));
  const std::string parser = parser_for(caps_.get());
  feeder_ = std::make_unique<Feeder>(
      caps_.get(), chain_of(parser.empty() ? make_element("identity") : parse_chain(parser), std::move(muxer),
                            std::move(sink)));
}

void SegmentWriter::close(const StopDeadline& deadline) {
  const std::vector<Packet> held = std::exchange(at_cut_, {});
  for (const Packet& packet : held) append(packet, deadline);
  // They were counted as they came, but their times were not known.
  if (!held.empty()) note_written(0, true);
  finish_file(deadline);
  sync_now();
  require_a_key_frame();
}

void SegmentWriter::abandon() {
  at_cut_.clear();
  release();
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
  note_written(0);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<File> file = std::exchange(open_file_, nullptr);
  const bool is_reported = has_lost_its_file_.exchange(false);
  holds_data_ = false;
  untold_frames_ = 0;
  lock.unlock();
  // Retries on a full disk must not leave a trail of empty files.
  const bool is_kept = file && !file->remove_if_empty();
  const bool is_lost = is_kept && !file->is_in_place();
  // Only now, since another writer may then remove it for max_gb at once.
  if (settings_.retention && !path_.empty()) settings_.retention->closed(path_);
  if (!is_kept) return;
  if (is_lost) {
    if (!is_reported) settings_.on_loss(loss_of(file->path()));
    return;
  }
  lock.lock();
  closed_files_.push_back(file);
}

void SegmentWriter::note_written(std::int64_t frames, bool has_new_time) {
  const std::lock_guard lock(mutex_);
  if (!open_file_) return;
  untold_frames_ += frames;
  if (frames > 0 || has_new_time) latest_written_ = start_ + stamps_.last();
  if (holds_data_ ? untold_frames_ == 0 && !has_new_time : open_file_->is_empty()) return;
  holds_data_ = true;
  settings_.on_written(std::exchange(untold_frames_, 0), latest_written_);
}

void SegmentWriter::note_loss(const std::shared_ptr<File>& file, const std::string& what) {
  std::unique_lock lock(mutex_);
  if (file == open_file_ && has_lost_its_file_.exchange(true)) return;
  lock.unlock();
  settings_.on_loss(what);
}

void SegmentWriter::check_in_place(const std::shared_ptr<File>& file) {
  if (file->is_in_place()) return;
  std::unique_lock lock(mutex_);
  // One that has been closed meanwhile was checked then, and is now the user's to move.
  if (file != open_file_ || has_lost_its_file_.exchange(true)) return;
  lock.unlock();
  settings_.on_loss(loss_of(file->path()));
}

void SegmentWriter::sync_now() {
  const std::lock_guard turn(syncing_);
  // A slow camera's first frame may be all that its file holds for a while.
  note_written(0);
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<File>> files = std::exchange(closed_files_, {});
  const std::shared_ptr<File> open_file = open_file_;
  const bool has_new_name = std::exchange(has_new_name_, false);
  lock.unlock();
  if (open_file) {
    check_in_place(open_file);
    files.push_back(open_file);
  }
  // Making room comes first, but no failure keeps the rest from the disk.
  try {
    if (settings_.retention) settings_.retention->enforce();
  } catch (const std::exception& error) {
    settings_.on_loss(error.what());
  }
  for (const auto& file : files) {
    try {
      file->sync();
      if (has_new_name) sync_folder(file->path().parent_path());
    } catch (const std::exception& error) {
      note_loss(file, error.what());
    }
  }
  settings_.also_sync();
}

}  // namespace camlane::media
