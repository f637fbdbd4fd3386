#pragma once

#include <deque>

#include "tools/batch/batch_config.hpp"
#include "tools/batch/draft.hpp"
#include "tools/batch/progress.hpp"

namespace camlane::tools {

/// Which inputs are still to do in a batch's folder, and the threads that do them.
class BatchRunner {
 public:
  /// It only reads. `inputs` are those of all the shards, and `own` this one's.
  BatchRunner(fs::path folder, const BatchConfig& config, const std::vector<BatchInput>& inputs,
              const std::vector<const BatchInput*>& own, bool overwrite);

  [[nodiscard]] std::size_t inputs_to_do() const { return queue_.size(); }
  /// With `jobs` inputs at a time on each device. Returns whether all are done.
  bool run(const std::vector<std::shared_ptr<Device>>& devices, int jobs);

 private:
  /// Empty if it is done.
  [[nodiscard]] std::string why_to_do(const BatchInput& input,
                                      const std::optional<ResultRecord>& result) const;
  const BatchInput* take_next();
  void work(const std::shared_ptr<Device>& device);
  /// False if another batch has it.
  bool try_input(const BatchInput& input, const std::shared_ptr<Device>& device);
  void make_results(const BatchInput& input, Draft& draft, const std::shared_ptr<Device>& device);
  void note_failure(const BatchInput& input, const std::string& error);
  void watch_until(const Flag& finished);

  fs::path folder_;
  const BatchConfig& config_;
  const std::vector<BatchInput>& inputs_;
  bool overwrite_;
  std::vector<const BatchInput*> done_before_;
  std::optional<BatchProgress> progress_;

  std::mutex mutex_;
  std::deque<const BatchInput*> queue_;
  /// Those that another batch had when their turn came.
  std::set<const BatchInput*> put_off_;
};

}  // namespace camlane::tools
