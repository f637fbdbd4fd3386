#include "media/files/container_check.hpp"
#include "media/files/video_file.hpp"
#include "stages/recording/recorder.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {
namespace {

class VideoFileSource final : public Source {
 public:
  VideoFileSource(const SourceSetup& setup, fs::path path)
      : setup_(setup), path_(std::move(path)), delivery_(setup) {}

  [[nodiscard]] bool is_live() const override { return false; }

  SourceInfo probe() override {
    DecodeRequest request = delivery_.decode_request();
    request.start = setup_.context.start;
    reader_ = open_video_file(setup_.camera.name, path_, request);
    if (!reader_) {
      log::warn("--start {:g} is past the end of {}", to_seconds(request.start), path_.string());
      return {};
    }
    const Decoded* first = reader_->peek(Flag());
    SourceInfo info = delivery_.describe(*first, reader_->stream_info().decoder);
    if (!setup_.pace().loop) info.duration = std::max<Nanos>(reader_->duration() - request.start, 0);
    return info;
  }

  void run(SourcePort& port) override {
    if (!reader_) return;
    port.set_chain("filesrc ! parsebin ! " + reader_->stream_info().chain);
    if (setup_.recorder && reader_->stream_info().decoder != "none") reopen_for_recording();
    try {
      while (play(port) && setup_.pace().loop) reader_->rewind();
    } catch (const StreamError& error) {
      port.report_damage(
          fmt::format("{} is damaged; reading stopped {}: {}", path_.string(), position(), error.what()));
    }
    reader_.reset();
  }

 private:
  /// The probe's packets came before there was a recording.
  void reopen_for_recording() {
    DecodeRequest request = reader_->request();
    request.on_packet = [recorder = setup_.recorder, offset = offset_,
                         origin = reader_->stream_info().origin.value_or(0)](const Packet& packet) {
      recorder->add_packet(packet, packet.time - origin + *offset);
    };
    setup_.recorder->expect_packets(true);
    setup_.recorder->set_orientation(reader_->peek(Flag())->format.orientation);
    reader_.reset();
    reader_ = open_video_file(setup_.camera.name, path_, request);
  }

  /// Returns whether it played to the end.
  bool play(SourcePort& port) {
    const std::int64_t number_before = number_;
    Nanos origin = 0;
    for (bool first = true; std::optional<Decoded> frame = reader_->next(port.stop()); first = false) {
      const StreamInfo stream_info = reader_->stream_info();
      if (first) {
        origin = stream_info.origin.value_or(0) + reader_->request().start;
        number_ += reader_->request().start > 0 ? stream_info.skipped : 0;
      }
      port.set_decoder(stream_info.decoder);
      const Nanos time = std::max<Nanos>(frame->time - origin, 0) + *offset_;
      end_ = time + from_seconds(1 / frame->fps);
      if (!stream_info.damage.empty())
        report_once(port,
                    fmt::format("{} is damaged {}: {}", path_.string(), position(), stream_info.damage));
      if (!delivery_.push(port, std::move(*frame), {number_++, time})) return false;
    }
    if (port.stop().raised()) return false;
    check_the_end(port);
    *offset_ = end_;
    return number_ > number_before;
  }

  void check_the_end(SourcePort& port) {
    const StreamInfo stream_info = reader_->stream_info();
    const Nanos played = end_ - *offset_ + reader_->request().start;
    const Nanos stated = reader_->duration();
    // Sound may well outlast the pictures, and a bare stream's length is only a guess.
    const bool short_of_stated =
        stream_info.other_streams.empty() &&
        contains({".mp4", ".mov", ".mkv", ".webm"}, lower(path_.extension().string())) &&
        stated - stream_info.stamp_offset - stream_info.origin.value_or(0) - played >
            std::max(2 * kSecond, stated / 4);
    if (short_of_stated ||
        (fs::is_regular_file(path_) && check_container(path_) == ContainerState::cut_short)) {
      damage_reported_ = false;
      report_once(port, fmt::format("{} is truncated; reading stopped {}{}", path_.string(), position(),
                                    stated > played ? fmt::format(" of {:.2f} s", to_seconds(stated)) : ""));
    }
    const std::string damage =
        !stream_info.damage.empty() || *offset_ > 0 ? stream_info.damage : find_broken_framing(path_);
    if (!damage.empty())
      report_once(port,
                  fmt::format("{} is damaged; reading stopped {}: {}", path_.string(), position(), damage));
  }

  void report_once(SourcePort& port, const std::string& what) {
    const bool is_first_pass = *offset_ == 0;
    if (!damage_reported_ && is_first_pass) port.report_damage(what);
    damage_reported_ = true;
  }

  [[nodiscard]] std::string position() const {
    return fmt::format("at frame {}, {:.2f} s", number_, to_seconds(end_ + setup_.context.start));
  }

  SourceSetup setup_;
  fs::path path_;
  Delivery delivery_;
  std::unique_ptr<VideoReader> reader_;
  std::int64_t number_ = 0;
  /// The length of the loops so far.
  std::shared_ptr<std::atomic<Nanos>> offset_ = std::make_shared<std::atomic<Nanos>>(0);
  Nanos end_ = 0;
  bool damage_reported_ = false;
};

}  // namespace

std::unique_ptr<Source> make_video_file_source(const SourceSetup& setup, const fs::path& path) {
  return std::make_unique<VideoFileSource>(setup, path);
}

}  // namespace camlane::stages
