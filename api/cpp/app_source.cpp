#include "api/cpp/app_source.hpp"

#include "kernels/copy/copy.hpp"
#include "pipeline/base/errors.hpp"

namespace camlane::library {

using pipeline::Nanos;
using pipeline::now;

void AppSource::run(pipeline::SourcePort& port) {
  std::unique_lock lock(mutex_);
  port_ = &port;
  last_push_ = now();
  if (is_live()) origin_ = port.epoch();
  running_.raise();
  for (bool over = false; !over;) {
    const double timeout = pace_.timeout_s;
    if (is_live() && pipeline::to_seconds(now() - last_push_) > timeout)
      port.report_lost(fmt::format("no frames for {:g} s", timeout));
    lock.unlock();
    over = ended_.wait_for(50 * pipeline::kMillisecond) || port.stop().raised();
    lock.lock();
  }
  port_ = nullptr;
}

bool AppSource::push(const kernels::ImageView& picture, std::optional<Nanos> captured) {
  running_.wait();
  const std::lock_guard lock(mutex_);
  if (port_ == nullptr || ended_.raised()) return false;
  pipeline::Frame frame = port_->acquire({picture.format});
  const Nanos start = now();
  kernels::copy(picture, frame.view, kernels::Executor::cpu());
  if (!origin_) origin_ = captured.value_or(start);
  const Nanos time = captured || is_live() ? captured.value_or(start) - *origin_
                                           : pipeline::from_seconds(static_cast<double>(number_) / fps_);
  last_time_ = std::max(time, last_time_ + 1);
  frame.info = {number_++, last_time_, fps_, captured.value_or(start)};
  const bool wants_more = port_->push(std::move(frame), now() - start);
  last_push_ = now();
  if (!wants_more) end();
  return wants_more;
}

}  // namespace camlane::library
