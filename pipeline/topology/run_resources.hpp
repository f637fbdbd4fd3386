#pragma once

#include "pipeline/files/file_claims.hpp"
#include "pipeline/run/feed_context.hpp"
#include "pipeline/run/identities.hpp"
#include "pipeline/run/part_thread.hpp"
#include "pipeline/run_options.hpp"

namespace camlane::pipeline {

/// What lasts for a whole run, however its config changes.
struct RunResources {
  RunResources(std::shared_ptr<Device> used, Factory& maker, RunOptions given, StreamMode mode)
      : device(std::move(used)),
        factory(maker),
        options(std::move(given)),
        streams(*device, mode == StreamMode::serial) {}

  std::shared_ptr<Device> device;
  Factory& factory;
  RunOptions options;
  std::shared_ptr<FileClaims> files = std::make_shared<FileClaims>(options.overwrite, options.discard);
  std::shared_ptr<Meters> meters = std::make_shared<Meters>(options.launched, options.on_span);
  Streams streams;
  SharedPools pools;
  Identities identities;
  Bell bell;
  std::mutex changing;
};

}  // namespace camlane::pipeline
