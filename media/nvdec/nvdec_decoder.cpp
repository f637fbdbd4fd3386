#include "media/nvdec/nvdec_decoder.hpp"

#include <cstring>

#include "kernels/copy/copy.hpp"
#include "media/bitstream/parameter_sets.hpp"
#include "media/bitstream/vp9_frames.hpp"
#include "media/decode/decode_budget.hpp"
#include "media/gst/stream_tags.hpp"
#include "media/nvdec/cuvid.hpp"
#include "media/nvdec/idle_sessions.hpp"
#include "media/pictures/growing_frame_pool.hpp"
#include "pipeline/device/buffer_cache.hpp"
#include "pipeline/device/cuda_context.hpp"

namespace camlane::media {
namespace {

cudaVideoCodec cuvid_codec_of(VideoCodec codec) {
  switch (codec) {
    case VideoCodec::h264: return cudaVideoCodec_H264;
    case VideoCodec::h265: return cudaVideoCodec_HEVC;
    case VideoCodec::vp9: return cudaVideoCodec_VP9;
    case VideoCodec::av1: return cudaVideoCodec_AV1;
    case VideoCodec::jpeg: return cudaVideoCodec_JPEG;
    default: fail("it does not take this codec");
  }
}

/// The driver's parser leaves out what H.264 crops from the left and the top. Of several sequences, the other
/// two edges tell which is meant.
CUVIDEOFORMAT with_whole_crop(CUVIDEOFORMAT format, std::vector<kernels::Rect> parts) {
  if (parts.size() > 1) {
    std::erase_if(parts, [&](const kernels::Rect& part) {
      return part.x + part.width != format.display_area.right ||
             part.y + part.height != format.display_area.bottom;
    });
  }
  if (parts.empty()) return format;
  const kernels::Rect part = parts.front();
  if (std::count(parts.begin(), parts.end(), part) != std::ssize(parts))
    fail("it does not tell which of the stream's crops holds");
  format.display_area = {part.x, part.y, part.x + part.width, part.y + part.height};
  return format;
}

/// The part of a mapped surface that is shown. Its planes lie one below the other.
ImageView shown_part_of(std::uint8_t* surface, int pitch, const NvdecSetup& setup) {
  ImageView view = {setup.image, {}, Memory::device};
  const ImageFormat margin = {setup.image.pixel, setup.left, setup.top};
  for (int plane = 0; plane < kernels::plane_count(setup.image.pixel); ++plane) {
    const Size offset = kernels::plane_extent(margin, plane);
    const std::size_t row = plane * setup.decoder.ulTargetHeight + offset.height;
    view.planes[plane] = {surface + row * pitch + offset.width, pitch};
  }
  return view;
}

/// NVDEC's parser calls back for each new sequence, each picture to decode and each picture to show.
class NvdecDecoder final : public Decoder {
 public:
  NvdecDecoder(VideoCodec codec, const DecodeRequest& request, FrameListener listener)
      : codec_(codec),
        // A file's pictures are decoded while earlier ones are copied out. A camera's must not wait, and nor
        // may those of a codec whose next sequence `decode` cannot see coming.
        display_delay_(request.live || !has_nal_units(codec) ? 0 : 1),
        sets_(codec),
        memory_(request.device && request.may_stay_on_gpu ? Memory::device : Memory::pinned),
        listener_(std::move(listener)),
        frames_(request.nvdec_frames),
        idle_sessions_(request.budget ? request.budget->idle_sessions() : nullptr),
        device_(request.device ? request.device : make_cuda_device(0)) {
    device_->bind_thread();
    // The driver decodes JPEG on the default stream, and mapping a picture does not wait for that.
    stream_ = codec == VideoCodec::jpeg ? device_->make_blocking_stream() : device_->make_stream();
    earlier_.copied = device_->make_event(Event::Use::wake);
    newest_.copied = device_->make_event(Event::Use::wake);
  }

