#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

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

std::unique_ptr<Sink> make_null_sink(bool download) { return std::make_unique<NullSink>(download); }

}  // namespace camlane::stages
