#pragma once

#include "media/decode/decode_budget.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// The config's `decode` section.
Section decode_section();

/// For all the files of a run.
std::shared_ptr<DecodeBudget> make_decode_budget(const RunContext& context);

/// While it lives, the runs on this device share one budget, and leave their NVDEC sessions to each other.
class SharedDecoders {
 public:
  SharedDecoders(const Config& config, const Device& device);
  ~SharedDecoders();
  SharedDecoders(const SharedDecoders&) = delete;
  SharedDecoders& operator=(const SharedDecoders&) = delete;

 private:
  const Device& device_;
};

}  // namespace camlane::stages
