#include "tools/bench/peers/opencv_peer.hpp"

#include <opencv2/imgproc.hpp>

#include "media/pictures/opencv.hpp"

namespace camlane::tools {
namespace {

using kernels::Operation;
using kernels::Picture;
using kernels::PixelFormat;
using media::as_mat;
using Kind = Operation::Settings::Kind;
using Call = std::function<void(cv::Mat& out)>;

Call conversion_to_rgba(const kernels::ImageView& view) {
  const cv::Mat in = as_mat(view);
  const auto by_code = [&](int code) -> Call { return [=](cv::Mat& out) { cv::cvtColor(in, out, code); }; };
  if (view.format.pixel == PixelFormat::rgb) return by_code(cv::COLOR_RGB2RGBA);
  if (view.format.pixel == PixelFormat::bgr) return by_code(cv::COLOR_BGR2RGBA);
  if (view.format.pixel == PixelFormat::gray) return by_code(cv::COLOR_GRAY2RGBA);
  // OpenCV names a pattern by the second row's second and third samples.
  if (view.format.pixel == PixelFormat::bayer_rggb) return by_code(cv::COLOR_BayerBG2RGBA);
  if (view.format.pixel != PixelFormat::nv12 || in.cols % 2 + in.rows % 2 > 0) return {};
  const cv::Mat chroma(in.size() / 2, CV_8UC2, view.planes[1].data, view.planes[1].pitch);
  return [=](cv::Mat& out) { cv::cvtColorTwoPlane(in, chroma, out, cv::COLOR_YUV2RGBA_NV12); };
}

Call bilateral_call(const cv::Mat& in, const kernels::BilateralParams& params) {
  if (params.is_square()) return {};
  cv::Mat colors = in.clone();
  if (in.channels() == 4) cv::cvtColor(in, colors, cv::COLOR_RGBA2RGB);
  return [=](cv::Mat& out) {
    cv::bilateralFilter(colors, out, params.diameter, params.sigma_color, params.sigma_space);
  };
}

/// For the benchmark's tensor, which is RGB with no mean. The buffers are kept, and so are the black bars.
Call tensor_call(const kernels::ImageView& view, const kernels::TensorFormat& format) {
  const Call convert = conversion_to_rgba(view);
  if (!convert) return {};
  const kernels::Rect place = kernels::letterbox(view.format.size(), format.size);
  const int height = format.size.height;
  const cv::Mat canvas = cv::Mat::zeros(height, format.size.width, CV_8UC4);
  const cv::Mat fitted = canvas({place.x, place.y, place.width, place.height});
  const cv::Mat planes(4 * height, canvas.cols, CV_8U);
  std::vector<cv::Mat> channels(4);
  for (int c = 0; c < 4; ++c) channels[c] = planes.rowRange(c * height, (c + 1) * height);
  const int type = format.element == kernels::ElementType::float16 ? CV_16F : CV_32F;
  return [=, rgba = cv::Mat()](cv::Mat& out) mutable {
    convert(rgba);
    cv::resize(rgba, fitted, fitted.size());
    cv::split(canvas, channels.data());
    planes.rowRange(0, 3 * height).convertTo(out, type, format.scale);
  };
}

Call orient_call(const cv::Mat& in, kernels::Orientation way) {
  if (!way.transpose)
    return [=](cv::Mat& out) { cv::flip(in, out, way.mirror_x ? (way.mirror_y ? -1 : 1) : 0); };
  if (way.mirror_x == way.mirror_y) return {};
  return [=](cv::Mat& out) {
    cv::rotate(in, out, way.mirror_x ? cv::ROTATE_90_CLOCKWISE : cv::ROTATE_90_COUNTERCLOCKWISE);
  };
}

/// A table, and then a matrix for the saturation.
Call adjust_call(const cv::Mat& in, const kernels::Adjustment& adjustment) {
  if (in.channels() != 4) return {};
  cv::Mat_<cv::Vec4b> table(1, 256);
  for (int level = 0; level < 256; ++level) {
    table(level)[3] = level;
    for (int c = 0; c < 3; ++c) {
      const double linear = std::min(1.0, adjustment.gain[c] * (level / 255.0));
      table(level)[c] = cv::saturate_cast<std::uint8_t>(255 * std::pow(linear, 1 / adjustment.gamma));
    }
  }
  const double saturation = adjustment.saturation;
  const cv::Matx44d to_gray = cv::Matx41d(1, 1, 1, 0) * cv::Matx14d(0.299, 0.587, 0.114, 0);
  const cv::Matx44d matrix =
      to_gray * (1 - saturation) + cv::Matx44d::diag({saturation, saturation, saturation, 1});
  return [=](cv::Mat& out) {
    cv::LUT(in, table, out);
    if (saturation != 1) cv::transform(out, out, matrix);
  };
}

Call call_for(const Operation& operation, const std::vector<Picture>& inputs) {
  if (operation.settings.kind == Kind::none) return {};
  const cv::Mat in = as_mat(inputs[0].view());
  const cv::Size size(operation.out.width, operation.out.height);
  const cv::Mat square = cv::Mat::ones(operation.settings.window, operation.settings.window, CV_8U);
  switch (operation.settings.kind) {
    case Kind::none: break;
    case Kind::rgba: return conversion_to_rgba(inputs[0].view());
    case Kind::yuv420:
      return in.size() != size ? Call()
                               : [=](cv::Mat& out) { cv::cvtColor(in, out, cv::COLOR_RGBA2YUV_I420); };
    case Kind::gray: return [=](cv::Mat& out) { cv::cvtColor(in, out, cv::COLOR_RGBA2GRAY); };
    case Kind::bilateral: return bilateral_call(in, operation.settings.bilateral);
    case Kind::flip: return orient_call(in, operation.settings.orientation);
    case Kind::adjust: return adjust_call(in, operation.settings.adjustment);
    case Kind::crop:
      return [part = in(cv::Rect({operation.settings.offset, operation.settings.offset}, size))](
                 cv::Mat& out) { part.copyTo(out); };
    case Kind::erode: return [=](cv::Mat& out) { cv::erode(in, out, square); };
    case Kind::dilate: return [=](cv::Mat& out) { cv::dilate(in, out, square); };
    case Kind::resize: {
      const int filter = std::array{cv::INTER_LINEAR, cv::INTER_AREA, cv::INTER_NEAREST}.at(
          static_cast<std::size_t>(operation.settings.filter));
      return [=](cv::Mat& out) { cv::resize(in, out, size, 0, 0, filter); };
    }
    case Kind::add:
      if (inputs.size() != 2) return {};
      return [=, other = as_mat(inputs[1].view()), weights = operation.settings.weights](cv::Mat& out) {
        cv::addWeighted(in, weights[0], other, weights[1], 0, out);
      };
    case Kind::tensor: return tensor_call(inputs[0].view(), operation.settings.tensor);
    case Kind::stats:
      return [=](cv::Mat& out) {
        cv::Scalar totals = cv::sum(in);
        cv::minMaxIdx(in.reshape(1), &totals[2], &totals[3]);
        out = cv::Mat(totals);
      };
  }
  return {};
}

bool has_same_definition(const Operation& operation) {
  if (operation.settings.kind == Kind::resize) {
    const bool shrinks =
        operation.out.width <= operation.in.width && operation.out.height <= operation.in.height;
    return operation.settings.filter == kernels::ResizeFilter::linear ||
           (operation.settings.filter == kernels::ResizeFilter::area && shrinks);
  }
  // Its table has rounded the levels by then.
  if (operation.settings.adjustment.saturation != 1) return false;
  // OpenCV's demosaicing copies the border from the pixels next to it.
  if (kernels::is_bayer(operation.in.pixel)) return false;
  return !kernels::is_yuv(operation.in.pixel) && !kernels::is_yuv(operation.out.pixel) &&
         operation.settings.kind != Kind::stats;
}

}  // namespace

OpenCvPeer opencv_peer(const Operation& operation, const std::vector<Picture>& inputs) {
  const Call call = call_for(operation, inputs);
  if (!call) return {};
  const auto out = std::make_shared<cv::Mat>();
  const auto result = [=, in = as_mat(inputs[0].view())] {
    Picture picture(operation.out);
    cv::Mat pixels = as_mat(picture.view());
    if (out->channels() == 3) {
      in.copyTo(pixels);
      cv::mixChannels(*out, pixels, {0, 0, 1, 1, 2, 2});
    } else {
      out->copyTo(pixels);
    }
    if (operation.settings.kind == Kind::add) pixels |= cv::Scalar(0, 0, 0, 255);
    return picture;
  };
  return {[=] { call(*out); }, has_same_definition(operation) ? result : std::function<Picture()>()};
}

void set_opencv_threads(int threads) { cv::setNumThreads(threads); }

std::string opencv_version() { return cv::getVersionString(); }

}  // namespace camlane::tools
