#include "media/cameras/v4l2_modes.hpp"
#include "stages/sources/stream_source.hpp"

namespace camlane::stages {
namespace {

class V4l2Source final : public StreamSource {
 public:
  V4l2Source(const SourceSetup& setup, fs::path device)
      : StreamSource(setup, true), device_(std::move(device)) {
    make_element("v4l2src");
  }

 private:
  /// The mode is chosen anew each time, since another camera may have been plugged in.
  GstElement* add_elements(const Pipe& pipe) override {
    const Size size = {params().integer_or("width", 0), params().integer_or("height", 0)};
    const double fps = params().number_or("fps", 0);
    caps_ = choose_mode(query_v4l2(device_, size, fps).modes, size, fps).caps();
    Owned<GstElement> source = make_element("v4l2src");
    set_if_present(source.get(), "device", device_.string());
    set_if_present(source.get(), "io-mode", "mmap");
    Owned<GstElement> filter = make_element("capsfilter");
    set_if_present(filter.get(), "caps", caps_);
    return pipe.append(chain_of(std::move(source), std::move(filter)));
  }

  [[nodiscard]] std::string elements_text() const override {
    return fmt::format("v4l2src device={} ! {}", device_.string(), caps_);
  }
  std::string explain(const PipeError& error) override {
    return explain_v4l2_error(device_.string(), StreamSource::explain(error));
  }

  fs::path device_;
  std::string caps_;
};

}  // namespace

std::unique_ptr<Source> make_v4l2_source(const SourceSetup& setup, const fs::path& device) {
  return std::make_unique<V4l2Source>(setup, device);
}

}  // namespace camlane::stages
