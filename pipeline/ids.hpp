#pragma once

#include <compare>
#include <string_view>

namespace camlane::pipeline {

/// A feed's place in the graph: the cameras in the config's order, then the joins and branches.
using FeedIndex = int;
/// Stays with a feed for the whole run, however the graph changes.
using FeedId = int;

/// A branch has the frames of another feed once a detector has seen them, and has that feed's name.
enum class FeedKind { camera, join, branch };

enum class StepKind {
  decode,
  /// One of the config's.
  stage,
  output,
  // The planner adds the rest.
  /// What a stage that finds boxes makes for its detector.
  tensor,
  upload,
  download,
  copy,
  to_rgba,
  to_gray,
  to_yuv,
  upright,
  rescale,
  /// Whatever is done only for a consumer that wants a frame now and then.
  preview
};

inline std::string_view name_of(StepKind kind) {
  switch (kind) {
    case StepKind::decode: return "decode";
    case StepKind::stage: return "stage";
    case StepKind::output: return "output";
    case StepKind::tensor: return "tensor";
    case StepKind::upload: return "upload";
    case StepKind::download: return "download";
    case StepKind::copy: return "copy";
    case StepKind::to_rgba: return "to-rgba";
    case StepKind::to_gray: return "to-gray";
    case StepKind::to_yuv: return "to-yuv";
    case StepKind::upright: return "upright";
    case StepKind::rescale: return "rescale";
    case StepKind::preview: return "preview";
  }
  return "";
}

/// The steps of all feeds that have one id share a stream and a meter. Names are only for people.
struct StepId {
  StepKind kind = StepKind::decode;
  /// A stage's or an output's `id`. A tensor has its stage's.
  int number = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 that this compares with for a pointer.
  auto operator<=>(const StepId&) const = default;
};

}  // namespace camlane::pipeline
