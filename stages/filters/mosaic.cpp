#include <opencv2/imgproc.hpp>

#include "kernels/draw/draw.hpp"
#include "kernels/resize/resize.hpp"
#include "stages/filters/filters.hpp"
#include "stages/filters/panes.hpp"
#include "stages/filters/sizing.hpp"

namespace camlane::stages {
namespace {

using kernels::Rect;

/// A line of text, drawn beforehand, for the corner of a tile.
class Label {
 public:
  Label() = default;

  Label(const std::string& text, const Rect& tile, Device& device) {
    const double scale = std::max(0.35, tile.height / 720.0);
    const int thickness = std::max(1, static_cast<int>(std::lround(1.6 * scale)));
    int descent = 0;
    const cv::Size ink = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, thickness, &descent);
    place_ = {tile.x, tile.y, std::min(ink.width + 2 * descent, tile.width),
              std::min(ink.height + 2 * descent, tile.height)};
    cv::Mat mask = cv::Mat::zeros(place_.height, place_.width, CV_8U);
    cv::putText(mask, text, {descent, ink.height + descent * 3 / 4}, cv::FONT_HERSHEY_SIMPLEX, scale, 255,
                thickness, cv::LINE_AA);
    pixels_ = device.copy_in(std::as_bytes(std::span(mask.data, mask.total())));
  }

  void draw(const Work& work) const {
    if (!pixels_) return;
    const ImageView mask = {{PixelFormat::gray, place_.width, place_.height},
                            {{{pixels_.get(), place_.width}}}};
    kernels::stamp(mask, work.output.region(place_), work.on);
  }

 private:
  Rect place_;
  Buffer pixels_ = no_buffer();
};

struct MosaicParams {
  std::optional<int> columns;
  std::optional<int> width;
  std::optional<int> height;
  bool labels = true;
  std::vector<PaneParams> panes;
};

class Mosaic final : public Stage {
 public:
  explicit Mosaic(const StageSetup& setup) : params_(setup.params.get<MosaicParams>()) {
    const int count = static_cast<int>(setup.joined.size());
    columns_ = params_.columns.value_or(static_cast<int>(std::ceil(std::sqrt(count))));
    rows_ = (count + columns_ - 1) / columns_;
    std::vector<Pane> panes = find_panes(params_.panes, setup);
    if (has_panes()) format_ = screen_for(panes);
    for (int input = 0; input < count && !has_panes(); ++input) panes.push_back({input, {}});
    const bool branches =
        std::any_of(setup.joined.begin(), setup.joined.end(),
                    [&](const JoinedInput& input) { return input.from != setup.joined[0].from; });
    for (const Pane& pane : panes) {
      const JoinedInput& input = setup.joined[pane.input];
      Tile& tile = tiles_.emplace_back();
      tile.input = pane.input;
      tile.cell = pane.cell;
      tile.name = input.camera + (branches && !has_panes() ? ": " + input.from : "");
    }
  }

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    // The grid keeps its first size, whatever the cameras do later.
    const FrameFormat format = format_ ? *format_ : first_format(inputs);
    const auto [width, height] = format.image.size();
    if (!has_panes() && (width < columns_ || height < rows_))
      refuse("{} columns and {} rows do not fit in {}x{}", columns_, rows_, width, height);
    return format;
  }

  void prepare(InputFormats inputs, Device& device) override {
    format_ = output_format(inputs);
    place_tiles(inputs);
    for (Tile& tile : tiles_) {
      tile.missing = Label(tile.name + ": NO SIGNAL", tile.cell, device);
      if (!params_.labels) continue;
      tile.current = Label(tile.name, tile.cell, device);
      tile.ended = Label(tile.name + ": ENDED", tile.cell, device);
    }
  }

  [[nodiscard]] Placement placement_of(const Work& work, int input) const override {
    const auto tile =
        std::find_if(tiles_.begin(), tiles_.end(), [&](const Tile& one) { return one.input == input; });
    return {whole(work.inputs[input].format.size()), tile != tiles_.end() ? tile->picture : Rect()};
  }

  void enqueue(const Work& work) override {
    if (has_gaps_) kernels::fill(work.output, kernels::Fill::black, work.on);
    for (const Tile& tile : tiles_) {
      const ImageView& picture = work.inputs[tile.input];
      if (picture.empty()) {
        kernels::fill(work.output.region(tile.cell), kernels::Fill::hatch, work.on);
        tile.missing.draw(work);
      } else {
        if (has_panes() && tile.picture != tile.cell)
          kernels::fill(work.output.region(tile.cell), kernels::Fill::black, work.on);
        kernels::resize(picture, work.output.region(tile.picture), kernels::ResizeFilter::area, work.on);
        const Label& label = work.presence[tile.input] == Presence::ended ? tile.ended : tile.current;
        label.draw(work);
      }
    }
  }

