#include "model/core/member.h"

#include <algorithm>

#include "base/append.h"
#include "base/random.h"
#include "model/core/file_checks.h"
#include "nn/initial_weights.h"

namespace shoal {
namespace {

auto& member_kinds() {
  static std::map<std::string_view, std::shared_ptr<Member> (*)()> kinds;
  return kinds;
}

}  // namespace

void visit_fields(Fields& fields, Outcome& run) {
  fields("status", run.status, kStatuses);
  fields("has_weights", run.has_weights);
  fields("epochs", run.epochs);
  fields("best_epoch", run.best_epoch);
  fields("curve_stride", run.curve.stride);
  fields.borrowed("curve", run.curve.losses);
}

void visit_fields(Fields& fields, MemberPtr& member) {
  std::string kind(member ? member->kind() : "");
  fields("kind", kind);
  if (fields.reads()) {
    const auto found = member_kinds().find(kind);
    if (found == member_kinds().end())
      fail("it has a member of the kind {}, which this release does not know; use a newer shoal",
           quote(kind));
    member = found->second();
  }
  auto& own = const_cast<Member&>(*member);  // It is new, or only read.
  fields("runs", own.runs);
  fields.borrowed("weights", own.weights);
  own.visit(fields);
}

bool register_member(std::string_view kind, std::shared_ptr<Member> (*make)()) noexcept {
  return member_kinds().emplace(kind, make).second;
}

Index Member::trained_runs() const {
  return std::ranges::count(runs, true, &Outcome::has_weights);
}

std::span<const float> Member::weights_at(Index place) const {
  const Index each = std::ssize(weights) / trained_runs();
  return std::span(weights).subspan(place * each, each);
}

void Member::check_weights(Index each) const {
  std::ranges::for_each(runs, check_outcome);
  if (std::ssize(weights) % each != 0 || std::ssize(weights) / each != trained_runs())
    fail("its weights do not suit its layers");
}

std::vector<Fit> Member::fit_nets(
    TaskContext& context, const FitTask& task, Index count, Device* own_device,
    const std::function<std::string(std::uint64_t seed)>& key,
    const std::function<std::span<const float>(Index net)>& start,
    const std::function<InitialWeights(std::uint64_t seed)>& initial) {
  std::vector<Fit> fits(count);
  context.pool.for_each(count, [&](Index net) {
    FitTask own = task;
    own.seed = member_seed(task.seed, net);
    const std::span<const float> trained = start(net);
    own.start_is_trained = !trained.empty();
    if (own.start_is_trained) own.start = trained;
    std::optional<InitialWeights> fresh;
    if (own.start.empty()) own.initial = &fresh.emplace(initial(own.seed));
    fits[net] = context.fit(key(own.seed), own, own_device);
  });
  return fits;
}

void Member::update_runs(std::span<const Fit> fits) {
  Index next = 0;
  for (Outcome& run : runs) {
    if (!run.has_weights) continue;
    const Fit& fit = fits[next];
    if (is_sound(fit))
      std::ranges::copy(fit.weights, weights.begin() + next * std::ssize(fit.weights));
    if (run.status > Status::reached_target || fit.outcome.status > Status::reached_target)
      run.status = fit.outcome.status;
    ++next;
  }
}

void Member::set_runs(std::vector<Fit> fits, bool keeps_diverged) {
  keeps_diverged = keeps_diverged && std::ranges::none_of(fits, is_sound);
  runs.clear();
  weights.clear();
  std::size_t size = 0;
  for (const Fit& fit : fits) size += fit.weights.size();
  weights.reserve(size);
  for (Fit& fit : fits) {
    if (!keeps_diverged) fit.outcome.has_weights = is_sound(fit);
    if (fit.outcome.has_weights) append(weights, fit.weights);
    runs.push_back(std::move(fit.outcome));
  }
}

}  // namespace shoal
