#include "kernels/stats/stats.hpp"

#include "stages/filters/filters.hpp"
#include "stages/filters/stats_file.hpp"

namespace camlane::stages {
namespace {

struct StatsParams {
  fs::path file;
  bool overwrite = false;
};

class Statistics final : public Stage {
 public:
  explicit Statistics(const StageSetup& setup)
      : name_(setup.name), camera_{setup.feed, setup.live, setup.deadline} {
    const auto& params = setup.params.get<StatsParams>();
    if (!params.file.empty()) file_ = StatsFile::share(setup, params.file, params.overwrite);
  }

  ~Statistics() override {
    if (file_) file_->withdraw();
  }
  Statistics(const Statistics&) = delete;
  Statistics& operator=(const Statistics&) = delete;

  void prepare(InputFormats /*inputs*/, Device& device) override {
    if (!parts_) parts_ = device.allocate(kMaxInFlight * sizeof(kernels::StatsParts), device.host_memory());
  }

  void enqueue(const Work& work) override { kernels::stats(work.input(), parts(work), work.on); }

  void completed(const Work& work) override {
    const kernels::Stats stats = kernels::total(*parts(work));
    const double pixels = 1.0 * work.input().width() * work.input().height();
    if (file_) file_->add(camera_, work.info.number, stats, pixels);
    for (int c = 0; c < 3; ++c) sums_[c] += static_cast<double>(stats.sum[c]);
    pixels_ += pixels;
  }

  void finish() override {
    if (file_) {
      std::exchange(file_, nullptr)->leave(camera_);
      return;
    }
    if (pixels_ > 0)
      log::info("stage \"{}\": \"{}\" has the mean colour {:.2f}, {:.2f}, {:.2f}", name_, camera_.name,
                sums_[0] / pixels_, sums_[1] / pixels_, sums_[2] / pixels_);
  }

 private:
  [[nodiscard]] kernels::StatsParts* parts(const Work& work) const {
    return reinterpret_cast<kernels::StatsParts*>(parts_.get()) + work.slot;
  }

  std::string name_;
  StatsFile::Camera camera_;
  std::shared_ptr<StatsFile> file_;
  Buffer parts_ = no_buffer();
  std::array<double, 3> sums_ = {};
  double pixels_ = 0;
};

}  // namespace

StageInfo stats_stage() {
  return {.type = "stats",
          .summary =
              "Takes each frame's exact sum, mean, minimum and maximum of red, green and blue. The picture "
              "passes through.",
          .params = {param::path("file", &StatsParams::file,
                                 "A CSV file with a row for each frame; it may use {camera} and {run}. "
                                 "Without one, the run's mean is logged.")
                         .written(),
                     param::flag("overwrite", &StatsParams::overwrite, "Replaces an existing file.")},
          .make = make_stage<Statistics>,
          .observes = true,
          .boxes = BoxHandling::keeps};
}

}  // namespace camlane::stages
