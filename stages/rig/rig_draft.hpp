#pragma once

#include <set>

#include "pipeline/base/json.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

struct Rig;

/// A rig being edited on the live page. A draft has the keys of a rig file, but for these: a camera's
/// `lens_text` carries its lens file; a point's `at` is its place in shares of the picture, and beats its
/// `pixel`; and `keys` has what the page does not edit. Of the files that it names, only those that the
/// config's rig names too are opened.
class RigDraft {
 public:
  /// By camera, as JPEG. One that gives no picture now is left out.
  using Stills = std::map<std::string, std::string>;
  using TakeStills = std::function<Stills(const std::vector<std::string>& cameras)>;

  RigDraft(const Config& config, TakeStills take_stills);

  /// The draft to start from: the config's cameras, and its rig if it has one.
  [[nodiscard]] Json current() const;
  /// Each camera's fit or fault, the view as a JPEG in base64, and the text of the rig file that was checked.
  [[nodiscard]] Json solve(const Json& draft) const;

 private:
  /// A part of the rig file, and the same without the files that may not be opened.
  struct Entry {
    Node written;
    Node checked;
    std::string unopened;

    void set(const std::string& key, const Node& value) {
      written.set(key, value);
      checked.set(key, value);
    }
  };

  /// Gives them an `at`, where the size of their pixels is known.
  void place_points(Json& camera) const;
  void add_key(const std::string& key, const std::string& value, Entry& entry) const;
  [[nodiscard]] Json with_defaults(const Json& camera) const;
  [[nodiscard]] Node lens_keys_of(const Json& camera) const;
  [[nodiscard]] Entry entry_of_vehicle(const Json& vehicle) const;
  /// `verdict` is told what the page needs to know, even if this refuses.
  [[nodiscard]] Entry entry_of_camera(const Json& camera, std::optional<Size> picture, Json& verdict) const;
  [[nodiscard]] Rig check(const Entry& vehicle, const std::string& name, const Entry& camera) const;

  std::vector<std::string> running_;
  TakeStills take_stills_;
  /// The config's rig file, which is empty if it has none, and that as a draft.
  fs::path path_;
  Json own_ = {{"vehicle", {{"length", 4.5}, {"width", 1.8}, {"keys", Json::object()}}},
               {"cameras", Json::array()}};
  std::string unreadable_because_;
  /// Its keys with their values.
  std::set<std::pair<std::string, std::string>> own_keys_;
};

}  // namespace camlane::stages