 private:
  struct Tile {
    int input = 0;
    std::string name;
    Rect cell;
    Rect picture;
    Label current;
    Label ended;
    Label missing;
  };

  [[nodiscard]] bool has_panes() const { return !params_.panes.empty(); }

  [[nodiscard]] FrameFormat screen_for(const std::vector<Pane>& panes) const {
    if (params_.columns) refuse("it takes \"columns\" or \"panes\", and not both");
    Size needed;
    for (const auto& [input, cell] : panes)
      needed = {std::max(needed.width, cell.x + cell.width), std::max(needed.height, cell.y + cell.height)};
    const Size size =
        size_from(params_.width.value_or(needed.width), params_.height.value_or(needed.height), needed);
    if (size.width < needed.width || size.height < needed.height)
      refuse("its panes reach to {}, and it is only {}", kernels::to_string(needed),
             kernels::to_string(size));
    return {{PixelFormat::rgba, size.width, size.height}};
  }

  [[nodiscard]] Rect cell_in_grid(int index) const {
    const auto [width, height] = format_->image.size();
    const int column = index % columns_;
    const int row = index / columns_;
    const int left = column * width / columns_;
    const int top = row * height / rows_;
    return {left, top, (column + 1) * width / columns_ - left, (row + 1) * height / rows_ - top};
  }

  void place_tiles(InputFormats inputs) {
    std::int64_t covered = 0;
    for (Tile& tile : tiles_) {
      if (!has_panes()) tile.cell = cell_in_grid(tile.input);
      tile.picture = tile.cell;
      if (inputs[tile.input]) {
        const Rect fitted = kernels::letterbox(shown_size(*inputs[tile.input], format_->pixel_shape),
                                               {tile.cell.width, tile.cell.height});
        tile.picture = {tile.cell.x + fitted.x, tile.cell.y + fitted.y, fitted.width, fitted.height};
      }
      covered += std::int64_t{tile.picture.width} * tile.picture.height;
    }
    // Panes may overlap, so their areas say nothing.
    has_gaps_ = has_panes() || covered < std::int64_t{format_->image.width} * format_->image.height;
  }

  /// Tiles as large as the largest input, within 1080p for the whole.
  [[nodiscard]] FrameFormat first_format(InputFormats inputs) const {
    const auto area = [](const std::optional<FrameFormat>& format) {
      return format ? format->image.width * format->image.height : 0;
    };
    const FrameFormat& largest = **std::max_element(
        inputs.begin(), inputs.end(), [&](const auto& a, const auto& b) { return area(a) < area(b); });
    const double scale =
        std::min({1.0, 1920.0 / columns_ / largest.image.width, 1080.0 / rows_ / largest.image.height});
    const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
    return largest.with_size(
        size_from(params_.width, params_.height,
                  {columns_ * scaled(largest.image.width), rows_ * scaled(largest.image.height)}));
  }

  MosaicParams params_;
  std::vector<Tile> tiles_;
  int columns_;
  int rows_;
  std::optional<FrameFormat> format_;
  bool has_gaps_ = false;
};

}  // namespace

StageInfo mosaic_stage() {
  return {.type = "mosaic",
          .summary =
              "Joins the cameras, or branches, into a grid or into panes. `cameras`, not `from`, orders the "
              "tiles. A lost camera's tile is hatched.",
          .params = {param::number("columns", &MosaicParams::columns, 1, 256,
                                   "The default makes the grid about square."),
                     param::number("width", &MosaicParams::width, 1, kernels::kMaxImageSide,
                                   "Of the whole grid. By default tiles keep their size, within 1920x1080 in "
                                   "all, and panes just fit."),
                     param::number("height", &MosaicParams::height, 1, kernels::kMaxImageSide, "Likewise."),
                     param::flag("labels", &MosaicParams::labels,
                                 "Writes each tile's name on it. The font has only ASCII."),
                     param::maps(
                         "panes", &MosaicParams::panes, pane_params(),
                         "In place of a grid. Later ones lie on top, and an input with none is not shown.")},
          .make = make_stage<Mosaic>,
          .accepts = kRgbaOnly,
          .joins = true,
          .is_pure = true,
          .boxes = BoxHandling::moves,
          .has_fixed_inputs = [](const Params& params) { return !params.get<MosaicParams>().panes.empty(); }};
}

}  // namespace camlane::stages
