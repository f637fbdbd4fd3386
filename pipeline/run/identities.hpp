#pragma once

#include <atomic>

#include "pipeline/config/config.hpp"

namespace camlane::pipeline {

/// What stays with a feed for the whole run, even through configs that lack it.
struct FeedIdentity {
  FeedId id = 0;
  /// Frame numbers go on from here when its input is replaced, so that no file named by one is written twice.
  std::atomic<std::int64_t> next_number = 0;
};

/// Gives out the ids that tie a run's configs together. One thread uses it at a time.
class Identities {
 public:
  FeedIdentity& of_feed(const std::string& key);
  /// Gives `next`'s stages and outputs the ids that they have in `running`, if any, and else new ones.
  void assign(Config& next, const Config* running);

 private:
  void assign_outputs(std::vector<OutputConfig>& next, std::vector<OutputConfig> unmatched);

  std::map<std::string, FeedIdentity> feeds_;
  int stages_ = 0;
  int outputs_ = 0;
};

}  // namespace camlane::pipeline
