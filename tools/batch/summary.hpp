#pragma once

#include "tools/batch/batch_config.hpp"

namespace camlane::tools {

inline constexpr const char* kSummaryName = "summary.json";

/// Refuses a folder that cannot take a batch's results, or whose summary.json is something else.
void check_batch_folder(const fs::path& folder, bool overwrite);

/// Makes summary.json from the records in the folder, those of other shards and earlier batches too. Many
/// processes may do that at once. `inputs` are those of all the shards.
void write_summary(const fs::path& folder, const std::vector<BatchInput>& inputs, const BatchConfig& config);
/// The summary's rows of this shard's `own` inputs, and how many `inputs` all the shards have.
void write_shard_report(const fs::path& file, const fs::path& folder, const std::vector<BatchInput>& inputs,
                        const std::vector<const BatchInput*>& own, const BatchConfig& config);

}  // namespace camlane::tools
