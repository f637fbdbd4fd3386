#pragma once

#include "media/common.hpp"
#include "media/gst/handles.hpp"

namespace camlane::media {

class Feeder;

/// Gives frames to GStreamer elements that are named in launch syntax. One thread uses it.
class FragmentWriter {
 public:
  /// `camera` takes the place of {camera} in the elements' properties.
  FragmentWriter(std::string fragment, std::string camera);
  ~FragmentWriter();

  /// Where its elements of these kinds write. It builds the elements, and so refuses a wrong fragment.
  [[nodiscard]] std::vector<fs::path> locations_of(const std::vector<std::string>& factories) const;

  /// After a throw, the next call starts afresh and appends to the files.
  void write(const Frame& frame, const StopDeadline& deadline);
  void finish(const StopDeadline& deadline);

 private:
  [[nodiscard]] Owned<GstElement> build() const;

  std::string fragment_;
  std::string camera_;
  std::unique_ptr<Feeder> feeder_;
  Nanos origin_ = 0;
  bool is_retry_ = false;
};

}  // namespace camlane::media
