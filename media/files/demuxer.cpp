#include "media/files/demuxer.hpp"

#include "media/coded_format.hpp"
#include "media/files/measured_rate.hpp"
#include "media/files/timeline.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace camlane::media {
namespace {

#if LIBAVFORMAT_VERSION_MAJOR >= 59
int count_entries(AVStream* stream) { return avformat_index_get_entries_count(stream); }
AVIndexEntry entry_of(AVStream* stream, int place) { return *avformat_index_get_entry(stream, place); }
using ProbedFormat = const AVInputFormat;
#else
int count_entries(AVStream* stream) { return stream->nb_index_entries; }
AVIndexEntry entry_of(AVStream* stream, int place) { return stream->index_entries[place]; }
using ProbedFormat = AVInputFormat;
#endif

bool is_video_track(const AVStream& stream) {
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

bool is_mp4(const AVInputFormat& format) { return std::string_view(format.name).starts_with("mov,"); }

/// The demuxers of such streams are the ones that can be told a rate.
bool is_bare_stream(const AVInputFormat& format) {
  const AVClass* options = format.priv_class;
  return options != nullptr &&
         av_opt_find(&options, "framerate", nullptr, 0, AV_OPT_SEARCH_FAKE_OBJ) != nullptr;
}

bool is_plausible_rate(AVRational rate) {
  return rate.num > 0 && rate.den > 0 && av_q2d(rate) <= kHighestStatedFps;
}

}  // namespace

Demuxer::Demuxer(const FileSelection& file, const Flag& stop)
    : file_(file), input_(std::make_unique<FileInput>(file, stop)) {
  capture_libav_log();
  if (input_->is_regular() && input_->size() == 0) refuse("{} is empty", file_.name());
  if (input_->is_regular() && is_text_file(input_->path()))
    refuse("{} is a text file, not a video", file_.name());
  open(stop);
  // It fails for a track that it cannot describe, which need not be ours. The decoder has the last word.
  if (const int result = avformat_find_stream_info(context_.get(), nullptr); result < 0)
    log::debug("{}: {}", file_.name(), av_error_text(result));
  // For a program stream's length it has read on from anywhere, and may have taken any bytes for a packet.
  if (input_->is_regular() && is_format("mpeg")) watch_.take_torn_end();
  choose_track();
  describe();
  // AVI and program streams leave out many times of showing, which in these codecs follow from the next
  // frames'.
  const AVCodecID codec = track_->codecpar->codec_id;
  const bool is_early_mpeg =
      codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO || codec == AV_CODEC_ID_MPEG4;
  if (is_early_mpeg && !info_.is_bare) context_->flags |= AVFMT_FLAG_GENPTS;
  if (has_doubtful_rate()) measure_rate();
}

void Demuxer::open(const Flag& stop) {
  // The extension is a hint. The rest of the name must not be read as a URL or a pattern.
  const std::string hint = "file" + file_.path.extension().string();
  ProbedFormat* format = nullptr;
  const int score = av_probe_input_buffer2(input_->context(), &format, hint.c_str(), nullptr, 0, 0);
  if (score < 0) refuse_to_open(nullptr, 0, score);
  if (contains({"hls", "dash", "concat", "sdp", "imf", "avisynth", "vapoursynth", "tty"}, format->name))
    refuse("{} is a playlist or a text, not a video; give the video file itself", file_.name());
  int result = try_to_open(format, 0);
  if (result < 0 && is_mp4(*format) && input_->is_regular()) {
    // A fragmented MP4 that is cut inside a fragment's header opens only when it is read as a stream.
    input_ = std::make_unique<FileInput>(file_, stop);
    result = try_to_open(format, AVFMT_FLAG_IGNIDX);
    faults_.is_cut_short = true;
  }
  if (result < 0) refuse_to_open(format, score, result);
}

int Demuxer::try_to_open(const AVInputFormat* format, int flags) {
  AvOwned<AVFormatContext> context = av_own(avformat_alloc_context());
  context->pb = input_->context();
  context->opaque = &watch_;
  context->flags |= AVFMT_FLAG_CUSTOM_IO | flags;
  // A demuxer opens what a file refers to either through the one or under the other.
  context->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  check_av(av_opt_set(context.get(), "protocol_whitelist", "none", 0), "limit what it opens");
  AVDictionary* options = nullptr;
  if (is_bare_stream(*format))
    check_av(av_dict_set(&options, "framerate", fmt::format("{}", kDefaultFps).c_str(), 0), "set a rate");
  AVFormatContext* opened = context.release();
  const int result = avformat_open_input(&opened, "", const_cast<ProbedFormat*>(format), &options);
  av_dict_free(&options);
  context_.reset(opened);
  return result;
}

void Demuxer::refuse_to_open(const AVInputFormat* format, int score, int error) const {
  const std::string name = file_.name();
  if (!input_->error().empty()) refuse("cannot read {}: {}", name, input_->error());
  if (input_->size() == 0) refuse("{} is empty", name);
  if (format == nullptr || score <= AVPROBE_SCORE_RETRY)
    refuse("{} is not a video in any format that FFmpeg knows", name);
  if (!is_mp4(*format)) refuse("{} has no frame that can be decoded: {}", name, av_error_text(error));
  refuse(
      "{} is an incomplete MP4: it has no index (moov box), as when its writer crashed or the file was "
      "truncated",
      name);
}

bool Demuxer::is_format(std::string_view name) const { return context_->iformat->name == name; }

void Demuxer::choose_track() {
  std::vector<AVStream*> tracks;
  std::vector<std::string> others;
  known_streams_ = context_->nb_streams;
  for (AVStream* stream : std::span(context_->streams, context_->nb_streams)) {
    const char* kind = av_get_media_type_string(stream->codecpar->codec_type);
    if (is_video_track(*stream)) {
      tracks.push_back(stream);
    } else if (kind != nullptr) {
      others.push_back(fmt::format("{} ({})",
                                   stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO ? "a cover" : kind,
                                   avcodec_get_name(stream->codecpar->codec_id)));
    }
  }
  if (tracks.empty() && others.empty() && is_mp4(*context_->iformat))
    refuse_to_open(context_->iformat, AVPROBE_SCORE_MAX, AVERROR_INVALIDDATA);
  if (tracks.empty())
    refuse("{} has no video track{}", file_.name(), others.empty() ? "" : ", only " + join(others));
  const int wanted = file_.track.value_or(0);
  if (wanted >= std::ssize(tracks)) {
    refuse("track: {} does not exist; {} has {} video track{}, numbered from 0", wanted, file_.name(),
           tracks.size(), tracks.size() > 1 ? "s" : "");
  }
  track_ = tracks[wanted];
  info_.video_tracks = static_cast<int>(tracks.size());
  for (AVStream* other : tracks) {
    other->discard = other == track_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    if (other != track_) note_start_of(*other);
  }
  // Such a file would have to be read backwards.
  if (!input_->is_regular() && is_mp4(*context_->iformat) && count_entries(track_) > 0 &&
      track_->codecpar->format < 0 && entry_of(track_, 0).pos < input_->position()) {
    refuse(
        "{} is an MP4 with its index at the end, which cannot be streamed; give its path, or remux it with "
        "-movflags faststart",
        file_.name());
  }
}

void Demuxer::note_start_of(const AVStream& other) {
  if (other.start_time == AV_NOPTS_VALUE || track_->start_time == AV_NOPTS_VALUE) return;
  const Nanos start = to_nanos(other.start_time, other.time_base);
  // The programs of a transport stream may each have a clock of their own.
  if (has_clock_jumps() && to_nanos(track_->start_time, track_->time_base) - start > Timeline::kLongestGap)
    return;
  info_.others_start = std::min(info_.others_start.value_or(start), start);
}

void Demuxer::describe() {
  info_.container = split(context_->iformat->name, ',')[0];
  info_.is_bare = is_bare_stream(*context_->iformat);
  // A bare stream's average is only the rate that it was opened with.
  const AVRational guessed = av_guess_frame_rate(context_.get(), track_, nullptr);
  if (is_plausible_rate(guessed)) info_.fps = av_q2d(guessed);
  // AVI's average counts the empty frames that pad its times.
  if (!info_.is_bare && !is_format("avi") && is_plausible_rate(track_->avg_frame_rate))
    info_.fps = av_q2d(track_->avg_frame_rate);
  if (info_.is_bare) {
    info_.fps = file_.fps.value_or(info_.fps);
  } else if (track_->duration > 0) {
    info_.duration = to_nanos(track_->duration, track_->time_base);
    if (info_.others_start)
      info_.duration +=
          std::max<Nanos>(to_nanos(track_->start_time, track_->time_base) - *info_.others_start, 0);
  } else if (context_->duration > 0) {
    info_.duration = to_nanos(context_->duration, {1, AV_TIME_BASE});
  }
}

bool Demuxer::has_doubtful_rate() const {
  // Their times come from their rate, or their rate from all their times.
  if (info_.is_bare || is_format("avi") || is_mp4(*context_->iformat)) return false;
  // Some muxers state their clock's rate, such as Matroska's and FLV's 1000.
  constexpr double kHighestUsualFps = 240;
  return info_.fps > kHighestUsualFps;
}

void Demuxer::measure_rate() {
  constexpr std::size_t kPacketsToMeasure = 32;
  std::vector<Nanos> times;
  while (peeked_.size() < kPacketsToMeasure) {
    AvOwned<AVPacket> packet = read_from_file();
    if (!packet) break;
    if (packet->pts != AV_NOPTS_VALUE) times.push_back(to_nanos(packet->pts, track_->time_base));
    peeked_.push_back(std::move(packet));
  }
  // Times in whole milliseconds are too coarse to correct a high rate by a little.
  const std::optional<double> measured = measured_rate(times);
  if (measured && *measured < info_.fps / 2) info_.fps = *measured;
}

AvOwned<AVPacket> Demuxer::read() {
  if (peeked_.empty()) return read_from_file();
  AvOwned<AVPacket> packet = std::move(peeked_.front());
  peeked_.pop_front();
  return packet;
}

AvOwned<AVPacket> Demuxer::read_from_file() {
  // GStreamer's plugin takes the log when it is loaded, which may be at any time.
  capture_libav_log();
  // A transport stream marks a packet as corrupt also where two were joined, and stumbles over zeros at its
  // end.
  const bool cries_wolf = is_format("mpegts");
  for (AvOwned<AVPacket> packet = av_own(av_packet_alloc());; av_packet_unref(packet.get())) {
    const int result = av_read_frame(context_.get(), packet.get());
    if (result == AVERROR_EXIT) return nullptr;
    if (result == AVERROR_EOF) {
      // FFmpeg takes a part of a Y4M frame for the end.
      if (is_format("yuv4mpegpipe") && packet_end_ && faults_.damage.empty())
        faults_.is_cut_short |= input_->size() > *packet_end_;
      break;
    }
    const bool is_at_the_end = avio_feof(input_->context()) != 0;
    if (result < 0) {
      if (result != AVERROR(EAGAIN) && !cries_wolf && !is_at_the_end && faults_.damage.empty())
        faults_.damage = fmt::format("it has corrupt data before byte {}", avio_tell(input_->context()));
      faults_.is_cut_short |= is_at_the_end && is_mp4(*context_->iformat);
      // Many demuxers find their footing again. One that does not move has not.
      const std::int64_t position = avio_tell(input_->context());
      if (position <= std::exchange(failed_at_, position)) break;
      continue;
    }
    const bool is_torn = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && is_at_the_end && !cries_wolf;
    faults_.is_cut_short |= is_torn;
    for (; known_streams_ < context_->nb_streams; ++known_streams_) {
      if (is_video_track(*context_->streams[known_streams_]))
        log::warn("{}: another video track begins in mid-file, and is not played", file_.name());
    }
    if (packet->stream_index != track_->index || is_torn) continue;
    if (cries_wolf) look_for_loss(*packet);
    packet_end_ = packet->pos + packet->size;
    ++next_entry_;
    if (!first_) first_ = {packet->dts, packet->pos, packet->size};
    return packet;
  }
  note(losses_.finish());
  return nullptr;
}

void Demuxer::look_for_loss(const AVPacket& packet) {
  // A skip is heard once the transport packet that shows it has been read, which may be this frame's first.
  constexpr int kLongestTransportPacket = 204;
  const bool counter_skips = watch_.take_counter_skip(track_->id, packet.pos + kLongestTransportPacket);
  const std::int64_t period = std::llround(1 / (info_.fps * av_q2d(track_->time_base)));
  note(losses_.add(packet, counter_skips, period));
}

void Demuxer::note(LossWatch::Finding finding) {
  if (finding == LossWatch::Finding::nothing) return;
  const std::string what = fmt::format("frames are missing before byte {}", avio_tell(input_->context()));
  if (finding == LossWatch::Finding::loss) {
    if (faults_.damage.empty()) faults_.damage = what;
  } else if (!std::exchange(has_warned_of_a_gap_, true)) {
    log::warn("{}: {}, unless two files were joined there", file_.name(), what);
  }
}

bool Demuxer::has_index_past_the_end() const {
  for (AVStream* stream : std::span(context_->streams, context_->nb_streams)) {
    const int entries = count_entries(stream);
    if (entries == 0 || stream->codecpar->codec_type == AVMEDIA_TYPE_DATA) continue;
    const AVIndexEntry last = entry_of(stream, entries - 1);
    if (last.pos + last.size > input_->size() && (input_->is_regular() || stream == track_)) return true;
  }
  return false;
}

FileFaults Demuxer::find_faults() {
  // FFmpeg stops at an MP4's last frame, whatever follows.
  if (!input_->is_regular() && is_mp4(*context_->iformat)) input_->read_to_the_end();
  faults_.is_cut_short |= watch_.take_torn_end() && !is_format("mpegts");
  FileFaults faults = faults_;
  if (!input_->error().empty()) return {.damage = "it cannot be read: " + input_->error()};
  if (is_mp4(*context_->iformat)) faults.is_cut_short |= has_index_past_the_end();
  faults.is_cut_short |=
      input_->is_regular() ? is_cut_short(input_->path()) : is_cut_short(input_->summary());
  if (faults.damage.empty()) {
    faults.damage =
        input_->is_regular() ? find_broken_framing(input_->path()) : find_broken_framing(input_->summary());
  }
  // FFmpeg searches on past a hole.
  const int unread = is_format("avi") && !faults.is_cut_short ? count_entries(track_) - next_entry_ : 0;
  if (faults.damage.empty() && unread > 0)
    faults.damage = fmt::format("{} frames that its index lists are missing", unread);
  return faults;
}

std::optional<std::int64_t> Demuxer::skip_towards(std::int64_t dts) {
  // The other containers' indexes list only key frames, so the frames between could not be counted.
  if (!input_->is_regular() || !(is_mp4(*context_->iformat) || is_format("avi"))) return 0;
  // The group that has the start may lead from the one before, which may need one more to be decoded.
  constexpr int kGroupsEarlier = 2;
  int target = av_index_search_timestamp(track_, dts, AVSEEK_FLAG_BACKWARD);
  for (int step = 0; step < kGroupsEarlier && target > 0; ++step)
    target = av_index_search_timestamp(track_, entry_of(track_, target).timestamp - 1, AVSEEK_FLAG_BACKWARD);
  const int from = next_entry_;
  if (target <= from) return 0;
  if (av_seek_frame(context_.get(), track_->index, entry_of(track_, target).timestamp, AVSEEK_FLAG_BACKWARD) <
      0)
    return {};
  AvOwned<AVPacket> landed = read();
  // A seek goes by the time of showing, so it may land a key frame earlier.
  while (landed && target >= from && entry_of(track_, target).timestamp != landed->dts) --target;
  if (!landed || target < from || entry_of(track_, target).size != landed->size) return {};
  peeked_.push_back(std::move(landed));
  next_entry_ = target + 1;
  std::int64_t frames = 0;
  for (int place = from; place < target; ++place)
    frames += (entry_of(track_, place).flags & AVINDEX_DISCARD_FRAME) == 0 ? 1 : 0;
  return frames;
}

bool Demuxer::rewind() {
  // A stream's parser and clock would carry the end over to the start.
  if (!first_ || !input_->is_regular() || info_.is_bare || has_clock_jumps()) return false;
  const std::int64_t start = first_->dts != AV_NOPTS_VALUE ? first_->dts : track_->start_time;
  if (av_seek_frame(context_.get(), track_->index, start, AVSEEK_FLAG_BACKWARD) < 0) return false;
  next_entry_ = 0;
  failed_at_ = -1;
  peeked_.clear();
  AvOwned<AVPacket> landed = read();
  if (!landed || first_ != Landmark{landed->dts, landed->pos, landed->size}) return false;
  peeked_.push_back(std::move(landed));
  return true;
}

}  // namespace camlane::media
