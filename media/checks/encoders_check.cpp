#include "media/checks/checks.hpp"
#include "media/checks/segments_check.hpp"
#include "media/encode/encoder_chains.hpp"
#include "media/encode/encoder_trial.hpp"
#include "media/gst/pipe.hpp"

namespace camlane::media {
namespace {

/// It fails before it gives anything, as on an Orin Nano, or on a card with no session left.
bool cannot_start(const Chain& chain) {
  constexpr Nanos kLongestStart = 30 * kSecond;
  BuiltEncoder built = build_encoder(chain);
  const auto has_given = std::make_shared<std::atomic<bool>>(false);
  add_probe(pad_of(built.element.get(), "src").get(), GST_PAD_PROBE_TYPE_BUFFER,
            [has_given](GstPad*, GstPadProbeInfo*) {
              *has_given = true;
              return GST_PAD_PROBE_REMOVE;
            });
  Pipe pipe;
  pipe.append(chain_of(
      parse_chain(
          "videotestsrc num-buffers=2 ! capsfilter caps=video/x-raw,format=NV12,width=640,height=480"),
      std::move(built.bin), make_element("fakesink")));
  pipe.play();
  return pipe.over().wait_for(kLongestStart) && pipe.error() && !*has_given;
}

std::string check_encoder(const Chain& chain, Codec codec, const fs::path& scratch) {
  if (const std::string fault = try_encoder(chain, kTrialFormat); !fault.empty()) fail("{}", fault);
  return check_segments(chain, codec, scratch);
}

}  // namespace

void check_encoders(Device& device, const fs::path& scratch, const FindingListener& found) {
  for (const Codec codec : {Codec::h264, Codec::h265}) {
    for (const Chain& chain : encoders(
             this_platform(), {.codec = codec, .bitrate_kbps = 2000, .gpu = device.info().gpu.value_or(0)})) {
      // The machine only lacks it, and `try_gstreamer` has said so.
      if (chain.is_hardware && cannot_start(chain)) continue;
      Finding finding =
          attempt(chain.element + " segments", [&] { return check_encoder(chain, codec, scratch); });
      if (finding.result == Finding::Result::fails && chain.is_hardware)
        finding.detail += ". `encoder: software` avoids it, on outputs and under `record`";
      found(finding);
    }
  }
}

}  // namespace camlane::media
