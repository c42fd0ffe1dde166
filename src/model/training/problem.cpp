#include "model/training/problem.h"

#include <cmath>

#include "base/examples.h"

namespace shoal {

Index choose_best(std::span<Ensemble> tried, std::span<const double> losses,
                  const JobControl& control) {
  const auto finite = [](double loss) { return std::isnan(loss) ? HUGE_VAL : loss; };
  const Index best = std::ranges::min_element(losses, {}, finite) - losses.begin();
  const auto was_stopped = [](const Ensemble& own) {
    return std::ranges::any_of(own.members, [](const MemberPtr& member) {
      return std::ranges::any_of(member->runs, &Outcome::was_stopped);
    });
  };
  const std::optional<Status> halted = control.halt();
  if (!halted || was_stopped(tried[best]) || std::ranges::none_of(tried, was_stopped)) return best;
  for (MemberPtr& member : tried[best].members) {
    const std::shared_ptr<Member> marked = member->clone();
    for (Outcome& run : marked->runs) run.status = std::max(run.status, *halted);
    member = marked;
  }
  return best;
}

void note_groups(const Schema& schema, std::span<const GroupModel* const> groups,
                 std::string_view before,
                 const std::function<std::optional<std::string>(const GroupModel&)>& detail,
                 std::string_view after, std::vector<std::string>& sentences) {
  Examples examples;
  for (const GroupModel* group : groups) {
    if (const auto words = detail(*group)) examples.add(group->id, *words);
  }
  if (!examples.empty())
    sentences.push_back(fmt::format("{}{}{}", before, examples.text(!schema.by.empty()), after));
}

}  // namespace shoal
