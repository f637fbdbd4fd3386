#include "pipeline/metrics/trace_file.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/json.hpp"

namespace camlane::pipeline {

TraceFile::TraceFile(const fs::path& path) : file_(path, File::Mode::replace) {
  file_.write(R"({"displayTimeUnit":"ms","otherData":{"version":1},"traceEvents":[)"
              "\n"
              R"({"name":"process_name","ph":"M","pid":1,"tid":0,"args":{"name":"camlane"}})");
}

void TraceFile::add(const Span& span) {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) return;
  const auto quoted = [&](const std::string& text) -> const std::string& {
    std::string& known = quoted_[text];
    if (known.empty()) known = to_text(text);
    return known;
  };
  const TrackId id = span.stream ? TrackId(span.stream, {}, 0) : TrackId({}, span.step, span.feed.id);
  const auto [entry, added] = tracks_.try_emplace(id, Track{static_cast<int>(tracks_.size()) + 1, 0});
  Track& track = entry->second;
  if (added) {
    const std::string label = span.stream ? fmt::format("stream {}: {}", *span.stream, span.step_name)
                                          : span.step_name + " " + span.feed.name;
    pending_ += fmt::format(
        ",\n{{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":{},\"args\":{{\"name\":{}}}}}",
        track.number, to_text(label));
  }
  // A decoder works ahead of its own copies, and a viewer drops spans that overlap on one track.
  const Nanos start = std::max({span.start, origin_, span.stream ? 0 : track.free_from});
  track.free_from = std::max(start, span.start + span.length);
  fmt::format_to(std::back_inserter(pending_),
                 ",\n{{\"name\":{},\"ph\":\"X\",\"pid\":1,\"tid\":{},\"ts\":{:.3f},\"dur\":{:.3f},\"args\":{{"
                 "\"camera\":{},\"frame\":{}}}}}",
                 quoted(span.step_name), track.number, 1e6 * to_seconds(start - origin_),
                 1e6 * to_seconds(track.free_from - start), quoted(span.feed.name), span.frame);
  constexpr std::size_t kBlock = 1 << 16;
  if (pending_.size() < kBlock) return;
  try {
    file_.write(pending_);
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  pending_.clear();
}

void TraceFile::finish() {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) fail("{}", failure_);
  file_.write(pending_ + "\n]}\n");
}

}  // namespace camlane::pipeline
