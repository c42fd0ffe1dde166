#include "crew/gang.h"

#include "base/append.h"
#include "cpu/cpu_device.h"
#include "cpu/host_learner.h"
#include "crew/work.h"

namespace shoal {

class Gang::SplitLearner final : public HostLearner {
 public:
  SplitLearner(Gang& gang, const Recipe& recipe, TrainState state)
      : HostLearner(gang.home_, gang.task_.plan, recipe, gang.task_.training, std::move(state)),
        gang_(gang) {}

 private:
  double differentiate(const Batch& batch, Floats& gradient) override {
    Sweeps sweeps;
    const double sum =
        gang_.descend(std::span(state_.weights).first(plan_.weights()),
                      BatchSlice::of_step(plan_, recipe_, steps_, state_), gradient, sweeps);
    CpuDevice::record(state_, sweeps);
    return sum / static_cast<double>(batch.rows * plan_.targets());
  }

  Gang& gang_;
};

bool Gang::splits_rows(const FitTask& task) {
  constexpr double kLeastWork = 1 << 24;
  constexpr Index kMostFloats = Index{1} << 27;
  const Optimizer optimizer = task.recipe.optimizer;
  if (!(is_update_rule(optimizer) || optimizer == Optimizer::lbfgs) ||
      task.plan.reach == Reach::series || step_work_of(task) < kLeastWork)
    return false;
  const auto batch = BatchSlice::of_all(task.plan, task.recipe.batch_rows(task.training.size()));
  const Index parts = std::ssize(CpuDevice::part_ends(task.plan, task.training, batch));
  return parts > 1 && parts * task.plan.weights() <= kMostFloats;
}

template <class Result>
std::vector<Result> Gang::share(const Work<Result>& work) {
  constexpr Index kHome = -1;
  std::vector<Partners::Partner> partners = partners_.present();
  if (home_works_ && splitter_.goes_alone(clock_.seconds())) partners.clear();
  std::vector<Index> workers;
  workers.reserve(partners.size() + 1);
  for (const Partners::Partner& partner : partners) workers.push_back(partner.lane);
  if (home_works_ || partners.empty()) workers.push_back(kHome);
  const std::vector<Index> counts = splitter_.split(work.items, workers, clock_.seconds());

  struct Share {
    Index first = 0;
    std::optional<Result> answer;
    double seconds = 0;
  };
  std::vector<Share> shares(workers.size());
  std::vector<Result> results(workers.size());
  const Stopwatch watch;
  for (std::size_t i = 1; i < shares.size(); ++i)
    shares[i].first = shares[i - 1].first + counts[i - 1];
  const auto do_at_home = [&](std::size_t i) {
    if (counts[i] > 0) results[i] = work.at_home(shares[i].first, counts[i]);
  };
  try {
    for (std::size_t i = 0; i < partners.size(); ++i) {
      if (counts[i] == 0) continue;
      partners_.ask(
          partners[i], work.kind, work.request(shares[i].first, counts[i]),
          static_cast<double>(counts[i]) * work.item_work,
          [&watch, &own = shares[i]](const Letter* letter) {
            if (letter != nullptr) own.answer = letter->read<Result>();
            own.seconds = watch.seconds();
          },
          work.rows);
    }
    if (workers.back() == kHome) do_at_home(partners.size());
  } catch (...) {
    partners_.settle();
    throw;
  }
  const double home_seconds = watch.seconds();
  partners_.settle();
  waited_ += watch.seconds() - home_seconds;

  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (counts[i] == 0) continue;
    const bool is_home = workers[i] == kHome;
    splitter_.note(workers[i], counts[i], is_home ? home_seconds : shares[i].seconds,
                   clock_.seconds());
    if (shares[i].answer) results[i] = std::move(*shares[i].answer);
    if (!is_home && !shares[i].answer) do_at_home(i);
  }
  splitter_.note_step(partners.empty(), work.items, watch.seconds(), clock_.seconds());
  return results;
}

std::vector<double> Gang::evaluate(const Plan& plan, std::span<const float> weights, RowRange rows,
                                   std::span<float> outputs) {
  const Index size = plan.weights();
  const Index nets = std::ssize(weights) / size;
  if (nets < 2) return home_.evaluate(plan, weights, rows, outputs);
  const auto some = [&](Index first, Index count) {
    return weights.subspan(first * size, count * size);
  };
  std::vector<double> losses;
  for (const std::vector<double>&own : share<std::vector<double>>(
           {nets, step_work_of(task_), Letter::Kind::score,
            [&](Index first, Index count) { return pack(some(first, count)); },
            [&](Index first, Index count) {
              return home_.evaluate(plan, some(first, count), rows, {});
            },
            &rows.source}))
    append(losses, own);
  return losses;
}

double Gang::descend(std::span<const float> weights, const BatchSlice& whole,
                     std::span<float> gradient, Sweeps& sweeps) {
  const Plan& plan = task_.plan;
  const std::vector<Index> ends = CpuDevice::part_ends(plan, task_.training, whole);
  const auto slice_of = [&](Index first, Index count) {
    BatchSlice slice = whole;
    slice.from = first == 0 ? 0 : ends[first - 1];
    slice.to = ends[first + count - 1];
    return slice;
  };
  const double work = static_cast<double>(whole.batch.rows * task_.training.steps_per_row()) *
                      static_cast<double>(plan.training_work());
  const std::vector<Slopes> found = share<Slopes>(
      {std::ssize(ends), work / static_cast<double>(ends.size()), Letter::Kind::slice,
       [&](Index first, Index count) { return pack(weights, slice_of(first, count)); },
       [&](Index first, Index count) {
         return home_.slopes(plan, weights, task_.training, slice_of(first, count));
       }});

  std::vector<const float*> parts;
  double loss = 0;
  for (const Slopes& slopes : found) {
    sweeps += slopes.sweeps;
    for (Index part = 0; part < std::ssize(slopes.losses); ++part) {
      parts.push_back(&slopes.gradients[part * plan.weights()]);
      loss += slopes.losses[part];
    }
  }
  sums_.add(pool_, parts, plan.weights());
  sums_.write(gradient);
  return loss;
}

double Gang::gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                      std::span<float> gradient) {
  const auto whole = BatchSlice::of_all(plan, rows.size());
  Sweeps sweeps;
  const double loss = descend(weights, whole, gradient, sweeps);
  for (const Index weight : plan.held) gradient[weight] = 0;
  return loss * whole.scale;
}

std::unique_ptr<Learner> Gang::learner(const Plan& /*plan*/, const Recipe& recipe,
                                       const RowSource& /*rows*/, TrainState state) {
  return std::make_unique<SplitLearner>(*this, recipe, std::move(state));
}

}  // namespace shoal
