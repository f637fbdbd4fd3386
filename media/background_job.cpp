#include "media/background_job.hpp"

#include "pipeline/base/thread.hpp"

namespace camlane::media {
namespace {

std::atomic<int> running_jobs = 0;

}  // namespace

BackgroundJob::BackgroundJob(Nanos stop_timeout, std::function<void(const Flag& stop)> job)
    : stop_timeout_(stop_timeout) {
  thread_ = start_thread([job = std::move(job), stop = stop_, ended = ended_] {
    job(*stop);
    --running_jobs;
    ended->raise();
  });
  ++running_jobs;
}

BackgroundJob::~BackgroundJob() {
  stop_->raise();
  if (ended_->wait_for(stop_timeout_)) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

int BackgroundJob::running() { return running_jobs; }

}  // namespace camlane::media
