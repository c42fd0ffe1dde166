#include "model/training/shared_trainer.h"

#include <algorithm>

#include "base/append.h"
#include "base/random.h"
#include "model/forecast/trust.h"

namespace shoal {

template <class Term>
auto SharedTrainer::sum_over_series(const Term& term) const {
  const std::vector<Index>& groups = summary_.groups();
  std::vector<std::invoke_result_t<Term, TargetHistory, Index>> terms(groups.size());
  pool_.for_each(std::ssize(groups), [&](Index i) {
    const Series series = panel_.series(groups[i], target_);
    terms[i] = term(series_.history(series, target_, effects_[groups[i]]), groups[i]);
  });
  for (std::size_t i = 1; i < terms.size(); ++i) terms.front() += terms[i];
  return terms.front();
}

TrainSet SharedTrainer::scale_series(const SeriesTransform& transform, Scales& scales) const {
  const std::vector<Index>& groups = summary_.groups();
  std::vector<ScaledSeries> all(groups.size());
  pool_.for_each(std::ssize(groups), [&](Index i) {
    const Series series = panel_.series(groups[i], target_);
    const TargetHistory past = series_.history(series, target_, effects_[groups[i]]);
    std::optional<SeriesScale>& scale = scales[groups[i]];
    series_.update_scale(past, transform, end_of(groups[i]), scale);
    if (scale) all[i] = {model_.schema, past, transform, *scale};
  });
  TrainSet set;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!scales[groups[i]]) continue;
    set.ends.push_back(end_of(groups[i]) - all[i].start);
    set.series.push_back(std::move(all[i]));
  }
  return set;
}

void SharedTrainer::add_jobs(Index point, std::uint64_t seed, std::vector<TaskBody>& jobs) {
  for (Index place = 0; place < std::ssize(tried_[point].members); ++place) {
    jobs.emplace_back([=, this](TaskContext& context) {
      series_.fit_member(context, tried_[point], place, sets_[point], Role::shared, target_, seed);
    });
  }
}

void SharedTrainer::begin(TrainStage stage, std::span<const GroupModel> groups,
                          std::vector<TaskBody>& jobs) {
  takes_all_ = stage == kRefit;
  const auto holds_out = [&](Index group) {
    return splits_[group].boundary < summary_.history(group);
  };
  if (takes_all_ ? !continues_ && std::ranges::none_of(summary_.groups(), holds_out) : continues_)
    return;
  for (const GroupModel& group : groups) effects_.push_back(group.series->targets[target_].effects);
  takes_all_ && !model_.shared[target_].members.empty() ? begin_refit(groups, jobs)
                                                        : begin_afresh(jobs);
}

void SharedTrainer::begin_afresh(std::vector<TaskBody>& jobs) {
  const SeriesTraits traits = sum_over_series(
      [&](const TargetHistory& past, Index group) { return SeriesTraits(past, end_of(group)); });
  const Series typical = panel_.series(summary_.typical(), target_);
  const Index steps = takes_all_ ? typical.history : summary_.head(summary_.typical());
  for (const Candidate& candidate : series_.candidates()) {
    Ensemble& own = tried_.emplace_back(
        series_.new_ensemble(target_, candidate, traits, steps, typical.calendar));
    own.transform.fixed = summary_.fixed_scales();
    sets_.push_back(scale_series(own.transform, scales_.emplace_back(panel_.size())));
    append(own.members,
           series_.default_members(own.transform, candidate, Role::shared, steps, &sets_.back()));
    add_jobs(std::ssize(tried_) - 1, derive_seed(seed_, model_.schema.targets[target_].name), jobs);
  }
}

void SharedTrainer::begin_refit(std::span<const GroupModel> groups, std::vector<TaskBody>& jobs) {
  Scales before;
  for (const GroupModel& group : groups)
    before.push_back(group.series->targets[target_].shared_scale);
  tried_ = {model_.shared[target_]};
  scales_ = {before};
  sets_.push_back(scale_series(tried_.front().transform, scales_.front()));
  add_jobs(0, seed_, jobs);

  const Index count = std::ssize(summary_.groups());
  const auto measures = [&](Index group) { return splits_[group].measures; };
  if (model_.mixes() || 2 * std::ranges::count_if(summary_.groups(), measures) < count) return;
  jobs.emplace_back([this, count, before = std::move(before)](TaskContext& context) {
    const Ensemble& scored = model_.shared[target_];
    const TrustEvidence evidence = sum_over_series([&](const TargetHistory& past, Index group) {
      return TrustEvidence(context.device, model_.schema, past, scored, before[group],
                           splits_[group].boundary, 4 + 4000 / count);
    });
    tried_.front().trust = evidence.trust(scored.trust);
  });
}

void SharedTrainer::end(std::span<GroupModel> groups, Device& device, const JobControl& control) {
  if (tried_.empty()) return;
  std::vector<double> errors(tried_.size(), HUGE_VAL);
  for (std::size_t i = 0; i < tried_.size() && tried_.size() > 1; ++i) {
    if (!tried_[i].is_trained()) continue;
    errors[i] = sum_over_series([&](const TargetHistory& past, Index group) {
      return series_.later_error(device, past, tried_[i], scales_[i][group], end_of(group));
    });
  }
  const Index best = choose_best(tried_, errors, control);
  model_.shared[target_] = std::move(tried_[best]);
  for (const Index group : summary_.groups())
    groups[group].series->targets[target_].shared_scale = std::move(scales_[best][group]);
  effects_.clear();
  tried_.clear();
  scales_.clear();
  sets_.clear();
}

}  // namespace shoal
