#include "model/training/fleet_trainer.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "data/table/encoded_rows.h"
#include "data/table/holdout.h"
#include "model/members/encog/encog_device.h"
#include "model/members/encog/encog_export.h"
#include "nn/initial_weights.h"

namespace shoal {
namespace {

/// What a checkpoint calls a member with that seed, at that point of the sweep.
std::string key_of(std::uint64_t seed, Index point) {
  return pack(seed, point);
}

/// The weights of member `member`, or none.
std::span<const float> weights_of(const Entry& entry, Index member, Index count) {
  if (!entry.members[member].has_weights) return {};
  const Index before =
      std::ranges::count(std::span(entry.members).first(member), true, &Outcome::has_weights);
  return std::span(entry.weights).subspan(before * count, count);
}

/// Trained weights are tied to their scales. An input that was constant has zero weights, so it can
/// take its new scale. Returns false if a target was constant, which leaves nothing to continue.
bool keep_scales(const Scaling& earlier, Scaling& scaling) {
  for (std::size_t t = 0; t < scaling.targets.size(); ++t) {
    if (earlier.targets[t].spread == 0 && earlier.targets[t].center != scaling.targets[t].center)
      return false;
    if (earlier.targets[t].spread == 0 && scaling.targets[t].spread > 0) return false;
  }
  scaling.targets = earlier.targets;
  for (std::size_t i = 0; i < scaling.inputs.size(); ++i) {
    if (earlier.inputs[i].spread > 0) scaling.inputs[i] = earlier.inputs[i];
  }
  return true;
}

}  // namespace

/// One id's rows, ready for all of its nets.
struct FleetTrainer::Rows {
  Holdout split;
  Scaling scaling;
  EncodedRows training;
  EncodedRows validation;
  std::vector<bool> live_inputs;
  std::uint64_t seed;
  std::uint64_t fingerprint;
  bool may_have_been_seen;  ///< The validation rows, by the net that training continues from.

