#include "media/files/file_reader.hpp"
#include "stages/recording/recorder.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {
namespace {

struct VideoFileParams {
  std::optional<int> track;
};

class VideoFileSource final : public Source {
 public:
  VideoFileSource(const SourceSetup& setup, fs::path path)
      : setup_(setup),
        file_{.path = std::move(path),
              .track = setup.camera.params.get<VideoFileParams>().track,
              .fps = setup.mode().fps,
              .start = setup.context.start},
        // What has come through a pipe is gone.
        loops_(setup.pace().loop && !file_.is_standard_input() && fs::is_regular_file(file_.path)),
        delivery_(setup) {}

  [[nodiscard]] bool is_live() const override { return false; }

  SourceInfo probe(const Flag& stop) override {
    reader_.emplace(std::vector{file_}, delivery_.decode_request(),
                    FileReader::Options{.loops = loops_, .keeps_packets = setup_.recorder != nullptr});
    const Decoded* first = reader_->open(stop);
    if (first == nullptr) {
      if (!stop.raised())
        log::warn("--start {:g} is past the end of {}", to_seconds(file_.start), file_.name());
      reader_.reset();
      return {};
    }
    explain_what_is_ignored();
    if (reader_->info().others_start && first->time > from_seconds(1 / first->fps)) {
      log::info("camera \"{}\": its first frame is {:.2f} s into {}", setup_.camera.name,
                to_seconds(file_.start + first->time), file_.name());
    }
    stores_packets_ = setup_.recorder && reader_->info().can_be_stored;
    if (stores_packets_) {
      setup_.recorder->expect_packets(true);
      setup_.recorder->set_orientation(first->frame.format.orientation);
    } else if (setup_.recorder) {
      log::info("camera \"{}\": {} cannot be recorded as it is, so it is encoded anew", setup_.camera.name,
                file_.name());
    }
    SourceInfo info = delivery_.describe(*first);
    if (!loops_) info.duration = std::max<Nanos>(reader_->info().duration - file_.start, 0);
    return info;
  }

  void run(SourcePort& port) override {
    if (!reader_) return;
    try {
      while (play(port) && reader_->next_file()) reader_->open(port.stop());
    } catch (const StreamError& error) {
      port.report_damage(
          fmt::format("{} is damaged; reading stopped {}: {}", file_.name(), position(), error.what()));
    }
  }

  void release() noexcept override { reader_.reset(); }

 private:
  void explain_what_is_ignored() const {
    const FileInfo& info = reader_->info();
    const std::string& camera = setup_.camera.name;
    if (info.video_tracks > 1 && !file_.track) {
      log::warn(
          "camera \"{}\": {} has {} video tracks, and only the first is played; `track: 1` takes the second",
          camera, file_.name(), info.video_tracks);
    }
    if (file_.fps && !info.is_bare)
      log::info("camera \"{}\": {} keeps its own times, whatever `fps` says", camera, file_.name());
    if (setup_.pace().loop && !loops_)
      log::info("camera \"{}\": a pipe cannot loop, so it is played once", camera);
  }

  /// Returns whether it played to the end.
  bool play(SourcePort& port) {
    const Nanos offset = end_;
    const std::int64_t numbered = next_number_;
    while (std::optional<Decoded> frame = reader_->next(port.stop())) {
      if (delivery_.note_decoder(port, *frame))
        port.set_chain(fmt::format("libavformat {} ! {}", reader_->info().container, frame->decoder->chain));
      const FrameInfo info = {numbered + frame->number, offset + frame->time};
      next_number_ = info.number;
      end_ = info.time + from_seconds(1 / frame->fps);
      if (!reader_->damage().empty() && !has_reported_)
        report(port, fmt::format("{} is damaged {}: {}", file_.name(), position(), reader_->damage()));
      if (setup_.recorder) record_packets(offset);
      ++next_number_;
      if (!delivery_.push(port, std::move(*frame), info)) return false;
    }
    if (port.stop().raised()) return false;
    if (offset == 0) check_the_end(port);
    return true;
  }

  void record_packets(Nanos offset) {
    for (const Packet& packet : reader_->take_packets()) {
      if (stores_packets_) setup_.recorder->add_packet(packet, packet.time + offset);
    }
  }

  void check_the_end(SourcePort& port) {
    const FileFaults faults = reader_->faults();
    const Nanos stated = reader_->info().duration;
    if (faults.is_cut_short) {
      report(port,
             fmt::format("{} is truncated; reading stopped {}{}", file_.name(), position(),
                         stated > end_ + file_.start ? fmt::format(" of {:.2f} s", to_seconds(stated)) : ""));
    }
    if (!faults.damage.empty() && !has_reported_)
      report(port,
             fmt::format("{} is damaged; reading stopped {}: {}", file_.name(), position(), faults.damage));
  }

  void report(SourcePort& port, const std::string& what) {
    port.report_damage(what);
    has_reported_ = true;
  }

  [[nodiscard]] std::string position() const {
    return fmt::format("at frame {}, {:.2f} s", next_number_, to_seconds(end_ + file_.start));
  }

  SourceSetup setup_;
  FileSelection file_;
  bool loops_;
  Delivery delivery_;
  std::optional<FileReader> reader_;
  bool stores_packets_ = false;
  // Both go on over the loops.
  std::int64_t next_number_ = 0;
  Nanos end_ = 0;
  bool has_reported_ = false;
};

}  // namespace

ParamTable video_file_params() {
  return {param::number("track", &VideoFileParams::track, 0, 1000, "Which video track of a file, from 0.")};
}

std::unique_ptr<Source> make_video_file_source(const SourceSetup& setup, const fs::path& path) {
  return std::make_unique<VideoFileSource>(setup, path);
}

}  // namespace camlane::stages
