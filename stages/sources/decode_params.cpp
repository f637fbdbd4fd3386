#include "stages/sources/decode_params.hpp"

#include <map>
#include <mutex>

#include "media/nvdec/nvdec_decoder.hpp"

namespace camlane::stages {
namespace {

struct DecodeParams {
  std::optional<double> max_gb;
  std::optional<int> sessions;
};

struct SharedBudgets {
  std::mutex mutex;
  std::map<const Device*, std::shared_ptr<DecodeBudget>> by_device;
};

SharedBudgets& shared_budgets() {
  static SharedBudgets budgets;
  return budgets;
}

std::shared_ptr<DecodeBudget> new_decode_budget(const Config& config, const Device& device,
                                                std::shared_ptr<IdleSessions> idle_sessions) {
  constexpr std::size_t kDefaultBytes = 2'000'000'000;
  const auto params = config.section<DecodeParams>();
  const std::size_t bytes = params.max_gb ? static_cast<std::size_t>(*params.max_gb * 1e9)
                                          : std::min(kDefaultBytes, device.free_bytes() / 4);
  return std::make_shared<DecodeBudget>(bytes, params.sessions, std::move(idle_sessions));
}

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
  SharedBudgets& shared = shared_budgets();
  const std::lock_guard lock(shared.mutex);
  const auto found = shared.by_device.find(&context.device);
  if (found != shared.by_device.end()) return found->second;
  return new_decode_budget(context.config, context.device, nullptr);
}

SharedDecoders::SharedDecoders(const Config& config, const Device& device) : device_(device) {
  device.bind_thread();
  const std::lock_guard lock(shared_budgets().mutex);
  shared_budgets().by_device[&device] = new_decode_budget(config, device, make_idle_sessions());
}

SharedDecoders::~SharedDecoders() {
  const std::lock_guard lock(shared_budgets().mutex);
  shared_budgets().by_device.erase(&device_);
}

}  // namespace camlane::stages