  ~NvdecDecoder() override {
    const CudaContextGuard guard;
    try {
      device_->bind_thread();
      // Their frames are about to go back to the pool.
      for (const Copy* copy : {&earlier_, &newest_}) {
        if (copy->frame) copy->copied->wait();
      }
      // One that has failed, or was stopped in mid-stream, is not trusted with another file.
      const bool is_drained = parser_ == nullptr;
      if (idle_sessions_ && decoder_ != nullptr && is_drained)
        idle_sessions_->keep(std::exchange(decoder_, nullptr), setup_, device_);
      destroy_parser();
      destroy_decoder();
    } catch (const std::exception& error) {
      log::debug("NVDEC: {}", error.what());
    }
  }

  [[nodiscard]] bool takes(const CodedFormat& format) const override { return format.codec == codec_; }
  [[nodiscard]] int engines() const override { return decoder_ != nullptr ? setup_.engines : 0; }

  [[nodiscard]] std::size_t gpu_bytes() const override {
    // An estimate, since the driver does not say: bitstream buffers, and the motion vectors kept with each
    // surface.
    constexpr std::size_t kFixedBytes = 20'000'000;
    // And one for the frame that is being copied.
    const std::size_t surfaces = setup_.decoder.ulNumDecodeSurfaces + setup_.decoder.ulNumOutputSurfaces + 1;
    return kFixedBytes + surfaces * kernels::layout_bytes(setup_.image) * 4 / 3;
  }

  void decode(const Packet& packet) override {
    const MappedBytes bytes(packet.data.get());
    // The parser would take it for the end.
    if (bytes.view().empty()) return;
    // The parser would pass over it without a word.
    if (codec_ == VideoCodec::vp9 && what_vp9_shows(bytes.view()) == Vp9Shows::existing_frame)
      fail("it leaves out the frames that VP9 shows again");
    // A new sequence may need a new session, and the old one takes its waiting pictures with it.
    if (begins_sequence(packet.info, bytes.view())) drain();
    packet_ = packet.info;
    parse({.flags = CUVID_PKT_ENDOFPICTURE,
           .payload_size = bytes.view().size(),
           .payload = reinterpret_cast<const unsigned char*>(bytes.view().data())});
  }

  void drain() override {
    if (parser_ == nullptr) return;
    parse({.flags = CUVID_PKT_ENDOFSTREAM});
    hand_over(newest_);
    // The next group may lie anywhere, so nothing of this one is kept but the costly decoder.
    destroy_parser();
  }

 private:
  /// A picture on its way from the session's surface to a frame.
  struct Copy {
    Frame frame;
    std::int64_t packet_index = 0;
    bool is_damaged = false;
    std::unique_ptr<Event> copied;
  };

  bool begins_sequence(const PacketInfo& packet, std::string_view bytes) {
    if (!has_nal_units(codec_)) return false;
    if (sets_.note(read_access_unit(bytes, codec_))) {
      shown_parts_ = read_shown_parts(sets_.all(), codec_);
      has_new_sets_ = true;
    }
    if (packet.access == RandomAccess::none) return false;
    return std::exchange(has_new_sets_, false) && packet.access != RandomAccess::rough;
  }

  void parse(CUVIDSOURCEDATAPACKET data) {
    device_->bind_thread();
    if (parser_ == nullptr) make_parser();
    const CUresult result = cuvid_.parse(parser_, &data);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (result != CUDA_SUCCESS) listener_({}, packet_.index, true);
  }

  /// An exception must not pass through the library, so `parse` throws it afterwards.
  template <class Argument, int (NvdecDecoder::*kHandler)(Argument&)>
  static int call_back(void* context, Argument* argument) {
    auto& self = *static_cast<NvdecDecoder*>(context);
    try {
      return self.failure_ ? 0 : argument != nullptr ? (self.*kHandler)(*argument) : 1;
    } catch (...) {
      self.failure_ = std::current_exception();
      return 0;
    }
  }

