#pragma once

#include "pipeline/factory.hpp"
#include "pipeline/run/shared_pools.hpp"
#include "pipeline/run/streams.hpp"

namespace camlane::pipeline {

/// What a part of a feed is made with. All but the config is the same for the whole run.
struct FeedContext {
  const RunContext& run;
  Factory& factory;
  Streams& streams;
  SharedPools& pools;
  Meters& meters;
  /// Held while the run is being changed. No feed ends meanwhile.
  std::mutex& changing;
  /// The config was read again, so what has failed is tried again, and stages' files are looked at.
  bool is_reload = false;
  /// Keeps `run` and its config, since a part may outlast later ones.
  std::shared_ptr<const void> owner;
};

}  // namespace camlane::pipeline
