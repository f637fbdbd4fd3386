#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

struct NullParams {
  bool download = true;
};

class NullSink final : public Sink {
 public:
  explicit NullSink(bool download) : download_(download) {}

  [[nodiscard]] FrameRequirements requirements() const override {
    return {.pixels = {}, .on_host = download_};
  }
  [[nodiscard]] bool is_instant() const override { return true; }
  void write(const Frame& /*frame*/, const StopDeadline& /*deadline*/) override {}

 private:
  bool download_;
};

}  // namespace

ParamTable null_params() {
  return {param::flag("download", &NullParams::download, "For null: false leaves the frames on the GPU.")};
}

std::unique_ptr<Sink> make_null_sink(const SinkSetup& setup) {
  return std::make_unique<NullSink>(setup.output.params.get<NullParams>().download);
}

std::unique_ptr<Sink> make_discarding_sink() { return std::make_unique<NullSink>(true); }

}  // namespace camlane::stages
