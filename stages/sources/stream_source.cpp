#include "stages/sources/stream_source.hpp"

#include <malloc.h>

#include "media/decode/decoder_choice.hpp"
#include "stages/recording/recorder.hpp"

namespace camlane::stages {

StreamSource::StreamSource(const SourceSetup& setup, std::unique_ptr<CameraInput> input)
    : setup_(setup),
      input_(std::move(input)),
      live_(input_->is_live()),
      delivery_(setup),
      request_{.add_source = {}, .decode = delivery_.decode_request()} {
  request_.add_source = [this](const Pipe& pipe) { return input_->add_elements(pipe); };
  request_.decode.live = live_;
  request_.latency = input_->latency();
  request_.stop_timeout = input_->stop_timeout();
  request_.start = live_ ? 0 : setup.context.start;
}

SourceInfo StreamSource::probe(const Flag& stop) {
  if (live_) {
    const ModeParams& mode = setup_.mode();
    SourceInfo info = {.format_is_certain = false, .fps = mode.fps.value_or(0), .decoder = "unknown"};
    if (!mode.has_size()) return info;
    const ImageFormat declared = {PixelFormat::nv12, *mode.width, *mode.height,
                                  kernels::default_color(*mode.height)};
    info.format = delivery_.describe({declared}, 0).format;
    return info;
  }
  try {
    open({8 * kSecond, 0});
    const Decoded* first = reader_->peek(stop);
    SourceInfo info = first != nullptr ? delivery_.describe(*first) : SourceInfo();
    info.duration = reader_->duration();
    return info;
  } catch (const StreamError& error) {
    refuse("{}", input_->explain(error.cause));
  }
}

void StreamSource::prepare() {
  if (live_) load_decoders(request_.decode);
}

void StreamSource::open(SilenceTimeouts silence) {
  reader_ = std::make_unique<CameraReader>(request_, silence);
}

bool StreamSource::play(SourcePort& port) {
  Nanos origin = port.epoch();

  for (bool first = true; std::optional<Decoded> frame = reader_->next(port.stop()); first = false) {
    if (delivery_.note_decoder(port, *frame) || first)
      port.set_chain(input_->elements_text() + " ! " + reader_->chain_to(*frame));
    if (frame->undecoded > 0) port.count_undecoded(frame->undecoded, "decoder_slow");
    number_ += frame->undecoded;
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

void StreamSource::run_live(SourcePort& port) {
  if (setup_.recorder) {
    // Whatever a decoder gives came as packets, so the recorder needs none of its frames.
    request_.decode.may_stay_on_gpu = !delivery_.converts();
    request_.on_packet = [recorder = setup_.recorder, epoch = port.epoch()](const Packet& packet) {
      recorder->add_packet(packet, packet.time - epoch);
    };
  }
  constexpr Nanos kFirstDelay = kSecond / 8;
  const Nanos timeout = from_seconds(setup_.pace().timeout_s);
  Nanos delay = kFirstDelay;
  for (bool retry = true; retry;) {
    const std::int64_t frames_before = number_;
    try {
      open({std::max(timeout, 3 * kSecond), timeout});
      retry = play(port) && !input_->can_end();
      if (retry) port.report_lost("the stream ended");
      if (number_ == 0 && port.stop().raised() && reader_->stream_info().awaits_key_frame)
        port.report_lost("no key frame came in time; shorten the camera's key-frame interval");
    } catch (const StreamError& error) {
      port.report_lost(input_->explain(error.cause));
    } catch (const std::exception& error) {
      port.report_lost(error.what());
    }
    // If software did no better, the fault was not the hardware decoder's.
    if (number_ == frames_before) request_.decode.failed->clear();
    reader_.reset();
    // Each connection's threads leave freed frames in other arenas, which the C library would keep for ever.
    if (number_ > frames_before) malloc_trim(0);
    delay = number_ > frames_before ? kFirstDelay : std::min(2 * delay, input_->longest_retry_delay());
    retry = retry && !port.stop().wait_for(delay);
  }
}

}  // namespace camlane::stages
