#pragma once

#include "pipeline/run/camera.hpp"
#include "pipeline/run/detection.hpp"
#include "pipeline/run/join.hpp"
#include "pipeline/run/lane.hpp"
#include "pipeline/run/output.hpp"

namespace camlane::pipeline {

/// What follows from a feed's input, for those that read it.
struct FeedTraits {
  bool live = false;
  bool has_outages = false;
  Origins origins = {};
  /// The most frames that detectors before it hold back.
  int lookahead = 0;
};

/// Where a feed's frames come from. It has one of the three.
struct FeedInput {
  std::shared_ptr<Camera> camera = {};

  std::shared_ptr<Join> join = {};
  std::vector<JoinMember> members = {};
  /// One for each member.
  std::vector<std::shared_ptr<Consumer>> member_inputs = {};

  std::shared_ptr<Detection> detection = {};
  /// Which of the detection's branches.
  int branch = 0;
};

/// Frames that a feed of that kind has in flight.
int most_in_flight(FeedKind kind, bool live, const Streams& streams);

/// One camera, join or branch as one config has it: its input, its lane and its consumers. It shares with the
/// feed that it continues whichever of those have not changed.
///
/// One thread sets it up, in the order of the calls below.
class Feed {
 public:
  struct PlacedOutput {
    const OutputConfig* config;
    int node;
    std::shared_ptr<Output> output;
  };

  /// `previous` is the one that it continues, if any, and is used until `take_over`.
  Feed(const FeedLayout& layout, FeedId id, FeedTraits traits, FeedInput input, const Feed* previous,
       const FeedContext& context);

  // Any thread may call these once it has started.
  [[nodiscard]] const FeedLayout& layout() const { return layout_; }
  [[nodiscard]] FeedId id() const { return id_; }
  [[nodiscard]] bool is_live() const { return traits_.live; }
  [[nodiscard]] const FeedTraits& traits() const { return traits_; }
  [[nodiscard]] const FeedInput& input() const { return input_; }
  [[nodiscard]] const Lane& lane() const { return *lane_; }
  [[nodiscard]] const std::vector<PlacedOutput>& outputs() const { return outputs_; }
  /// Null if it has none of that name.
  [[nodiscard]] std::shared_ptr<Consumer> guest(const std::string& name) const;
  /// Those of its camera, lane and outputs.
  [[nodiscard]] std::vector<const PartThread*> threads() const;
  /// Stops a camera, and has stuck outputs given up. A join goes on until its members have ended.
  void request_stop() const;
  /// Returns once every frame is delivered and the outputs are finished.
  void wait() const;

  [[nodiscard]] bool continues() const { return previous_ != nullptr; }
  /// It reads these nodes of `member` through `consumer`, whose frames are counted in `row`.
  void read_from(Feed& member, Consumer& consumer, const std::vector<int>& nodes, StageMeter& row);
  /// For the output at that place in the config.
  void add_output(int index, int node);
  /// A consumer from outside the config. It is made unless the feed before has one of that name.
  void add_guest(const std::string& name, int node, const std::function<std::shared_ptr<Consumer>()>& make);

  /// It can be slow, and may run for many feeds at once.
  void probe();
  void open_outputs();
  /// For what is known of the input, or `as_declared` what a live camera is said to give. A join comes after
  /// its members. It may be called again.
  void plan(bool as_declared);
  [[nodiscard]] bool has_new_camera() const {
    return input_.camera && !input_.camera->thread().was_started();
  }
  [[nodiscard]] bool has_new_lane() const { return lane_ == own_lane_; }
  void allocate();
  void start_lane(const Launch& launch);
  /// From the feed before, and of its join's members.
  void take_over();

 private:
  /// Where an input of a join or a branch comes from.
  struct JoinedTap {
    const Feed* member;
    int tap;
  };

  [[nodiscard]] std::vector<Plan::Value> known_inputs(bool as_declared) const;

  FeedLayout layout_;
  FeedId id_;
  FeedTraits traits_;
  FeedContext context_;
  const Feed* previous_;
  StopDeadline deadline_;
  FeedInput input_;
  std::vector<JoinedTap> joined_taps_;
  std::vector<PlacedOutput> outputs_;
  std::map<std::string, std::shared_ptr<Consumer>> guests_;
  /// Until it has taken over. It is not used if the lane before will do.
  std::shared_ptr<Lane> own_lane_;
  std::shared_ptr<Lane> lane_;
};

}  // namespace camlane::pipeline
