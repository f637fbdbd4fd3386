// In place of this folder's other sources, in a build without CUDA or without NVDEC's headers.

#include "media/nvdec/nvdec_decoder.hpp"

namespace camlane::media {

bool has_nvdec() { return false; }

std::shared_ptr<NvdecFramePool> make_nvdec_frame_pool() { return nullptr; }

std::unique_ptr<Decoder> make_nvdec_decoder(VideoCodec /*codec*/, const DecodeRequest& /*request*/,
                                            FrameListener /*listener*/) {
  fail("this build cannot call NVDEC");
}

}  // namespace camlane::media
