#include "tools/profile/overlap.hpp"

namespace camlane::tools {

void Overlap::add(const Span& span) {
  constexpr std::size_t kMostEdges = 400'000;
  const std::lock_guard lock(mutex_);
  if (!span.stream || edges_.size() >= kMostEdges) return;
  Kind kind = kKernel;
  if (span.step.kind == StepKind::upload) kind = kUpload;
  if (span.step.kind == StepKind::download) kind = kDownload;
  edges_.push_back({span.start, kind, 1});
  edges_.push_back({span.start + span.length, kind, -1});
}

std::optional<Overlap::Shares> Overlap::hidden() {
  const std::lock_guard lock(mutex_);
  std::sort(edges_.begin(), edges_.end(), [](const Edge& a, const Edge& b) { return a.moment < b.moment; });
  std::array<int, 3> running = {};
  double transferring = 0;
  Shares hidden;
  for (std::size_t i = 0; i + 1 < edges_.size(); ++i) {
    running[edges_[i].kind] += edges_[i].step;
    const int transfers = (running[kUpload] > 0 ? 1 : 0) + (running[kDownload] > 0 ? 1 : 0);
    const double time = transfers * to_seconds(edges_[i + 1].moment - edges_[i].moment);
    transferring += time;
    if (running[kKernel] > 0) hidden.behind_kernels += time;
    if (running[kKernel] > 0 || transfers == 2) hidden.behind_anything += time;
  }
  if (transferring == 0) return {};
  return Shares{hidden.behind_kernels / transferring, hidden.behind_anything / transferring};
}

}  // namespace camlane::tools