  void make_parser() {
    CUVIDPARSERPARAMS settings = {};
    settings.CodecType = cuvid_codec_of(codec_);
    settings.ulMaxNumDecodeSurfaces = 1;
    // A damaged picture is shown and reported, as FFmpeg does, however much of it is damaged.
    settings.ulErrorThreshold = 100;
    settings.ulMaxDisplayDelay = display_delay_;
    settings.pUserData = this;
    settings.pfnSequenceCallback = call_back<CUVIDEOFORMAT, &NvdecDecoder::on_sequence>;
    settings.pfnDecodePicture = call_back<CUVIDPICPARAMS, &NvdecDecoder::on_picture>;
    settings.pfnDisplayPicture = call_back<CUVIDPARSERDISPINFO, &NvdecDecoder::on_display>;
    check_cuvid(cuvid_.create_parser(&parser_, &settings), "make a parser");
  }

  void destroy_parser() {
    if (parser_ != nullptr)
      check_cuvid(cuvid_.destroy_parser(std::exchange(parser_, nullptr)), "end a parser");
  }

  void destroy_decoder() {
    if (decoder_ != nullptr) end_session(std::exchange(decoder_, nullptr));
  }

  /// Returns how many surfaces the parser may use.
  int on_sequence(CUVIDEOFORMAT& parsed) {
    const CUVIDEOFORMAT format = with_whole_crop(parsed, shown_parts_);
    // With no more than the stream needs, decoding would wait for each copy.
    constexpr int kSpareSurfaces = 2;
    if (decoder_ != nullptr && std::memcmp(&format, &format_, sizeof format) == 0)
      return static_cast<int>(setup_.decoder.ulNumDecodeSurfaces);
    const NvdecSetup setup =
        set_up_for(format, display_delay_ + kSpareSurfaces, device_->info().gpu.value_or(0));
    const Size stated = packet_.format->size;
    // As with two fields of Motion JPEG in one packet.
    if (codec_ == VideoCodec::jpeg && packet_.format->parameters && stated.height >= 2 * setup.image.height &&
        stated.width == setup.image.width)
      fail("its frames are stored as fields");
    if (decoder_ == nullptr || !is_same_session(setup, setup_)) {
      // VP9 may do that, and then refers to pictures of the old size.
      if (decoder_ != nullptr && packet_.access == RandomAccess::none)
        fail("its size changes between key frames");
      hand_over(newest_);
      destroy_decoder();
      decoder_ = session_for(setup);
    }
    setup_ = setup;
    std::memcpy(&format_, &format, sizeof format);
    return static_cast<int>(setup_.decoder.ulNumDecodeSurfaces);
  }

  CUvideodecoder session_for(const NvdecSetup& setup) {
    try {
      return idle_sessions_ ? idle_sessions_->start(setup, packet_.access != RandomAccess::closed)
                            : start_session(setup);
    } catch (const std::exception&) {
      // A batch's idle buffers may have the memory that it needs.
      if (!pipeline::drop_freed_buffers(*device_)) throw;
      return start_session(setup);
    }
  }

  int on_picture(CUVIDPICPARAMS& picture) {
    if (decoder_ == nullptr) fail("a picture came before its sequence header");
    if (picture.field_pic_flag == 0 || picture.second_field == 0)
      packet_of_surface_.at(picture.CurrPicIdx) = packet_.index;
    check_cuvid(cuvid_.decode_picture(decoder_, &picture), "decode a picture");
    return 1;
  }

