#include "stages/rig/calibration.hpp"

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "media/files/file_reader.hpp"
#include "media/pictures/host_picture.hpp"
#include "media/pictures/opencv.hpp"
#include "media/pictures/pictures.hpp"
#include "stages/rig/lens_file.hpp"

namespace camlane::stages {
namespace {

using Corners = std::vector<cv::Point2f>;

/// Gathers the board's corners from pictures and videos.
class BoardViews {
 public:
  explicit BoardViews(Size board) : board_(board.width, board.height) {}

  std::vector<std::string> names;
  std::vector<Corners> corners;
  cv::Size picture;

  void add_input(const fs::path& path) {
    if (fs::is_regular_file(path)) {
      if (is_picture_file(path)) {
        add_picture(path);
      } else {
        add_video(path);
      }
      return;
    }
    const std::vector<fs::path> files = find_sequence(path);
    if (files.empty()) refuse("{}: no such file", path.string());
    for (const fs::path& file : files) add_picture(file);
  }

  /// Skips the views of any size but the commonest.
  void keep_one_size() {
    const auto count_of = [&](cv::Size size) { return std::count(sizes_.begin(), sizes_.end(), size); };
    for (const cv::Size size : sizes_) picture = count_of(size) > count_of(picture) ? size : picture;
    for (auto i = std::ssize(sizes_) - 1; i >= 0; --i) {
      if (sizes_[i] == picture) continue;
      skip(names[i], fmt::format("it is {}x{}, and the others are {}x{}", sizes_[i].width, sizes_[i].height,
                                 picture.width, picture.height));
      names.erase(names.begin() + i);
      corners.erase(corners.begin() + i);
    }
  }

  void skip(const std::string& name, const std::string& why) const { log::warn("skipped {}: {}", name, why); }

 private:
  void add_picture(const fs::path& path) {
    try {
      if (const std::string why = add(path.string(), read_picture(path).as_rgba()); !why.empty())
        skip(path.string(), why);
    } catch (const Refusal& refusal) {
      skip(path.string(), refusal.what());
    }
  }

  void add_video(const fs::path& path) {
    constexpr int kMostTried = 60;
    FileReader reader({{path}}, {.camera = path.string(), .decoder = Preference::software}, {});
    const Flag never;
    try {
      reader.open(never);
    } catch (const Refusal& refusal) {
      skip(path.string(), refusal.what());
      return;
    }
    const Nanos step = reader.info().duration / kMostTried;
    HostPicture rgba;
    HostPicture upright;
    std::optional<Nanos> due;
    for (int number = 0; std::optional<Decoded> decoded = reader.next(never); ++number) {
      if (due && decoded->time < *due) continue;
      due = decoded->time + step;

      const FrameFormat format = decoded->frame.format.with_pixel(PixelFormat::rgba);
      HostConverter()(decoded->frame.view, rgba.reset(format.image));

      kernels::orient(rgba.view(), upright.reset(format.with_size(format.upright_size()).image),
                      format.orientation, Executor::cpu());
      const std::string name = fmt::format("{} frame {}", path.string(), number);
      if (const std::string why = add(name, as_mat(upright.view())); !why.empty()) skip(name, why);
    }
  }

  /// Returns why not, or nothing.
  std::string add(const std::string& name, const cv::Mat& rgba) {
    cv::Mat gray;
    cv::cvtColor(rgba, gray, cv::COLOR_RGBA2GRAY);
    Corners found;
    const int flags = cv::CALIB_CB_ADAPTIVE_THRESH | cv::CALIB_CB_NORMALIZE_IMAGE | cv::CALIB_CB_FAST_CHECK;
    if (std::min(gray.cols, gray.rows) < 32 || !(cv::findChessboardCorners(gray, board_, found, flags) ||
                                                 cv::findChessboardCornersSB(gray, board_, found))) {
      return fmt::format("no board with {}x{} inner corners was found", board_.width, board_.height);
    }
    double gap = 1e9;
    for (std::size_t i = 1; i < found.size(); ++i) gap = std::min(gap, cv::norm(found[i] - found[i - 1]));
    // The window must not reach the next corner.
    const int reach = std::clamp(static_cast<int>(gap / 2), 2, 11);
    cv::cornerSubPix(gray, found, {reach, reach}, {-1, -1},
                     {cv::TermCriteria::EPS + cv::TermCriteria::COUNT, 50, 0.001});
    for (std::size_t i = 0; i < corners.size(); ++i) {
      if (cv::norm(found, corners[i], cv::NORM_INF) < 2) return "the board is where it was in " + names[i];
    }
    sizes_.push_back(gray.size());
    names.push_back(name);
    corners.push_back(found);
    return "";
  }

