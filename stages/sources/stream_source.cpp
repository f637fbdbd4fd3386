#include "stages/sources/stream_source.hpp"

#include <malloc.h>

#include "media/decode/decoder_choice.hpp"
#include "stages/recording/recorder.hpp"

namespace camlane::stages {

ParamTable stream_params() {
  return {
      param::number("refresh_frames", &StreamParams::refresh_frames, 1, 10000,
                    "For a camera with an intra refresh that it does not mark, and no key frames: how many "
                    "frames two sweeps of the refresh take, after which the picture is whole.")
          .replayed_as(InReplay::ignored)};
}

StreamSource::StreamSource(const SourceSetup& setup, std::unique_ptr<CameraInput> input)
    : setup_(setup),
      input_(std::move(input)),
      live_(input_->is_live()),
      delivery_(setup),
      request_{.decode = delivery_.decode_request()} {
  request_.decode.live = live_;
  request_.refresh_frames = setup.camera.params.get<StreamParams>().refresh_frames.value_or(0);
  request_.start = live_ ? 0 : setup.context.start;
}

SourceInfo StreamSource::probe(const Flag& stop) {
  if (live_) {
    const ModeParams& mode = setup_.mode();
    SourceInfo info = {.format_is_certain = false, .fps = mode.fps.value_or(0), .decoder = "unknown"};
    if (!mode.has_size()) return info;
    kernels::Color color = kernels::default_color(*mode.height);
    color.matrix = input_->known_matrix().value_or(color.matrix);
    const ImageFormat declared = {PixelFormat::nv12, *mode.width, *mode.height, color};
    info.format = delivery_.describe({declared}, 0).format;
    return info;
  }
  try {
    open({8 * kSecond, 0});
    const Decoded* first = reader_->peek(stop);
    SourceInfo info = first != nullptr ? delivery_.describe(*first) : SourceInfo();
    info.duration = reader_->capture().duration();
    return info;
  } catch (const StreamError& error) {
    refuse("{}", input_->explain(error.cause));
  }
}

void StreamSource::prepare() {
  if (live_) load_decoders(request_.decode);
}

void StreamSource::open(SilenceTimeouts silence) {
  reader_ =
      std::make_unique<CameraReader>(request_, std::bind_front(&CameraInput::start, input_.get()), silence);
}

void StreamSource::close() {
  if (!reader_) return;
  left_behind_.push_back(reader_->capture().ended());
  reader_->close();
  reader_.reset();
}

void StreamSource::require_room_for_an_attempt() {
  constexpr std::size_t kMostLeftBehind = 2;
  std::erase_if(left_behind_, [](const auto& ended) { return ended->raised(); });
  if (left_behind_.size() >= kMostLeftBehind)
    fail("its last {} connections are stuck, and a new one waits for one of them to end", kMostLeftBehind);
}

void StreamSource::count_dropped(SourcePort& port, DroppedFrames dropped) {
  if (dropped.undecoded > 0) port.count_undecoded(dropped.undecoded, "decoder_slow");
  if (dropped.lost > 0) port.count_undecoded(dropped.lost, "packet_loss");
  if (dropped.lost > 0 && !std::exchange(has_warned_of_loss_, true))
    log::warn(
        "camera \"{}\": packets are lost on the way, and pictures may be smeared until the next key frame",
        setup_.camera.name);
  number_ += dropped.undecoded + dropped.lost;
}

void StreamSource::compare_rate(const FrameInfo& first, const FrameInfo& latest) {
  constexpr Nanos kShortestSpan = 3 * kSecond;
  constexpr double kFarRatio = 1.3;
  const std::optional<double> declared = setup_.mode().fps;
  const Nanos span = latest.time - first.time;
  const std::int64_t frames = latest.number - first.number;
  if (!declared || has_warned_of_rate_ || span < kShortestSpan || frames < 4) return;
  const double rate = static_cast<double>(frames) / to_seconds(span);
  if (std::max(rate / *declared, *declared / rate) < kFarRatio) return;
  has_warned_of_rate_ = true;
  log::warn("camera \"{}\" gives {:.3g} frames a second, and its fps says {:g}", setup_.camera.name, rate,
            *declared);
}

bool StreamSource::play(SourcePort& port) {
  Nanos origin = port.epoch();
  FrameInfo first_info;

  for (bool first = true; std::optional<Decoded> frame = reader_->next(port.stop()); first = false) {
    if (delivery_.note_decoder(port, *frame) || first)
      port.set_chain(input_->description() + " ! " + reader_->chain_to(*frame));
    ++delivered_;
    if (first) {
      const StreamInfo stream_info = reader_->stream_info();
      if (!live_) origin = stream_info.origin.value_or(0) + request_.start;
      number_ += stream_info.skipped;
      if (setup_.recorder) setup_.recorder->expect_packets(live_ && frame->decoder);
    }
    FrameInfo info = {number_++, std::max<Nanos>(frame->time - origin, 0)};
    if (live_) {
      info.arrived = frame->arrived;
      info.captured = std::min(frame->time, frame->arrived);
      // A few more frames may have been recorded.
      request_.not_before = frame->time + kSecond / 10;
      if (first) first_info = info;
      compare_rate(first_info, info);
    }
    if (!delivery_.push(port, std::move(*frame), info)) return false;
  }
  return !port.stop().raised();
}

void StreamSource::run(SourcePort& port) {
  if (live_) {
    run_live(port);
    return;
  }
  try {
    play(port);
  } catch (const StreamError& error) {
    fail("{}", input_->explain(error.cause));
  }
  reader_.reset();
}

void StreamSource::explain_an_empty_run(SourcePort& port, bool is_first_attempt) const {
  const StreamInfo known = reader_->stream_info();
  if (known.awaits_key_frame) {
    port.report_lost(has_warned_of_loss_
                         ? "no key frame came whole, since packets are lost"
                         : "no key frame came in time; shorten the camera's key-frame interval");
    return;
  }
  // An earlier attempt has given a better cause, and a run that is stopped at once has had no chance.
  if (!is_first_attempt || now() - port.epoch() < kSecond) return;
  port.report_lost(known.arrivals > 0 ? "it sent data, but no frame that can be decoded"
                                      : "it did not answer in time");
}

void StreamSource::run_live(SourcePort& port) {
  if (setup_.recorder) {
    request_.on_packet = [recorder = setup_.recorder, epoch = port.epoch()](const Packet& packet) {
      recorder->add_packet(packet, packet.time - epoch);
    };
  }
  request_.on_dropped = [this, &port](DroppedFrames dropped) { count_dropped(port, dropped); };
  constexpr Nanos kFirstDelay = kSecond / 8;
  const Nanos timeout = from_seconds(setup_.pace().timeout_s);
  Nanos delay = kFirstDelay;
  std::string why_lost;
  const auto lose = [&](const std::string& reason) {
    why_lost = reason;
    port.report_lost(reason);
  };
  for (bool retry = true, is_first = true; retry; is_first = false) {
    const std::int64_t frames_before = delivered_;
    try {
      require_room_for_an_attempt();
      input_->investigate(port.stop());
      open({std::max(timeout, input_->start_timeout()), timeout});
      const bool has_ended = play(port);
      if (delivered_ > frames_before) why_lost.clear();
      retry = has_ended && !input_->can_end();
      if (retry || (has_ended && delivered_ == 0)) lose(input_->explain_end());
      if (delivered_ == 0 && port.stop().raised()) explain_an_empty_run(port, is_first);
    } catch (const CameraGone&) {
      throw;
    } catch (const StreamError& error) {
      lose(input_->explain(error.cause));
    } catch (const std::exception& error) {
      lose(error.what());
    }
    // If software did no better, the fault was not the hardware decoder's.
    const bool gave_frames = delivered_ > frames_before;
    if (!gave_frames) request_.decode.failed->clear();
    if (retry || !input_->closes_slowly()) close();
    // The C library would keep a connection's freed frames for ever.
    if (gave_frames) malloc_trim(0);
    delay = gave_frames ? kFirstDelay : std::min(2 * delay, input_->longest_retry_delay());
    retry = retry && !port.stop().wait_for(delay);
  }
  if (delivered_ > 0 && !why_lost.empty() && !input_->may_stay_away())
    port.report_damage("it was lost, and had not come back by the end: " + why_lost);
}

}  // namespace camlane::stages
