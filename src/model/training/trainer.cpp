#include "model/training/trainer.h"

#include <algorithm>

#include "base/archive.h"
#include "model/file/model_fields.h"

namespace shoal {

Trainer::Trainer(TrainedModel& model, const Dataset& data, const TrainOptions& options,
                 Engine& engine, const FoldView& fold)
    : model_(model),
      options_(options),
      engine_(engine),
      fold_(fold.number),
      earlier_variants_(std::ssize(model.variants)),
      problem_(problem_type(model.schema).make(model, data, options, fold, engine)),
      estimate_(*problem_, model, data) {}

Index Trainer::meter_nets() const {
  Index nets = 0;
  for (const Index group : estimate_.order()) nets += problem_->meter_nets(group);
  return nets;
}

Engine::Demand Trainer::demand() const {
  // The nets of any other group travel one by one.
  Index task_nets = 1;
  for (Index group = 0; group < std::ssize(estimate_.order()); ++group) {
    if (suits_one_of(2, group))
      task_nets =
          std::max(task_nets, std::min(estimate_.size_of(group).nets, estimate_.most_parallel()));
  }
  return {[this] { return estimate_.load(); },
          [this] { return estimate_.bytes(engine_.pool.size(), engine_.pool.width()); }, task_nets};
}

Findings Trainer::run(JobControl& control) {
  if (const double needed = demand().bytes(), usable = usable_memory(); needed > usable) {
    fail(
        "this job needs about {:.3g} GB of memory and {:.3g} GB can be had; use a smaller --net, "
        "--population or --ensemble, an --optimizer other than lm or nelder-mead, or fewer ids at "
        "a time",
        needed / 1e9, usable / 1e9);
  }
  control_ = &control;
  const Index count = std::ssize(estimate_.order());
  groups_.resize(count);
  positions_.resize(count);
  shared_meter_ = kMeterShare;
  const double all_work = estimate_.own_work() + estimate_.shared_work();
  for (Index group = 0; group < count; ++group) {
    const auto share = static_cast<Index>(estimate_.size_of(group).work / all_work * kMeterShare);
    positions_[group] = {kFit, std::min(share, shared_meter_), problem_->meter_nets(group)};
    shared_meter_ -= positions_[group].meter_left;
  }
  engine_.pool.for_each(count, [&](Index group) { begin(group); });

  run_stage(kFit);
  run_stage(kRefit);
  // This takes less time than the members would to travel.
  engine_.pool.for_each(count, [&](Index group) { advance(group, kFinish, nullptr); });

  Findings findings = problem_->conclude(groups_);
  merge_groups();
  return findings;
}

void Trainer::begin(Index group) {
  Position& position = positions_[group];
  if (!problem_->begin(group, groups_[group])) position.next_stage = kFinish + 1;
  for (int stage = kFinish; stage >= position.next_stage && engine_.resumes(); --stage) {
    const std::optional<std::string_view> saved = engine_.saved(key_of(group, stage));
    if (!saved) continue;
    groups_[group] = unpack_group(*saved, model_, true);
    position.next_stage = stage + 1;
    engine_.checkpoint->finished += estimate_.size_of(group).nets;
  }
  if (position.next_stage <= kRefit) return;
  control_->meter.done += std::exchange(position.meter_left, 0);
  control_->meter.nets_done += std::exchange(position.nets_left, 0);
}

void Trainer::run_stage(TrainStage stage) {
  const std::vector<TaskBody> shared = problem_->begin_shared(stage, groups_);
  const Index jobs = std::ssize(shared);
  const Index meter = stage == kFit ? shared_meter_ * 2 / 3 : shared_meter_;
  shared_meter_ -= meter;
  control_->meter.done += jobs > 0 ? meter % jobs : meter;
  TaskSetup setup{[this] { return pack_setup(); }};
  const std::span<const Index> order = estimate_.order();

  // A group that goes through two stages in one task sends its members only once. So the first
  // stage takes just as many groups as there is time for while the shared members train.
  const bool has_own_nets = estimate_.size_of(order.front()).nets > 0;
  const Index bodies = stage == kRefit ? std::ssize(order)
                       : jobs > 0 && has_own_nets
                           ? std::min<Index>(engine_.slots(), std::ssize(order))
                           : 0;
  std::atomic<Index> jobs_left{jobs};
  std::atomic<Index> next{0};
  engine_.pool.for_each(jobs + bodies, [&](Index i) {
    if (i < jobs) {
      const std::shared_ptr<void> at_end(nullptr, [&](void*) { --jobs_left; });
      engine_.run_here(shared[i], {.nets = model_.runs, .meter_share = meter / jobs}, *control_,
                       true);
    } else if (stage == kRefit) {
      advance(order[i - jobs], jobs > 0 ? kRefit : kFinish, &setup);
    } else {
      for (Index place = 0; jobs_left > 0 && (place = next++) < std::ssize(order);)
        advance(order[place], kFit, &setup);
    }
  });
  problem_->end_shared(stage, groups_, *control_);
}

bool Trainer::suits_one_of(Index workers, Index group) const {
  if (workers == 1 || estimate_.order().size() == 1) return false;
  return estimate_.most_parallel() == 1 ||
         2 * static_cast<double>(workers) * estimate_.size_of(group).work <= estimate_.own_work();
}

void Trainer::advance(Index group, int last, TaskSetup* setup) {
  Position& position = positions_[group];
  if (position.next_stage > last) return;
  const Stages stages{std::exchange(position.next_stage, last + 1), last};
  TaskSize size = estimate_.size_of(group);

  size.meter_share = last == kFit ? position.meter_left / 2 : position.meter_left;
  size.meter_nets = last == kFit ? 0 : std::exchange(position.nets_left, 0);
  position.meter_left -= size.meter_share;

  GroupModel& state = groups_[group];
  const auto train_copy = [&](TaskContext& context) {
    GroupModel own = state;
    problem_->train(context, group, stages, own);
    return own;
  };
  const bool has_state = setup != nullptr && engine_.resumes() && engine_.saved(key_of(group));
  const bool travels =
      setup != nullptr && suits_one_of(engine_.workers(), group) && problem_->can_pack(group);
  // Nets that an earlier run placed one by one are found one by one.
  const bool has_nets =
      (travels || control_->halt() == Status::out_of_time) && engine_.has_nets_of(train_copy);
  if (has_nets || !(travels || has_state)) {
    const auto train = [&](TaskContext& context) {
      problem_->train(context, group, stages, state);
    };
    return engine_.run_here(train, size, *control_, has_nets);
  }
  const WorkerTask task{
      size, [&](TaskContext& context) { return pack_group(train_copy(context)); }, *setup,
      [&] {
        return pack(stages.first, stages.last, pack_group(state), problem_->pack_rows(group));
      }};
  state =
      unpack_group(engine_.run(key_of(group), key_of(group, last), task, *control_), model_, false);
}

std::string Trainer::key_of(Index group, std::optional<int> last_stage) const {
  return pack(std::string("group"), fold_, groups_[group].id, last_stage);
}

std::string Trainer::pack_setup() const {
  TrainedModel head{model_.schema,
                    model_.options,
                    model_.runs,
                    model_.pooling,
                    {model_.variants.begin(), model_.variants.begin() + earlier_variants_},
                    model_.shared,
                    {},
                    model_.mixing};
  return pack(options_.given, options_.all, fold_, model_tensors(head));
}

void Trainer::merge_groups() {
  std::vector<GroupModel>& all = model_.groups;
  std::ranges::sort(groups_, {}, &GroupModel::id);
  const Index count = std::ssize(groups_);
  for (GroupModel& earlier : all) {
    const auto end = groups_.begin() + count;
    const auto own =
        std::ranges::lower_bound(groups_.begin(), end, earlier.id, {}, &GroupModel::id);
    if (own == end || own->id != earlier.id) {
      groups_.push_back(std::move(earlier));
    } else if (own->table && own->status() == Status::not_started && !own->is_trained() &&
               earlier.is_trained()) {
      *own = std::move(earlier);
    }
  }
  std::ranges::inplace_merge(groups_, groups_.begin() + count, {}, &GroupModel::id);
  all = std::move(groups_);
}

TaskLoader trainer_task_loader(OptionsReader read_options) {
  struct Setup {
    TrainedModel model;
    TrainOptions options;
    PackedGroupTrainer train;
  };
  return [read_options](std::string_view bytes) {
    OptionValues given;
    OptionValues all;
    Index fold = 0;
    TensorFile tensors;
    unpack(bytes, given, all, fold, tensors);
    const auto setup = std::make_shared<Setup>();
    setup->model = model_from_tensors(tensors);
    setup->options = read_options(given, all, setup->model);
    setup->train =
        problem_type(setup->model.schema).make_remote(setup->model, setup->options, fold);
    return [setup](TaskContext& context, std::string_view task) {
      Stages stages;
      std::string state;
      std::string rows;
      unpack(task, stages.first, stages.last, state, rows);
      GroupModel group = unpack_group(state, setup->model, false);
      setup->train(context, rows, stages, group);
      return pack_group(group);
    };
  };
}

}  // namespace shoal