  cv::Size board_;
  std::vector<cv::Size> sizes_;
};

/// Returns the error in pixels, which is huge if the solver gives up.
double solve_lens(const std::vector<Corners>& corners, Size board, Lens& lens) {
  std::vector<cv::Point3f> grid;
  for (int row = 0; row < board.height; ++row) {
    for (int column = 0; column < board.width; ++column) grid.emplace_back(column, row, 0);
  }
  const std::vector grids(corners.size(), grid);
  const cv::Size size(lens.size.width, lens.size.height);
  const cv::TermCriteria until(cv::TermCriteria::EPS + cv::TermCriteria::COUNT, 100, 1e-9);
  double best = 1e9;
  // A fisheye's solver settles on nonsense from a poor first focal length, so several are tried.
  for (const double focal : {size.width / CV_PI, size.width / 4.5, size.width / 2.0, size.width / 1.2}) {
    cv::Mat matrix(cv::Matx33d(focal, 0, size.width / 2.0, 0, focal, size.height / 2.0, 0, 0, 1));
    cv::Mat distortion = cv::Mat::zeros(lens.model == LensModel::fisheye ? 4 : 5, 1, CV_64F);
    std::vector<cv::Mat> turns;
    std::vector<cv::Mat> shifts;
    try {
      const int flags = cv::fisheye::CALIB_RECOMPUTE_EXTRINSIC | cv::fisheye::CALIB_FIX_SKEW |
                        cv::fisheye::CALIB_USE_INTRINSIC_GUESS;
      const double error =
          lens.model == LensModel::fisheye
              ? cv::fisheye::calibrate(grids, corners, size, matrix, distortion, turns, shifts, flags, until)
              : cv::calibrateCamera(grids, corners, size, matrix, distortion, turns, shifts, 0, until);
      if (!(error < best)) continue;
      best = error;
      lens.matrix = matrix;
      lens.distortion = distortion;
    } catch (const cv::Exception& error) {
      log::debug("calibration from a focal length of {:.0f}: {}", focal, error.err);
    }
    if (lens.model == LensModel::pinhole) break;
  }
  return best;
}

/// The share of the picture within the outline of all corners.
double coverage_of(const BoardViews& views) {
  Corners all;
  for (const Corners& corners : views.corners) all.insert(all.end(), corners.begin(), corners.end());
  Corners outline;
  cv::convexHull(all, outline);
  return cv::contourArea(outline) / views.picture.area();
}

}  // namespace

Calibration calibrate_lens(const CalibrationRequest& request) {
  BoardViews views(request.board);
  for (const std::string& input : request.inputs) views.add_input(input);
  views.keep_one_size();
  if (views.corners.size() < 3) {
    refuse(
        "the board was found in {} pictures, and at least 3 are needed; --board counts inner corners, one "
        "fewer than the squares each way",
        views.corners.size());
  }
  Lens lens;
  lens.model = request.fisheye ? LensModel::fisheye : LensModel::pinhole;
  lens.size = {views.picture.width, views.picture.height};
  const double error = solve_lens(views.corners, request.board, lens);
  if (error > 20)
    fail("no {} lens fits these pictures; try the other --model, or more pictures with the board tilted",
         name_of(lens.model));
  const double coverage = coverage_of(views);
  if (coverage < 0.5 || views.corners.size() < 8) {
    log::warn(
        "poor coverage: {} boards span {:.0f}% of the picture, and the lens is only a guess elsewhere; take "
        "15 or more, into the edges and corners",
        views.corners.size(), 100 * coverage);
  }
  if (error > 1) log::warn("an error over 1 px suggests blurred pictures, a bent board or the wrong --model");
  return {lens_file_text(lens, request.output, error),
          fmt::format("{} pictures of {}, coverage {:.0f}%\nfx {:.2f}, fy {:.2f}, cx {:.2f}, cy "
                      "{:.2f}\nreprojection error {:.3f} px",
                      views.corners.size(), kernels::to_string(lens.size), 100 * coverage, lens.matrix(0, 0),
                      lens.matrix(1, 1), lens.matrix(0, 2), lens.matrix(1, 2), error)};
}

}  // namespace camlane::stages
