#include "media/encode/encoder_trial.hpp"

#include "media/cameras/camera_packets.hpp"
#include "media/decode/decoder_choice.hpp"
#include "media/decode/fallback_decoder.hpp"
#include "media/encode/encoder.hpp"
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
  encoder.push(picture, 0, 0, deadline);
  encoder.request_key_frame();
  encoder.push(picture, from_seconds(1 / kDefaultFps), 0, deadline);
  encoder.finish(deadline);
  encoder.require_every_frame();
  return std::move(*key_frame);
}

void require_trial_picture(const Packet& key_frame, Size size) {
  const std::optional<Packet> made = CameraPackets(0).make({key_frame.data.get(), key_frame.caps.get()});
  if (!made) fail("it holds no picture");
  const Packet& packet = *made;
  DecodeRequest request = {.camera = "trial", .decoder = Preference::software};
  // A trimmed system may have only the hardware's. With neither, the error names the package to install.
  if (!has_software_decoder(packet.caps.get()) && has_hardware_decoder(packet.info.format->codec, 0))
    request.decoder = Preference::hardware;
  StopDeadline deadline;
  deadline.start();
  Decoded decoded;
  FallbackDecoder decoder(
      request, [&](Decoded frame) { decoded = std::move(frame); }, deadline);
  decoder.decode(packet);
  decoder.drain();
  if (!decoded.frame) fail("it holds no picture");
  if (decoded.frame.view.format.size() != size || !shows_halves(decoded.frame.view))
    fail("it shows another picture");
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
