#include "media/pictures/pictures.hpp"

#include <fnmatch.h>

#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "media/bitstream/big_endian.hpp"
#include "media/pictures/opencv.hpp"

namespace camlane::media {
namespace {

/// Whether `name` is the pattern with a number in place of its %d or %05d.
bool matches_numbered(const std::string& name, const std::string& pattern) {
  for (std::size_t start = pattern.find('%'); start != std::string::npos;
       start = pattern.find('%', start + 1)) {
    const std::size_t end = pattern.find_first_not_of("0123456789", start + 1);
    if (end == std::string::npos || pattern[end] != 'd') continue;
    const std::string suffix = pattern.substr(end + 1);
    if (name.size() <= start + suffix.size() || !name.starts_with(pattern.substr(0, start)) ||
        !name.ends_with(suffix))
      return false;
    const std::string digits = name.substr(start, name.size() - start - suffix.size());
    const double width = parse_number(pattern.substr(start + 1, end - start - 1)).value_or(1);
    return digits.find_first_not_of("0123456789") == std::string::npos &&
           static_cast<double>(digits.size()) >= width;
  }
  return false;
}

/// From a PNG's or JPEG's header, so that a small file cannot claim gigabytes.
std::uint32_t stated_side(std::string_view file) {
  if (file.starts_with("\x89PNG") && file.size() >= 24)
    return std::max(read_big_endian(file.substr(16, 4)), read_big_endian(file.substr(20, 4)));
  for (std::size_t at = 2; file.starts_with("\xFF\xD8") && at + 9 <= file.size() && file[at] == '\xFF';
       at += 2 + read_big_endian(file.substr(at + 2, 2))) {
    if (file[at + 1] >= '\xC0' && file[at + 1] <= '\xC3')
      return std::max(read_big_endian(file.substr(at + 5, 2)), read_big_endian(file.substr(at + 7, 2)));
  }
  return 0;
}

}  // namespace

bool is_picture_file(const fs::path& path) {
  return contains({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"},
                  lower(path.extension().string()));
}

cv::Mat StillPicture::as_rgba() const {
  if (format == PixelFormat::rgba) return pixels;
  cv::Mat rgba;
  cv::cvtColor(pixels, rgba, format == PixelFormat::gray ? cv::COLOR_GRAY2RGBA : cv::COLOR_BGR2RGBA);
  return rgba;
}

StillPicture read_picture(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream || !fs::is_regular_file(path))
    refuse("cannot read {}: {}", path.string(), stream ? "it is not a file" : errno_text());
  if (fs::file_size(path) == 0) refuse("{} is empty", path.string());
  if (fs::file_size(path) >= std::numeric_limits<int>::max())
    refuse("{} is too large for a picture", path.string());
  std::string file(fs::file_size(path), '\0');
  stream.read(file.data(), std::ssize(file));
  const auto check_side = [&](std::uint32_t side) {
    if (side > kernels::kMaxImageSide)
      refuse("{} is {} pixels on a side, and the limit is {}", path.string(), side, kernels::kMaxImageSide);
  };
  check_side(stated_side(file));
  const bool jpeg = file.starts_with("\xFF\xD8");
  StillPicture picture{{}, PixelFormat::bgr};
  picture.cut_short =
      jpeg && file.find("\xFF\xD9", std::min(file.rfind("\xFF\xDA"), file.size())) == std::string::npos;
  // With its end marker, the decoder keeps the rows that are there.
  if (picture.cut_short) file += "\xFF\xD9";
  try {
    // "Unchanged" keeps alpha but ignores the EXIF rotation, and a JPEG has no alpha.
    picture.pixels = cv::imdecode(cv::Mat(1, static_cast<int>(file.size()), CV_8U, file.data()),
                                  jpeg ? cv::IMREAD_ANYCOLOR : cv::IMREAD_UNCHANGED);
  } catch (const cv::Exception& error) {
    refuse("cannot read {} as a picture: {}", path.string(), error.err);
  }
  cv::Mat& pixels = picture.pixels;
  if (pixels.empty()) refuse("cannot read {}: it is damaged, or not a picture", path.string());
  check_side(std::max(pixels.cols, pixels.rows));
  if (pixels.depth() != CV_8U) pixels.convertTo(pixels, CV_8U, pixels.depth() == CV_16U ? 1 / 257.0 : 255);
  if (pixels.channels() == 2) cv::extractChannel(pixels, pixels, 0);
  if (pixels.channels() == 4) cv::cvtColor(pixels, pixels, cv::COLOR_BGRA2RGBA);
  if (pixels.channels() != 3) picture.format = pixels.channels() == 1 ? PixelFormat::gray : PixelFormat::rgba;
  return picture;
}

std::string encode_picture(const ImageView& view, const std::string& extension, int jpeg_quality) {
  const bool png = extension == ".png";
  cv::Mat pixels;
  if (!view.is_gray()) cv::cvtColor(as_mat(view), pixels, png ? cv::COLOR_RGBA2BGRA : cv::COLOR_RGBA2BGR);
  std::vector<std::uint8_t> bytes;
  const std::vector<int> options =
      png ? std::vector<int>() : std::vector<int>{cv::IMWRITE_JPEG_QUALITY, jpeg_quality};
  if (!cv::imencode(extension, view.is_gray() ? as_mat(view) : pixels, bytes, options))
    fail("cannot encode a {} picture", extension);
  return {bytes.begin(), bytes.end()};
}

std::vector<fs::path> find_sequence(const fs::path& pattern) {
  std::error_code error;
  const bool whole_folder = fs::is_directory(pattern, error);
  const fs::path folder = whole_folder ? pattern : pattern.parent_path();
  const std::string wanted = whole_folder ? "*" : pattern.filename().string();
  std::vector<std::string> names;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const bool globbed = wanted.find_first_of("*?") != std::string::npos &&
                         fnmatch(wanted.c_str(), name.c_str(), FNM_CASEFOLD | FNM_PERIOD | FNM_NOESCAPE) == 0;
    if (is_picture_file(name) && (globbed || matches_numbered(name, wanted))) names.push_back(name);
  }
  sort_numbered(names);
  std::vector<fs::path> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back(folder / name);
  return files;
}

}  // namespace camlane::media
