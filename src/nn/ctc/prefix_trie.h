#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "nn/ops/ctc.h"

namespace shoal {

/// The prefixes that a search holds, each under one number. A prefix goes when neither it nor a
/// longer one is held, and its number is used again.
class PrefixTrie {
 public:
  static constexpr Index kNone = -1;
  static constexpr Index kEmpty = 0;  ///< The prefix of no labels. It starts out held.

  struct Node {
    Index parent = kNone;
    Label label = kNone;
    Index holds = 0;     ///< Those of the search, and one for each child.
    Index rank = kNone;  ///< Its place in the beam, which the search keeps here.
  };

  explicit PrefixTrie(Index classes) : classes_(classes), nodes_{{.holds = 2}} {}

  Node& operator[](Index node) { return nodes_[node]; }

  [[nodiscard]] Index find(Index parent, Label label) const {
    const auto found = children_.find(key(parent, label));
    return found == children_.end() ? kNone : found->second;
  }

  /// Holds the prefix that adds `label` to `parent`.
  Index hold_child(Index parent, Label label) {
    if (unused_.empty()) {
      unused_.push_back(std::ssize(nodes_));
      nodes_.emplace_back();
    }
    const auto [found, is_new] = children_.try_emplace(key(parent, label), unused_.back());
    if (is_new) {
      unused_.pop_back();
      nodes_[found->second] = {parent, label};
      ++nodes_[parent].holds;
    }
    ++nodes_[found->second].holds;
    return found->second;
  }

  void release(Index node) {
    for (; --nodes_[node].holds == 0; node = nodes_[node].parent) {
      children_.erase(key(nodes_[node].parent, nodes_[node].label));
      unused_.push_back(node);
    }
  }

  [[nodiscard]] std::vector<Label> labels(Index node) const {
    std::vector<Label> all;
    for (; node != kEmpty; node = nodes_[node].parent) all.push_back(nodes_[node].label);
    std::ranges::reverse(all);
    return all;
  }

  /// The most prefixes that it has had at once.
  [[nodiscard]] Index room() const { return std::ssize(nodes_); }

 private:
  [[nodiscard]] Index key(Index parent, Label label) const { return parent * classes_ + label; }

  Index classes_;
  std::vector<Node> nodes_;
  std::vector<Index> unused_;
  std::unordered_map<Index, Index> children_;
};

}  // namespace shoal
