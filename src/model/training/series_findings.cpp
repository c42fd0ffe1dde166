#include "model/training/series_findings.h"

#include <algorithm>

namespace shoal {

Findings series_findings(const Schema& schema, std::span<const GroupModel* const> groups,
                         bool expects_held_out, std::vector<std::string> doubts) {
  using Test = std::function<bool(const SeriesTarget&)>;
  const auto note = [&](std::string_view before, const Test& holds, std::string_view after,
                        std::vector<std::string>& sentences) {
    const auto detail = [&](const GroupModel& group) -> std::optional<std::string> {
      std::vector<std::string> names;
      for (std::size_t t = 0; t < schema.targets.size(); ++t) {
        if (holds(group.series->targets[t])) names.push_back(schema.targets[t].name);
      }
      if (names.empty()) return std::nullopt;
      if (names.size() == schema.targets.size()) return count_of(group.series->steps, "step");
      return (names.size() > 1 ? "the targets " : "the target ") + quote_some(names, 5);
    };
    note_groups(schema, groups, before, detail, after, sentences);
  };
  const auto is = [](Status status) -> Test {
    return [status](const SeriesTarget& target) { return target.status == status; };
  };
  const auto any = [&](const Test& holds) {
    return std::ranges::any_of(groups, [&](const GroupModel* group) {
      return std::ranges::any_of(group->series->targets, holds);
    });
  };
  Findings found{{}, std::move(doubts)};
  note("training diverged", is(Status::diverged),
       "; such a net is left out, or keeps its earlier weights. Try a lower --lr, or --clip 1",
       found.failures);
  note("too few steps for a net", is(Status::too_few_rows),
       "; the shipped mixing net stands in as a fallback", found.failures);
  note("training was stopped before all nets had begun", is(Status::not_started),
       "; the shipped mixing net stands in where there is none", found.failures);
  if (!any([](const SeriesTarget& target) { return !target.falls_back; }) &&
      (any(is(Status::diverged)) || any(is(Status::not_started))))
    fail("no net was trained: {}", fmt::join(found.failures, "; "));
  note(
      "no steps could be held out",
      [&](const SeriesTarget& target) {
        return expects_held_out && !target.falls_back && target.held_out == 0;
      },
      "; their scores and intervals come from their training steps, and flatter them",
      found.doubts);
  note("--max-time ended training", is(Status::out_of_time),
       "; --resume finishes the job, or --init continues from these nets", found.doubts);
  return found;
}

}  // namespace shoal
