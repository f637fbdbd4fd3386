#include "kernels/layers.cuh"
#include "kernels/mask/cells.hpp"

namespace camlane::kernels::cuda {
namespace {

struct AreaLayers {
  struct Area {
    Bounds bounds;
    CellGrid grid;
    std::uint8_t region;
  };

  std::array<Area, kLayersInPage> areas;
  int area_count;
  MaskSettings settings;

  __device__ int count() const { return area_count; }

  __device__ bool touches(int layer, const Rect& rect) const {
    const Bounds bounds = areas[layer].bounds;
    return bounds.meets(rect);
  }

  __device__ __forceinline__ void paint(int layer, int x, int y, Patch& patch) const {
    const Area area = areas[layer];
    const Bounds bounds = area.bounds;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      // Places outside the area are moved into it, so that no branch stands between the loads.
      const int inner_y = min(max(y + row, bounds.top), bounds.bottom - 1);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int inner_x = min(max(x + i, bounds.left), bounds.right - 1);
        const std::uint32_t color = color_at(layer, area.grid, inner_x, inner_y);
        const bool in_region =
            area.region == 0 || load_pixel<1>(settings.regions, inner_x, inner_y) == area.region;
        if (in_region && bounds.holds(x + i, y + row)) patch[row][i] = color;
      }
    }
  }

  __device__ __forceinline__ std::uint32_t color_at(int layer, const CellGrid& grid, int x, int y) const {
    if (settings.style == MaskStyle::fill) return kOpaque;
    const CellColors& colors = (*settings.scratch)[layer];
    const CellBlend across = grid.x.blend_at(x, settings.style);
    const CellBlend down = grid.y.blend_at(y, settings.style);
    if (settings.style == MaskStyle::pixelate) return colors[down.first][across.first];
    return mix(mix(colors[down.first][across.first], colors[down.second][across.first], down.weight),
               mix(colors[down.first][across.second], colors[down.second][across.second], down.weight),
               across.weight);
  }
};

/// A warp for each cell, with a lane for each column of its samples.
template <int kChannels>
__global__ void cell_colors_kernel(const __grid_constant__ AreaLayers layers, Plane in) {
  static_assert(kMaxCellSamples == 32);
  const int layer = blockIdx.x;
  const int row = blockIdx.y;
  const int column = threadIdx.y;
  const int lane = threadIdx.x;
  const CellGrid grid = layers.areas[layer].grid;
  if (column >= grid.x.cells || row >= grid.y.cells) return;
  const CellSamples across = grid.x.samples_of(column);
  const CellSamples down = grid.y.samples_of(row);
  Words<kMaxCellSamples> pixels = {};
#pragma unroll
  for (int i = 0; i < kMaxCellSamples; ++i) {
    if (lane < across.count && i < down.count)
      pixels[i] = load_pixel<kChannels>(in, across.first + lane * across.step, down.first + i * down.step);
  }
  ChannelSums sums = {};
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
#pragma unroll
    for (int i = 0; i < kMaxCellSamples; ++i) sums[c] += channel(pixels[i], c);
    sums[c] = sum_over_lanes<kWarp>(sums[c]);
  }
  if (lane == 0) (*layers.settings.scratch)[layer][row][column] = mean_color(sums, across.count * down.count);
}

template <int kChannels>
void mask_by_pages(const ImageView& in, const ImageView& out, std::span<const MaskArea> areas,
                   const MaskSettings& settings, CudaStream stream) {
  const ImageView* under = &in;
  do {
    AreaLayers page = {{}, static_cast<int>(std::min<std::size_t>(areas.size(), kLayersInPage)), settings};
    for (int i = 0; i < page.area_count; ++i)
      page.areas[i] = {bounds_of(areas[i].rect), cells_of(areas[i].rect, in.format.size()), areas[i].region};
    if (page.area_count > 0 && settings.style != MaskStyle::fill) {
      launch(cell_colors_kernel<kChannels>, dim3(page.area_count, kMaxMaskCells), dim3(32, kMaxMaskCells), 0,
             stream, page, in.plane());
    }
    launch_layers<kChannels>(page, *under, out, stream);
    under = &out;
    areas = areas.subspan(page.area_count);
  } while (!areas.empty());
}

}  // namespace

void mask(const ImageView& in, const ImageView& out, std::span<const MaskArea> areas,
          const MaskSettings& settings, CudaStream stream) {
  if (in.is_gray()) return mask_by_pages<1>(in, out, areas, settings, stream);
  mask_by_pages<4>(in, out, areas, settings, stream);
}

}  // namespace camlane::kernels::cuda
