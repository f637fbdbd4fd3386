#pragma once

#include "media/checks/finding.hpp"

// What `camlane doctor` tries of the media's hardware and libraries. `scratch` is a folder for clips.
namespace camlane::media {

/// Looks for the elements that camlane needs, and runs a few frames through each decoder and encoder.
void try_gstreamer(Device& device, const FindingListener& found);

/// Colour bars through each hardware decoder against software, in each matrix and range.
void check_decoders(Device& device, const fs::path& scratch, const FindingListener& found);

/// Each working encoder's segments, decoded again frame by frame.
void check_encoders(Device& device, const fs::path& scratch, const FindingListener& found);

/// Moving frames through the NVMM import against the copy.
Finding check_import(Device& device, const fs::path& scratch);

/// Of GStreamer and FFmpeg, and a Jetson's model.
Json media_versions();

}  // namespace camlane::media
