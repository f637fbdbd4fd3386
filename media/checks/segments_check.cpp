#include "media/checks/segments_check.hpp"

#include "media/bitstream/nal_units.hpp"
#include "media/checks/color_bars.hpp"
#include "media/encode/encoder.hpp"
#include "media/files/file_reader.hpp"
#include "media/files/segment_writer.hpp"
#include "media/pictures/host_picture.hpp"

namespace camlane::media {
namespace {

constexpr int kCheckedFrames = 100;
/// A little more than the key interval of 30 frames, so a segment has a key frame of each kind.
constexpr Nanos kCheckedSegment = 1170 * kMillisecond;
/// At this size, an encoder that guesses its colour gets both the matrix and the range wrong.
constexpr ImageFormat kCheckedImage = {
    PixelFormat::nv12, 240, 144, {kernels::Matrix::bt709, kernels::Range::full}};

/// As of a camera that jitters by up to 10 ms, and loses a frame after every 13.
Nanos time_of_checked_frame(int number) {
  const int lost = number / 13;
  return from_seconds((number + lost) / kDefaultFps) + number * 7 % 11 * kMillisecond;
}

/// The first frame of the segment after the one that starts with this.
int next_cut_after(int first) {
  int number = first + 1;
  while (number < kCheckedFrames &&
         !SegmentWriter::is_due(time_of_checked_frame(number), time_of_checked_frame(first), kCheckedSegment))
    ++number;
  return number;
}

struct CheckedSegment {
  fs::path path;
  int first_frame = 0;
  Nanos start = 0;
};

/// A viewer may join at any key frame, and a file may start at one after a failure. H.265 has no High.
void require_sequence_set(const Packet& key_frame, Codec codec) {
  constexpr std::uint32_t kHighProfile = 100;
  const VideoCodec stream = codec == Codec::h264 ? VideoCodec::h264 : VideoCodec::h265;
  const MappedBytes bytes(key_frame.data.get());
  for (const NalUnit& unit : read_access_unit(bytes.view(), stream).prefix) {
    if (!is_sequence_set(unit.type, stream)) continue;
    if (codec != Codec::h264) return;
    const std::uint32_t profile = NalReader(unit, stream).bits(8);
    if (profile != kHighProfile) fail("its profile is {}, not High ({})", profile, kHighProfile);
    return;
  }
  fail("the key frame at {:.3f} s has no parameter sets", to_seconds(key_frame.time));
}

/// The same memory, laid out with no padding.
ImageView with_packed_rows(ImageView nv12) {
  nv12.planes[0].pitch = nv12.width();
  nv12.planes[1] = {nv12.planes[0].row(nv12.height()), nv12.width()};
  return nv12;
}

std::vector<CheckedSegment> write_checked_segments(const Chain& chain, Codec codec, const fs::path& folder) {
  const auto segments = std::make_shared<std::vector<CheckedSegment>>();
  const auto next_path = [segments, stem = folder / chain.element](const Packet& first, std::int64_t frames) {
    segments->push_back({.path = fmt::format("{}-{}.mp4", stem.string(), segments->size()),
                         .first_frame = static_cast<int>(frames),
                         .start = first.time});
    return segments->back().path;
  };
  const auto writer = std::make_shared<SegmentWriter>(
      SegmentWriter::Settings{.next_path = next_path, .segment_length = kCheckedSegment});
  StopDeadline deadline;
  deadline.start();
  Encoder encoder(chain, {kCheckedImage}, kDefaultFps, [writer, deadline, codec](const Packet& packet) {
    if (packet.is_key()) require_sequence_set(packet, codec);
    writer->write(packet, deadline);
  });
  // Every frame is in this memory, so an encoder that reads it too late gets a later one.
  const auto memory = std::make_shared<HostPicture>();
  for (int number = 0; number < kCheckedFrames; ++number) {
    Frame frame = {.view = memory->reset(kCheckedImage), .format = {kCheckedImage}, .lease = memory};
    // A Jetson is lent packed rows, and given a copy of padded ones.
    if (number % 2 == 1) frame.view = with_packed_rows(frame.view);
    frame.info.time = time_of_checked_frame(number);
    paint_bars(frame.view, number);
    encoder.push(frame, kCheckedSegment, deadline);
  }
  encoder.finish(deadline);
  writer->close(deadline);
  encoder.require_every_frame();
  return *segments;
}

void require_frame(const Decoded& decoded, Nanos segment_start, int number) {
  // Several of an MP4's ticks.
  constexpr Nanos kTimeTolerance = kMillisecond / 10;
  const ImageView& picture = decoded.frame.view;
  if (picture.format.size() != kCheckedImage.size())
    fail("frame {} has the size {}, not {}", number, kernels::to_string(picture.format.size()),
         kernels::to_string(kCheckedImage.size()));
  if (picture.format.color != kCheckedImage.color)
    fail("frame {} has the wrong colour tags: {} in {} range, not bt709 in full range", number,
         kernels::name_of(picture.format.color.matrix), kernels::name_of(picture.format.color.range));
  require_bars(picture, number);
  const Nanos time = segment_start + decoded.time;
  if (std::abs(time - time_of_checked_frame(number)) > kTimeTolerance)
    fail("frame {} has the time {:.4f} s, not {:.4f} s", number, to_seconds(time),
         to_seconds(time_of_checked_frame(number)));
}

/// `end` is the frame after its last.
void require_segment(const CheckedSegment& segment, int end) {
  const Flag never;
  FileReader reader({{.path = segment.path}}, {.camera = "check", .decoder = Preference::software}, {});
  reader.open(never);
  int number = segment.first_frame;
  while (const std::optional<Decoded> decoded = reader.next(never))
    require_frame(*decoded, segment.start, number++);
  if (!reader.damage().empty()) fail("it is damaged: {}", reader.damage());
  if (number != end)
    fail("it has {} frames, not {}", number - segment.first_frame, end - segment.first_frame);
}

}  // namespace

std::string check_segments(const Chain& chain, Codec codec, const fs::path& scratch_folder) {
  const std::vector<CheckedSegment> segments = write_checked_segments(chain, codec, scratch_folder);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const CheckedSegment& segment = segments[index];
    const int end = index + 1 < segments.size() ? segments[index + 1].first_frame : kCheckedFrames;
    try {
      if (const int due = next_cut_after(segment.first_frame); end != due)
        fail("it is cut at frame {}, and the key frame was asked for at frame {}", end, due);
      require_segment(segment, end);
    } catch (const std::exception& error) {
      fail("segment {} of {}: {}", index + 1, segments.size(), error.what());
    }
  }
  return fmt::format("{} frames in {} segments came back with the right cuts, times, {}tags and colours",
                     kCheckedFrames, segments.size(), codec == Codec::h264 ? "profile, " : "");
}

}  // namespace camlane::media
