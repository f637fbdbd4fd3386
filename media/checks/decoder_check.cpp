#include "media/checks/bars_clip.hpp"
#include "media/checks/checks.hpp"
#include "media/checks/color_bars.hpp"
#include "media/decode/decoder_choice.hpp"
#include "media/files/file_reader.hpp"

namespace camlane::media {
namespace {

using kernels::Color;
using kernels::Matrix;
using kernels::Range;

struct CheckedCodec {
  VideoCodec codec;
  /// Some GPUs and boards have no decoder for it.
  bool is_optional;
};

/// The hardware does not offer it, so a run would decode it in software.
class NotDecoded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::vector<Color> colors_of(VideoCodec codec) {
  // JPEG has no other.
  if (codec == VideoCodec::jpeg) return {{Matrix::bt601, Range::full}};
  std::vector<Color> colors;
  for (const Matrix matrix : {Matrix::bt601, Matrix::bt709, Matrix::bt2020}) {
    for (const Range range : {Range::limited, Range::full}) colors.push_back({matrix, range});
  }
  return colors;
}

/// Returns the hardware decoder's name.
std::string compare_decoders(const BarsClip& clip, Device& device) {
  // Decoders of JPEG round differently. The other codecs are exact.
  constexpr double kMostMeanDifference = 1;
  const Flag never;
  FileReader software({{clip.path}}, {.camera = "doctor", .decoder = Preference::software}, {});
  FileReader hardware({{clip.path}},
                      {.camera = "doctor",
                       .device = gpu_of(device),
                       .decoder = Preference::hardware,
                       .may_stay_on_gpu = false},
                      {});
  software.open(never);
  std::string name;
  try {
    name = hardware.open(never)->decoder_name();
  } catch (const Refusal& refusal) {
    std::string cause = refusal.what();
    replace_all(cause, clip.path.string() + ": decoder: hardware is set, but ", "");
    // The words of both kinds of decoder for a codec, profile or size that they lack.
    if (cause.find("does not take") != std::string::npos) throw NotDecoded(cause);
    fail("{}", cause);
  }
  for (int number = 0; number < clip.frames; ++number) {
    const std::optional<Decoded> expected = software.next(never);
    const std::optional<Decoded> given = hardware.next(never);
    if (!expected || !given) fail("{} gives {} of {} frames", given ? "software" : name, number, clip.frames);
    on_behalf_of("in software", [&] { require_bars(expected->frame.view, number); });
    on_behalf_of(name, [&] { require_bars(given->frame.view, number); });
    const double difference = mean_difference(given->frame.view, expected->frame.view);
    if (difference > kMostMeanDifference)
      fail("{}: frame {} is {:.1f} levels from software's on average", name, number, difference);
  }
  if (hardware.next(never)) fail("{} gives more than the {} frames that there are", name, clip.frames);
  return name;
}

Finding check_decoder(const CheckedCodec& checked, Device& device, const fs::path& scratch) {
  using Result = Finding::Result;
  const std::string subject = name_of(checked.codec) + " colour bars";
  if (!has_hardware_decoder(checked.codec, device.info().gpu.value_or(0)))
    return {Result::absent, subject, "not tried: there is no hardware decoder"};
  if (const std::string encoder = clip_encoder_of(checked.codec); !this_platform().has(encoder))
    return {Result::absent, subject,
            fmt::format("not tried: making a clip needs {}; install {}", encoder, package_for(encoder))};
  // AV1's encoder is slow. Neither height is whole macroblocks, so the decoder has to crop.
  const bool is_slow = checked.codec == VideoCodec::av1;
  BarsClip clip = {.path = scratch / "bars.mkv",
                   .codec = checked.codec,
                   .size = is_slow ? Size{320, 184} : Size{640, 360}};
  std::string decoder;
  std::vector<std::string> faults;
  const std::vector<Color> colors = colors_of(checked.codec);
  for (const Color color : colors) {
    clip.color = color;
    // The first goes past a key frame, and round the pools several times.
    clip.frames = color == colors.front() && !is_slow ? 48 : 4;
    try {
      clip.write();
      decoder = compare_decoders(clip, device);
    } catch (const NotDecoded& refusal) {
      const bool is_lacking = checked.is_optional && color == colors.front();
      return {is_lacking ? Result::absent : Result::fails, subject, refusal.what()};
    } catch (const std::exception& error) {
      faults.push_back(fmt::format("{} {}: {}", kernels::name_of(color.matrix), kernels::name_of(color.range),
                                   error.what()));
    }
  }
  if (faults.empty())
    return {
        Result::works, subject,
        fmt::format("{} matches software{}", decoder, colors.size() > 1 ? " in each matrix and range" : "")};
  return {Result::fails, subject, join(faults, "; ") + ". `decoder: software` avoids it"};
}

}  // namespace

void check_decoders(Device& device, const fs::path& scratch, const FindingListener& found) {
  for (const CheckedCodec& codec : {CheckedCodec{.codec = VideoCodec::h264, .is_optional = false},
                                    CheckedCodec{.codec = VideoCodec::h265, .is_optional = false},
                                    CheckedCodec{.codec = VideoCodec::vp9, .is_optional = true},
                                    CheckedCodec{.codec = VideoCodec::av1, .is_optional = true},
                                    CheckedCodec{.codec = VideoCodec::jpeg, .is_optional = true}})
    found(check_decoder(codec, device, scratch));
}

}  // namespace camlane::media