  [[nodiscard]] bool validates() const { return validation.size() > 0; }
};

FleetTrainer::FleetTrainer(const TrainedModel& model, const Candidates& candidates,
                           const Settings& settings, const Encoder& encoder, const Groups& groups,
                           Engine& engine)
    : model_(model),
      candidates_(candidates),
      encoder_(encoder),
      groups_(groups),
      engine_(engine),
      predictor_(encoder, engine.device, engine.pool),
      seed_(settings.seed()),
      validate_(settings.real("validate")),
      steps_(groups.size()),
      longest_sequence_(groups.longest_sequence()) {
  for (Index group = 0; group < groups.size(); ++group) {
    nets_ += std::ssize(candidates.of(earlier(group))) * model.members;
    if (encoder.recordings() == nullptr) {
      steps_[group] = groups.row_count(group);
      continue;
    }
    for (const Index row : groups.rows(group)) {
      steps_[group] += encoder.steps(row);
      longest_sequence_ = std::max(longest_sequence_, encoder.steps(row));
    }
  }
}

const Entry* FleetTrainer::earlier(Index group) const {
  const Entry* entry = model_.find(groups_.id(group));
  return entry != nullptr && entry->can_predict() ? entry : nullptr;
}

std::vector<Entry> FleetTrainer::run(JobControl& control) const {
  Index total = 0;
  for (Index group = 0; group < groups_.size(); ++group) {
    for (const Candidate& candidate : candidates_.of(earlier(group)))
      total += cost(group, candidate) * model_.members;
  }
  control.meter.total = total;
  std::vector<Entry> entries(groups_.size());
  const std::vector<Index> order = groups_.longest_first();
  engine_.pool.for_each(groups_.size(),
                        [&](Index i) { entries[order[i]] = train_group(order[i], control); });
  return entries;
}

FleetTrainer::Rows FleetTrainer::prepare(std::vector<Index> usable, std::uint64_t seed,
                                         const Entry*& earlier) const {
  const double share =
      validate_.value_or(std::ssize(usable) < kLeastRowsToValidate ? 0 : kDefaultValidation);
  Holdout split = model_.has_context() ? hold_out_latest(usable, share)
                                       : hold_out(std::move(usable), encoder_, share, seed);
  Scaling scaling = encoder_.measure(split.training, model_.has_log_link(), engine_.pool);
  if (earlier != nullptr && !keep_scales(earlier->scaling, scaling)) earlier = nullptr;
  if (model_.has_context()) fill_gaps(split);
  EncodedRows training(encoder_, split.training, scaling, engine_.pool);
  EncodedRows validation(encoder_, split.validation, scaling, engine_.pool);
  std::vector<bool> live = training.live_inputs();
  if (model_.has_context()) live.resize(model_.variants.front().arch.inputs(), true);
  const std::uint64_t fingerprint = encoder_.fingerprint(split.training);
  const auto still_train = [&](const Entry& entry) {
    return entry.training_rows <= training.size() &&
           entry.fingerprint ==
               encoder_.fingerprint(std::span(split.training).first(entry.training_rows));
  };
  const bool seen = earlier != nullptr &&
                    (earlier->is_imported() || earlier->score_in_doubt || !still_train(*earlier));
  return {std::move(split),    std::move(scaling),
          std::move(training), std::move(validation),
          std::move(live),     seed,
          fingerprint,         seen};
}

bool FleetTrainer::resumes(std::uint64_t seed, Index points) const {
  for (Index net = 0; net < points * model_.members; ++net) {
    if (engine_.resumes(key_of(member_seed(seed, net / points), net % points))) return true;
  }
  return false;
}

Entry FleetTrainer::train_group(Index group, JobControl& control) const {
  const Entry* start = earlier(group);
  const auto candidates = candidates_.of(start);
  const auto untrained = [&](Status status, Index rows) {
    for (const Candidate& candidate : candidates)
      control.meter.done += cost(group, candidate) * model_.members;
    control.meter.nets_done += std::ssize(candidates) * model_.members;
    return Entry{.id = std::string(groups_.id(group)),
                 .variant = candidates.front().variant,
                 .training_rows = rows,
                 .members = std::vector(model_.members, Outcome{status})};
  };
  const std::uint64_t seed = derive_seed(seed_, groups_.id(group));
  // A job that is out of time replaces its model, which must keep what earlier runs trained.
  if (const auto halted = control.halt();
      halted && (halted == Status::interrupted || !resumes(seed, std::ssize(candidates))))
    return untrained(Status::not_started, 0);
  std::vector<Index> usable = encoder_.usable(groups_.rows(group));
  if (std::ssize(usable) < (validate_ == 0.0 ? 1 : kLeastRows))
    return untrained(Status::too_few_rows, std::ssize(usable));

  const Rows rows = prepare(std::move(usable), seed, start);
  std::vector<Entry> tried(candidates.size());
  engine_.pool.for_each(std::ssize(tried), [&](Index i) {
    tried[i] = train_candidate(group, candidates[i], i, rows, start, control);
  });

  // All are held to one measure, whichever loss each was trained on.
  const auto uses_mae = [](const Candidate& candidate) {
    return candidate.method.head.loss == Loss::mae;
  };
  const bool absolute = std::ranges::all_of(candidates, uses_mae);
  Entry& best = *std::ranges::min_element(tried, {}, [&](const Entry& entry) {
    const double loss =
        entry.can_predict() ? entry.score.relative(model_.schema, absolute) : HUGE_VAL;
    return std::isnan(loss) ? HUGE_VAL : loss;
  });
  // The winner of a sweep that was cut short has not won, even if it finished.
  const auto unfinished = [](const Entry& entry) {
    return std::ranges::any_of(entry.members, &Outcome::was_stopped);
  };
  if (std::ranges::any_of(tried, unfinished) && !unfinished(best)) {
    for (Outcome& net : best.members) net.status = std::max(net.status, *control.halt());
  }
  return std::move(best);
}

Entry FleetTrainer::train_candidate(Index group, const Candidate& candidate, Index point,
                                    const Rows& rows, const Entry* earlier,
                                    JobControl& control) const {
  const Architecture& arch = model_.variants[candidate.variant].arch;
  const OptimizerConfig optim = candidate.method.optimizer_for(arch, rows.training.size());
  std::optional<EncogDevice> serial;
  Device& device = model_.has_context() ? serial.emplace(*model_.encog, engine_.pool)
                                        : static_cast<Device&>(engine_.device);
  std::vector<Fit> fits(model_.members);
  engine_.pool.for_each(model_.members, [&](Index member) {
    const std::uint64_t seed = member_seed(rows.seed, member);
    FitTask task{
        .arch = arch,
        .optim = optim,
        .stop = candidate.method.stop_rule(optim),
        .training = rows.training,
        .validation = rows.validates() ? &rows.validation : nullptr,
        .seed = seed,
        .start = earlier != nullptr ? weights_of(*earlier, member, arch.weights())
                                    : std::span<const float>(),
        .start_may_compete = !rows.may_have_been_seen,
        // Such a network is usually replaced in place. A penalty is meant to raise the loss.
        .never_worsens = model_.encog && optim.weight_decay == 0 && optim.dropout == 0,
        .meter_share = cost(group, candidate),
        .live_inputs = &rows.live_inputs,
        .saves_within_epochs = !serial};
    task.start_is_trained = !task.start.empty();
    std::vector<float> fresh;
    if (!task.start_is_trained) {
      // A token depends on the steps near it, however long its sequence is.
      const bool remembers = arch.reads_steps() && !arch.labels_steps();
      const Index memory =
          candidate.method.memory.value_or(remembers ? rows.training.steps_per_row() : 0);
      task.start = fresh = initial_weights(arch, seed, rows.live_inputs, memory);
    }
    fits[member] = engine_.fit(key_of(seed, point), task, control, serial ? &device : nullptr);
    ++control.meter.nets_done;
  });

  Entry entry{.id = std::string(groups_.id(group)),
              .variant = candidate.variant,
              .training_rows = rows.training.size(),
              .validation_rows = rows.validation.size(),
              .fingerprint = rows.fingerprint,
              .score_in_doubt = rows.may_have_been_seen};
  // What a diverged member reached before it failed is better than nothing, but not than the
  // others.
  const auto diverged = [](const Fit& fit) { return fit.outcome.status == Status::diverged; };
  const bool any_sound = std::ranges::any_of(
      fits, [&](const Fit& fit) { return fit.outcome.has_weights && !diverged(fit); });
  for (Fit& fit : fits) {
    if (any_sound && diverged(fit)) fit.outcome.has_weights = false;
    if (fit.outcome.has_weights)
      entry.weights.insert(entry.weights.end(), fit.weights.begin(), fit.weights.end());
    entry.members.push_back(std::move(fit.outcome));
  }
  if (!entry.can_predict()) return entry;
  entry.scaling = rows.scaling;
  if (model_.has_context()) {
    const EgNetwork trained = encog_network(model_, entry);
    entry.score =
        Predictor(encoder_, device, engine_.pool, &trained)
            .score(arch, entry, rows.validates() ? rows.split.validation : rows.split.training);
    return entry;
  }
  entry.score = rows.validates()
                    ? predictor_.score(arch, entry, rows.split.validation, &rows.validation)
                    : predictor_.score(arch, entry, rows.split.training, &rows.training);
  return entry;
}

}  // namespace shoal
