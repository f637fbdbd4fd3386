#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <sstream>

#include "pipeline/base/errors.hpp"
#include "pipeline/config/node.hpp"

namespace camlane::pipeline {
namespace {

Place place_of(const YAML::Mark& mark) { return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1}; }

/// Builds from the parser's events, where limits can be applied before memory is spent.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Problems& problems) : problems_(problems) {}

  Node root = {.place = {1, 1}};

  void OnDocumentStart(const YAML::Mark& mark) override { charge(mark, {1, 0, 0}); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_leaf({.place = place_of(mark)}, mark, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add_leaf({Node::Kind::scalar, value, {}, place_of(mark)}, mark, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YAML::ParserException(mark, "an alias cannot stand inside what it names");
    charge(mark, found->second.cost);
    finish(found->second, mark, 0);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Cost {
    std::size_t nodes = 0;
    std::size_t bytes = 0;
    std::size_t depth = 0;
  };
  struct Piece {
    Node node;
    Cost cost;
  };
  struct Open {
    Piece piece;
    YAML::Mark mark;
    YAML::anchor_t anchor;
  };

  void charge(const YAML::Mark& mark, Cost cost) {
    spent_.nodes += cost.nodes;
    spent_.bytes += cost.bytes;
    if (spent_.nodes > kMaxYamlNodes || spent_.bytes > 16 * kMaxTextFileBytes) {
      throw YAML::ParserException(
          mark, fmt::format("too large with its aliases expanded; the limit is {} values or 16 MiB",
                            kMaxYamlNodes));
    }
    if (open_.size() + cost.depth > kMaxYamlDepth) {
      throw YAML::ParserException(mark,
                                  fmt::format("nested too deeply; the limit is {} levels", kMaxYamlDepth));
    }
  }

  void add_leaf(Node node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    const Cost cost = {1, node.text.size(), 0};
    charge(mark, cost);
    finish({std::move(node), cost}, mark, anchor);
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    charge(mark, {1, 0, 1});
    open_.push_back({{{.kind = kind, .place = place_of(mark)}, {1, 0, 1}}, mark, anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.piece.node.is_map()) pair_up(done.piece.node);
    finish(std::move(done.piece), done.mark, done.anchor);
  }

  void finish(Piece piece, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (anchor != 0) {
      charge(mark, piece.cost);
      anchors_[anchor] = piece;
    }
    if (!open_.empty()) {
      Piece& parent = open_.back().piece;
      parent.cost = {parent.cost.nodes + piece.cost.nodes, parent.cost.bytes + piece.cost.bytes,
                     std::max(parent.cost.depth, piece.cost.depth + 1)};
      parent.node.items.push_back(std::move(piece.node));
    } else if (piece.node.kind != Node::Kind::null) {
      if (root.kind != Node::Kind::null)
        throw YAML::ParserException(mark, "a second document starts here; keep one to a file");
      root = std::move(piece.node);
    }
  }

  /// Turns alternating keys and values into keyed values, and applies `<<`.
  void pair_up(Node& map) {
    std::vector<Node> flat = std::exchange(map.items, {});
    std::vector<Node> merged;
    std::map<std::string, int> lines;
    for (std::size_t i = 0; i + 1 < flat.size(); i += 2) {
      const Node& key = flat[i];
      Node& value = flat[i + 1];
      value.key = key.text;
      value.key_place = key.place;
      if (value.kind == Node::Kind::null) value.place = key.place;
      if (key.kind != Node::Kind::scalar) {
        problems_.add(key.place, "",
                      "a key must be plain text; put quotes around a value that starts with { or [");
      } else if (key.text == "<<") {
        if (value.is_list()) {
          std::move(value.items.begin(), value.items.end(), std::back_inserter(merged));
        } else {
          merged.push_back(std::move(value));
        }
      } else if (const auto [first, added] = lines.emplace(key.text, key.place.line); !added) {
        problems_.add(key.place, "",
                      fmt::format("the key \"{}\" is given twice (duplicate); the first is on line {}",
                                  key.text, first->second));
      } else {
        map.items.push_back(std::move(value));
      }
    }
    for (Node& source : merged) {
      if (!source.is_map()) problems_.add(source.place, "", "<< merges only maps");
      for (Node& value : source.items) {
        if (source.is_map() && lines.emplace(value.key, 0).second) map.items.push_back(std::move(value));
      }
    }
  }

  Problems& problems_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Piece> anchors_;
  Cost spent_;
};

/// The parser takes some of these for text, and reports others far from their cause.
void find_lookalike_spaces(const std::vector<std::string>& lines, Problems& problems) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    const std::size_t start = line.find_first_not_of(" \t");
    if (start == std::string::npos || line[start] == '#') continue;
    const auto add = [&](std::size_t column, const char* message) {
      problems.add({static_cast<int>(i) + 1, static_cast<int>(column) + 1}, "", message);
    };
    if (line.find('\t') < start)
      add(line.find('\t'), "this line is indented with a tab; YAML takes only spaces");
    if (line.compare(start, 2, "\xC2\xA0") == 0)
      add(start, "this line is indented with a no-break space; use plain spaces");
  }
}

std::string syntax_hint(const std::string& line) {
  if (line.starts_with("```")) return "; remove the Markdown fence";
  if (line.find("\xC2\xA0") != std::string::npos)
    return "; this line has a no-break space, so use plain spaces";
  if (line.find("${") != std::string::npos || line.find("{camera}") != std::string::npos ||
      line.find("{frame}") != std::string::npos) {
    return "; put quotes around a value that has { in it";
  }
  return line.find('\t') != std::string::npos ? "; this line has a tab, so use spaces" : "";
}

}  // namespace

Node parse_yaml(const std::string& text, Problems& problems) {
  const std::vector<std::string> lines = split(text, '\n');
  find_lookalike_spaces(lines, problems);
  problems.refuse_if_any();
  TreeBuilder builder(problems);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const Place place = place_of(error.mark);
    const std::string& line = lines[std::min<std::size_t>(place.line, lines.size()) - 1];
    problems.add(place, "", "cannot read this YAML: " + error.msg + syntax_hint(line));
    problems.refuse_if_any();
  }
  return std::move(builder.root);
}

}  // namespace camlane::pipeline
