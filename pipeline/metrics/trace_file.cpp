#include "pipeline/metrics/trace_file.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/json.hpp"

namespace camlane::pipeline {
namespace {

constexpr std::size_t kMostQueuedTraceBytes = 16 << 20;

std::unique_ptr<File> begin_trace(const fs::path& path) {
  auto file = std::make_unique<File>(path, File::Mode::replace);
  file->write(R"({"displayTimeUnit":"ms","otherData":{"version":1},"traceEvents":[)"
              "\n"
              R"({"name":"process_name","ph":"M","pid":1,"tid":0,"args":{"name":"camlane"}})");
  return file;
}

BackgroundWriter::Write trace_writer(const fs::path& path) {
  // A file that cannot be made fails before the run. Opening a FIFO waits for its reader, so a write does
  // that.
  std::error_code error;
  std::shared_ptr<File> file = fs::is_fifo(path, error) ? nullptr : begin_trace(path);
  return [path, file](const std::string& block, std::int64_t /*lost*/) mutable {
    if (!file) file = begin_trace(path);
    file->write(block);
  };
}

}  // namespace

TraceFile::TraceFile(const fs::path& path, std::function<bool()> may_wait)
    : may_wait_(std::move(may_wait)), path_(path), writer_(kMostQueuedTraceBytes, trace_writer(path)) {}

void TraceFile::add(const Span& span) {
  const std::lock_guard lock(mutex_);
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
    const std::string event = fmt::format(
        ",\n{{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":{},\"args\":{{\"name\":{}}}}}",
        track.number, to_text(label));
    pending_ += event;
    track_names_ += event;
  }
  // A decoder works ahead of its own copies, and a viewer drops spans that overlap on one track.
  const Nanos start = std::max({span.start, origin_, span.stream ? 0 : track.free_from});
  track.free_from = std::max(start, span.start + span.length);
  fmt::format_to(std::back_inserter(pending_),
                 ",\n{{\"name\":{},\"ph\":\"X\",\"pid\":1,\"tid\":{},\"ts\":{:.3f},\"dur\":{:.3f},\"args\":{{"
                 "\"camera\":{},\"frame\":{}}}}}",
                 quoted(span.step_name), track.number, 1e6 * to_seconds(start - origin_),
                 1e6 * to_seconds(track.free_from - start), quoted(span.feed.name), span.frame);
  ++pending_spans_;
  constexpr std::size_t kBlock = 1 << 16;
  if (pending_.size() < kBlock) return;
  writer_.wait_for_room([&](Nanos /*stalled_for*/) { return !may_wait_(); });
  // A copy, which takes no more memory than its text.
  writer_.add(pending_, std::exchange(pending_spans_, 0));
  pending_.clear();
}

void TraceFile::finish() {
  constexpr Nanos kStuck = 3 * kSecond;
  const std::lock_guard lock(mutex_);
  // A block that was left out may have named a track.
  if (writer_.lost() > 0) pending_ += track_names_;
  writer_.add(pending_ + "\n]}\n", pending_spans_);
  const bool is_drained =
      writer_.drain([&](Nanos stalled_for) { return stalled_for > kStuck && !may_wait_(); });
  if (const std::string failure = writer_.failure(); !failure.empty()) fail("{}", failure);
  if (!is_drained || writer_.lost() > 0)
    fail("{} was stalled, and lacks {} spans", path_.string(), writer_.unwritten());
}

}  // namespace camlane::pipeline
