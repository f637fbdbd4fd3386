#pragma once

#include "kernels/check/operation.hpp"
#include "kernels/mask/mask.hpp"
#include "kernels/morphology/morphology.hpp"

// What the kernels' check files, NAME/NAME_check.cpp, provide.
namespace camlane::kernels {

// Single calls, for the benchmarks and tests.
Operation rgba_operation(const ImageFormat& in);
Operation demosaic_operation(const ImageFormat& in);
Operation yuv420_operation(Size size, PixelFormat pixel = PixelFormat::nv12, Color color = {});
Operation gray_operation(Size size);
Operation bilateral_operation(const ImageFormat& in, const BilateralParams& params);
Operation orient_operation(const ImageFormat& in, Orientation orientation);
Operation overlay_operation(Size size, int boxes);
Operation mask_operation(const ImageFormat& in, MaskStyle style, int areas);
Operation crop_operation(const ImageFormat& in, int offset, Size size);
Operation resize_operation(const ImageFormat& in, Size size, ResizeFilter filter);
Operation morphology_operation(const ImageFormat& in, Morphology kind, int window);
Operation add_operation(Size size, const std::vector<float>& weights);
Operation adjust_operation(const ImageFormat& in, const Adjustment& adjustment);
Operation denoise_operation(Size size);
Operation moving_denoise_operation(Size size);
Operation guides_operation(Size size, double curvature);
Operation stats_operation(const ImageFormat& in);
Operation tensor_operation(const ImageFormat& in, const TensorFormat& format);

// Each kernel with all its options, on a picture of this size.
std::vector<Operation> add_cases(Size size);
std::vector<Operation> adjust_cases(Size size);
std::vector<Operation> bilateral_cases(Size size);
std::vector<Operation> convert_cases(Size size);
std::vector<Operation> copy_cases(Size size);
std::vector<Operation> demosaic_cases(Size size);
std::vector<Operation> denoise_cases(Size size);
std::vector<Operation> draw_cases(Size size);
std::vector<Operation> guides_cases(Size size);
std::vector<Operation> mask_cases(Size size);
std::vector<Operation> morphology_cases(Size size);
std::vector<Operation> orient_cases(Size size);
std::vector<Operation> overlay_cases(Size size);
std::vector<Operation> remap_cases(Size size);
std::vector<Operation> resize_cases(Size size);
std::vector<Operation> stats_cases(Size size);
std::vector<Operation> surround_cases(Size size);
std::vector<Operation> tensor_cases(Size size);

}  // namespace camlane::kernels
