#include "stages/sources/decode_params.hpp"

namespace camlane::stages {
namespace {

struct DecodeParams {
  std::optional<double> max_gb;
  std::optional<int> sessions;
};

}  // namespace

Section decode_section() {
  return {
      param::section("decode", "How files share the GPU's decoders."),
      {param::number(
           "max_gb", &DecodeParams::max_gb, 0, 1000,
           "The GPU memory for more sessions and for frames decoded ahead, over all files. The default is 2, "
           "or a quarter of what is free if that is less."),
       param::number(
           "sessions", &DecodeParams::sessions, 1, 64,
           "How many decoders each file is split among, software ones too. By default NVDEC sessions are "
           "added while they pay.")}};
}

std::shared_ptr<DecodeBudget> make_decode_budget(const RunContext& context) {
  constexpr std::size_t kDefaultBytes = 2'000'000'000;
  const auto params = context.config.section<DecodeParams>();
  const std::size_t bytes = params.max_gb ? static_cast<std::size_t>(*params.max_gb * 1e9)
                                          : std::min(kDefaultBytes, context.device.free_bytes() / 4);
  return std::make_shared<DecodeBudget>(bytes, params.sessions);
}

}  // namespace camlane::stages