  int on_display(CUVIDPARSERDISPINFO& picture) {
    std::swap(earlier_, newest_);
    // The parser mixes up timestamps, so none is used. The other codecs show a picture with its own packet.
    newest_.packet_index =
        has_nal_units(codec_) ? packet_of_surface_.at(picture.picture_index) : packet_.index;
    newest_.frame = frames_->acquire(setup_.image, memory_, *device_);
    start_copy(picture, newest_);
    cuvidDecodeStatus status = status_of(picture);
    if (status == cuvidDecodeStatus_InProgress) {
      newest_.copied->wait();
      status = status_of(picture);
    }
    newest_.is_damaged = status == cuvidDecodeStatus_Error || status == cuvidDecodeStatus_Error_Concealed;
    // Where pictures may wait, one is handed over with the next. Its copy is done by then, which saves a
    // sleep.
    hand_over(display_delay_ > 0 ? earlier_ : newest_);
    return 1;
  }

  [[nodiscard]] cuvidDecodeStatus status_of(const CUVIDPARSERDISPINFO& picture) const {
    CUVIDGETDECODESTATUS status = {};
    // Not every GPU and codec can tell.
    const bool can_tell = cuvid_.get_decode_status(decoder_, picture.picture_index, &status) == CUDA_SUCCESS;
    return can_tell ? status.decodeStatus : cuvidDecodeStatus_Invalid;
  }

  void hand_over(Copy& copy) {
    if (!copy.frame) return;
    copy.copied->wait();
    Frame frame = std::exchange(copy.frame, {});
    // To the CPU's kernels it is memory like any other.
    if (memory_ == Memory::pinned) frame.view.memory = Memory::host;
    listener_(std::move(frame), copy.packet_index, copy.is_damaged);
  }

  /// The session has one surface to map, and a frame may be held for long. It can be unmapped at once, since
  /// the next picture is written to it on the same stream.
  void start_copy(const CUVIDPARSERDISPINFO& picture, Copy& copy) {
    const Executor on = stream_->executor();
    CUVIDPROCPARAMS processing = {};
    processing.progressive_frame = picture.progressive_frame;
    processing.top_field_first = picture.top_field_first;
    processing.unpaired_field = picture.repeat_first_field < 0 ? 1 : 0;
    processing.output_stream = on.stream;
    unsigned long long surface = 0;
    unsigned pitch = 0;
    check_cuvid(cuvid_.map_frame(decoder_, picture.picture_index, &surface, &pitch, &processing),
                "map a picture");
    try {
      kernels::copy(shown_part_of(reinterpret_cast<std::uint8_t*>(surface), static_cast<int>(pitch), setup_),
                    copy.frame.view, on);
      stream_->record(*copy.copied);
    } catch (...) {
      // The first failure is the one to tell.
      static_cast<void>(cuvid_.unmap_frame(decoder_, surface));
      throw;
    }
    check_cuvid(cuvid_.unmap_frame(decoder_, surface), "unmap a picture");
  }

  const Cuvid& cuvid_ = *find_cuvid();
  VideoCodec codec_;
  int display_delay_;
  ParameterSets sets_;
  /// Since the last key frame.
  bool has_new_sets_ = false;
  std::vector<kernels::Rect> shown_parts_;
  Memory memory_;
  FrameListener listener_;
  std::shared_ptr<GrowingFramePool> frames_;
  std::shared_ptr<IdleSessions> idle_sessions_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  Copy earlier_;
  Copy newest_;
  CUvideoparser parser_ = nullptr;
  CUvideodecoder decoder_ = nullptr;
  CUVIDEOFORMAT format_ = {};
  NvdecSetup setup_;
  /// The one being parsed.
  PacketInfo packet_;
  std::array<std::int64_t, 64> packet_of_surface_ = {};
  std::exception_ptr failure_;
};

}  // namespace

bool has_nvdec() { return find_cuvid() != nullptr; }

std::shared_ptr<IdleSessions> make_idle_sessions() { return std::make_shared<IdleSessions>(); }

std::unique_ptr<Decoder> make_nvdec_decoder(VideoCodec codec, const DecodeRequest& request,
                                            FrameListener listener) {
  return std::make_unique<NvdecDecoder>(codec, request, std::move(listener));
}

}  // namespace camlane::media
