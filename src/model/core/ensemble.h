#pragma once

#include <algorithm>

#include "data/series/scaled_series.h"
#include "model/core/member.h"

namespace shoal {

/// Members that see the same rows: a group's own, or those that all groups share.
struct Ensemble {
  std::vector<MemberPtr> members{};
  OptionValues point{};  ///< Of the sweep.
  // For a series:
  SeriesTransform transform{};
  double trust = 1;  ///< The share of each member's correction that is added to its anchor.

  /// A loaded model has been checked to have members of the right interface.
  template <class Interface>
  [[nodiscard]] const Interface& member(Index place = 0) const {
    return static_cast<const Interface&>(*members[place]);
  }
  [[nodiscard]] bool is_trained() const {
    return std::ranges::any_of(members, &Member::is_trained);
  }
  /// The first run that ended so, or null.
  [[nodiscard]] const Outcome* find_run(Status status) const {
    for (const MemberPtr& own : members) {
      const auto found = std::ranges::find(own->runs, status, &Outcome::status);
      if (found != own->runs.end()) return &*found;
    }
    return nullptr;
  }
  /// Whether a job was stopped before some run began.
  [[nodiscard]] bool is_incomplete() const { return find_run(Status::not_started) != nullptr; }
  /// That of the run which fared worst; `completed` with none.
  [[nodiscard]] Status status() const {
    Status worst = Status::completed;
    for (const MemberPtr& own : members) {
      for (const Outcome& run : own->runs) worst = std::max(worst, run.status);
    }
    return worst;
  }
};

}  // namespace shoal
