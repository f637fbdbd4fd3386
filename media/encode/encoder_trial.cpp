#include "media/encode/encoder_trial.hpp"

#include <gst/app/gstappsrc.h>

#include "media/decode/decoder_choice.hpp"
#include "media/decode/video_reader.hpp"
#include "media/encode/encoder.hpp"
#include "media/gst/pipe.hpp"
#include "media/pictures/host_picture.hpp"

namespace camlane::media {
namespace {

// The trial picture's upper and lower half. Neither is the grey that a decoder puts in place of lost data.
constexpr int kDarkLevel = 60;
constexpr int kLightLevel = 190;
constexpr int kNoColor = 128;
constexpr int kLevelTolerance = 20;

void paint_halves(const ImageView& picture) {
  for (int plane = 0; plane < kernels::plane_count(picture.format.pixel); ++plane) {
    const Size extent = kernels::plane_extent(picture.format, plane);
    for (int y = 0; y < extent.height; ++y) {
      const int luma = y < extent.height / 2 ? kDarkLevel : kLightLevel;
      std::fill_n(picture.planes[plane].row(y), extent.width, plane == 0 ? luma : kNoColor);
    }
  }
}

bool shows_halves(const ImageView& picture) {
  const int top = picture.plane().row(0)[0];
  const int bottom = picture.plane().row(picture.height() - 1)[0];
  return std::abs(top - kDarkLevel) <= kLevelTolerance && std::abs(bottom - kLightLevel) <= kLevelTolerance;
}

/// The second of two key frames, where the encoder grants it, since every segment but the first starts with
/// such a one.
Packet encode_key_frame(const Chain& chain, const FrameFormat& format) {
  HostPicture picture;
  paint_halves(picture.reset(format.image));
  StopDeadline deadline;
  deadline.start();
  const auto key_frame = std::make_shared<Packet>();
  Encoder encoder(chain, format, kDefaultFps, [key_frame](const Packet& packet) {
    if (packet.is_key()) *key_frame = packet.copy();
  });
  encoder.push(picture.view(), 0, true, deadline);
  encoder.push(picture.view(), from_seconds(1 / kDefaultFps), true, deadline);
  encoder.finish(deadline);
  encoder.require_every_frame();
  return std::move(*key_frame);
}

GstElement* add_source_of(const Packet& packet, const Pipe& pipe) {
  GstElement* source = pipe.append(chain_of(make_element("appsrc")));
  g_object_set(source, "caps", packet.caps.get(), "format", GST_FORMAT_TIME, nullptr);
  if (gst_app_src_push_buffer(GST_APP_SRC(source), gst_buffer_copy(packet.data.get())) != GST_FLOW_OK ||
      gst_app_src_end_of_stream(GST_APP_SRC(source)) != GST_FLOW_OK)
    fail("GStreamer does not take it");
  return source;
}

void require_trial_picture(const Packet& key_frame, Size size) {
  const auto add_source = [&](const Pipe& pipe) { return add_source_of(key_frame, pipe); };
  DecodeRequest request = {.add_source = add_source, .decoder = Preference::software};
  if (!has_software_decoder(key_frame.caps.get())) {
    // A trimmed system may have only the hardware's.
    request.decoder = Preference::automatic;
    request.gpu = 0;
    request.may_stay_on_gpu = false;
    // With neither, this names the package to install, which GStreamer's own error does not.
    choose_decoder(key_frame.caps.get(), request);
  }
  VideoReader reader("trial", request, {8 * kSecond, 8 * kSecond});
  std::optional<Decoded> decoded = reader.next(Flag());
  if (!decoded) fail("it holds no picture");
  const Frame frame = decoded->map();
  if (frame.view.format.size() != size || !shows_halves(frame.view)) fail("it shows another picture");
}

}  // namespace

std::string try_encoder(const Chain& chain, const FrameFormat& format) {
  Packet key_frame;
  try {
    key_frame = encode_key_frame(chain, format);
  } catch (const std::exception& error) {
    return error.what();
  }
  try {
    require_trial_picture(key_frame, format.image.size());
  } catch (const std::exception& error) {
    return fmt::format("its key frame does not decode: {}", error.what());
  }
  return "";
}

}  // namespace camlane::media
