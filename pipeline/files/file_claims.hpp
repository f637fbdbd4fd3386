#pragma once

#include <mutex>
#include <set>

#include "pipeline/base/clock.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/files/path_pattern.hpp"
#include "pipeline/files/reservations.hpp"

namespace camlane::pipeline {

/// Two feeds or two outputs would write to one place.
class WrittenTwice : public Refusal {
 public:
  using Refusal::Refusal;
};

/// A new output would start a file again that the run has written.
class WouldReplace : public Refusal {
 public:
  using Refusal::Refusal;
};

/// Knows what a run reads and writes, so that no output lands on an input, an old file or another output.
class FileClaims {
 public:
  /// With `discards`, as in a profile, outputs do their work but write nothing.
  explicit FileClaims(bool overwrite = false, bool discards = false)
      : overwrite_(overwrite), discards_(discards) {}

  [[nodiscard]] bool discards() const { return discards_; }
  [[nodiscard]] bool overwrites() const { return overwrite_; }

  void add_input(const fs::path& path);
  /// Refuses a clash. Claims with the same `shared_as` may name one file.
  void claim(const PathPattern& pattern, bool overwrite, const std::string& shared_as = "");
  /// For a place that is no file. `clash` is the refusal.
  void claim_name(const std::string& name, const std::string& clash);
  /// True the first time in the run. After that the file is the run's own work, and is not to be replaced.
  [[nodiscard]] bool begins(const fs::path& file);
  /// For a file that may replace any but an input.
  void claim_replaceable(const fs::path& path);
  /// For a writer that starts its files anew, so that no later config may start another on that path.
  void claim_for_good(const fs::path& path);
  /// So that nothing else writes where it leads, under any name, and that is no input.
  void claim_standard_output();
  /// For a report or a trace, which may replace older JSON.
  void claim_json(const fs::path& path);

  /// While it lives, claims and inputs are those of this part of the config, and last only as long as that.
  class PartScope {
   public:
    PartScope(FileClaims& files, const std::string& part) : files_(files) { files_.set_part(part); }
    ~PartScope() { files_.set_part(""); }
    PartScope(const PartScope&) = delete;
    PartScope& operator=(const PartScope&) = delete;

   private:
    FileClaims& files_;
  };

  /// Sets all parts' claims aside. Each part of the new config then keeps its own, or makes new ones.
  void begin_change();
  /// Refuses a clash.
  void keep(const std::string& part);
  /// Whether a file that the part has read was written to or replaced since.
  [[nodiscard]] bool has_changed_input(const std::string& part);
  /// If it is refused, the claims are as they were.
  void end_change(bool is_accepted);

  /// As the run starts: keeps other instances from what is claimed, and refuses what one of them has.
  void reserve();
  /// Once all is written.
  void release();

  /// This run's {run} in that folder: a counter kept there, and the UTC start.
  std::string run_name(const fs::path& folder);

 private:
  struct Claim {
    std::string place;
    std::string shared_as;
    std::string clash;
  };
  struct Part {
    std::vector<Claim> claims;
    /// With their inode, size and time.
    std::map<fs::path, std::string> inputs;
  };

  void set_part(const std::string& part);
  void add_claim(const std::string& part, const Claim& claim);
  void drop_unclaimed_reservations(const std::map<std::string, Part>& dropped);
  void refuse_if_input(const fs::path& path) const;
  void refuse_if_standard_output(const fs::path& path) const;
  void add_replaceable(const fs::path& path);
  void add_exclusive(const fs::path& path);
  void reserve(const fs::path& path);

  bool overwrite_;
  bool discards_;
  Nanos started_utc_ = utc_now();
  std::mutex mutex_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> input_inodes_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> input_inodes_before_;
  /// By name. The part with none is the run itself.
  std::map<std::string, Part> parts_;
  std::map<std::string, Part> parts_before_;
  std::string part_;
  /// The `shared_as` of each place in `parts_`.
  std::map<std::string, std::string> claimed_;
  /// By configs before the newest, so that files there are no reason to refuse.
  std::set<std::string> claimed_earlier_;
  std::set<std::string> begun_;
  /// All the paths that were ever claimed for writing, and the inode of standard output once that is.
  std::set<fs::path> written_;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> standard_output_;
  std::set<fs::path> exclusive_;
  std::optional<Reservations> reservations_;
  std::map<fs::path, std::string> run_names_;
};

}  // namespace camlane::pipeline
