#include "media/cameras/gst_unpacker.hpp"
#include "media/cameras/network_capture.hpp"
#include "media/gst/video_format.hpp"
#include "media/network/http_client.hpp"
#include "media/network/jpeg_splitter.hpp"

namespace camlane::media {
namespace {

/// By the first bytes, and only then by the type, which cameras often get wrong. Refuses what is no video.
bool holds_jpeg_pictures(std::string_view head, const std::string& type, const std::string& place) {
  const std::size_t start = head.find(kJpegStart);
  if (start != std::string_view::npos && (start == 0 || head[start - 1] == '\n')) return true;
  const std::string text = lower(trimmed(head));
  if (text.starts_with("#extm3u"))
    fail("{0} is an HLS playlist; use \"gst:souphttpsrc location={0} ! hlsdemux\" with live: true", place);
  if (text.starts_with('<') || text.starts_with('{') || type.starts_with("text/html"))
    fail("{} gives a web page, not video; look up the stream's own path in the camera's manual", place);
  if (head.starts_with("\x89PNG")) fail("{} gives a PNG picture; ask the camera for JPEG", place);
  if (type.starts_with("multipart/"))
    return text.find("content-type: video/") == std::string::npos &&
           text.find("image/png") == std::string::npos;
  return type.find("jpeg") != std::string::npos || type.find("jpg") != std::string::npos;
}

/// Takes one response's body to a stream's frames.
class HttpBody {
 public:
  HttpBody(const HttpClient& client, std::string place, std::shared_ptr<CameraStream> stream)
      : client_(client), place_(std::move(place)), stream_(std::move(stream)) {}

  void add(std::string_view bytes) {
    constexpr std::size_t kHeadBytes = 256;
    stream_->note_data();
    if (splitter_ || unpacker_) {
      pass_on(bytes);
      return;
    }
    head_.append(bytes);
    if (head_.size() >= kHeadBytes) choose_reader();
  }

  void finish() {
    if (!splitter_ && !unpacker_) choose_reader();
    if (unpacker_) unpacker_->finish();
    if (splitter_ && pictures_ == 0) fail("{} gives no whole picture", place_);
  }

  [[nodiscard]] std::int64_t pictures() const { return pictures_; }

 private:
  void choose_reader() {
    if (head_.empty()) fail("{} gives an empty answer", place_);
    constexpr std::size_t kMostLookedAt = 2048;
    if (holds_jpeg_pictures(std::string_view(head_).substr(0, kMostLookedAt), client_.content_type(),
                            place_)) {
      splitter_.emplace(std::bind_front(&HttpBody::on_picture, this));
    } else {
      unpacker_.emplace(stream_, nullptr);
    }
    pass_on(std::exchange(head_, ""));
  }

  void pass_on(std::string_view bytes) {
    if (splitter_) splitter_->add(bytes);
    if (unpacker_) unpacker_->add(bytes);
  }

  void on_picture(const JpegPicture& picture) {
    if (pictures_++ == 0) stream_->note_video("");
    if (picture.is_cut_short) {
      stream_->note_lost_frame();
      return;
    }
    if (!caps_ || coded_format_of(caps_.get()).size != picture.size) {
      require_usable_size(picture.size);
      caps_.reset(gst_caps_new_simple("image/jpeg", "parsed", G_TYPE_BOOLEAN, TRUE, "width", G_TYPE_INT,
                                      picture.size.width, "height", G_TYPE_INT, picture.size.height,
                                      "framerate", GST_TYPE_FRACTION, 0, 1, nullptr));
    }
    const Owned<GstBuffer> data(gst_buffer_new_memdup(picture.bytes.data(), picture.bytes.size()));
    stream_->add_coded(
        {.data = data.get(), .caps = caps_.get(), .time = picture.time, .has_camera_time = true});
  }

  const HttpClient& client_;
  std::string place_;
  std::shared_ptr<CameraStream> stream_;
  Owned<GstCaps> caps_;
  std::string head_;
  std::int64_t pictures_ = 0;
  /// One of the two, once the head has come.
  std::optional<JpegSplitter> splitter_;
  std::optional<GstUnpacker> unpacker_;
};

}  // namespace

void capture_http(NetworkCamera& camera, const std::shared_ptr<CameraStream>& stream, const Flag& stop) {
  const Nanos interval = camera.settings.picture_interval;
  HttpClient client(camera, stop);
  for (Nanos due = now(); !stop.wait_until(due); due = std::max(due + interval, now())) {
    HttpBody body(client, camera.settings.address.without_credentials(), stream);
    client.get(std::bind_front(&HttpBody::add, &body));
    body.finish();
    // A URL that gives one picture is asked again.
    if (body.pictures() != 1) return;
    stream->note([&](StreamInfo& known) { known.pause = interval; });
  }
}

}  // namespace camlane::media
