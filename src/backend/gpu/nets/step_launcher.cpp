#include "backend/gpu/nets/step_launcher.h"

#include <algorithm>

#include "base/append.h"
#include "base/system.h"

namespace shoal {

/// The orders of one launch, and the way back from its results.
struct StepLauncher::Orders {
  const Architecture& arch;
  std::vector<StepRequest*> requests{};
  std::vector<order::StepLaunch> launches{};
  std::vector<order::Step> steps{};
  Index results = 0;

  order::StepLaunch& add(StepRequest& request, Index count) {
    const OptimizerConfig& optim = *request.optim;
    order::StepLaunch& launch = launches.emplace_back();
    launch.rule = rule_of(arch, optim);
    launch.optimizer = static_cast<int>(optim.optimizer);
    launch.count = static_cast<int>(count);
    launch.last_loss = request.last_loss;
    launch.steps = std::ssize(steps);
    launch.results = std::exchange(results, results + 1 + 2 * count);
    append(steps, std::span(request.steps).first(count));
    requests.push_back(&request);
    return launch;
  }

  void hand_back(const Stores& stores) const {
    const std::vector<float> values = stores.results.download(results);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const auto own = values.begin() + launches[i].results;
      requests[i]->is_sound = *own == 0;
      const int count = launches[i].count;
      const auto after = own + 1 + count;
      const Index tried = std::find(after, after + count - 1, 1.0F) - after + 1;
      requests[i]->losses.assign(own + 1, own + 1 + tried);
    }
  }
};

void StepLauncher::take(std::span<StepRequest* const> requests, const float* movable) {
  // Those that drop out first come last, so that each keeps its place.
  std::vector<StepRequest*> sorted(requests.begin(), requests.end());
  std::ranges::stable_sort(sorted, std::greater(), [](auto* own) { return own->steps.size(); });
  Index rows = 0;
  for (const StepRequest* request : sorted) rows += request->batch.rows;
  const Index turns = std::min<Index>(
      {std::ssize(sorted.front()->steps), turn_budget_.fits(1), row_budget_.fits(rows)});

  Orders orders{arch_};
  std::vector<GradientRequest> batches;
  std::vector<const GradientRequest*> firsts;
  Index all_rows = 0;
  for (StepRequest* request : sorted) {
    const GradientRequest& batch = batches.emplace_back(request->batch);
    firsts.push_back(&request->batch);
    order::StepLaunch& launch =
        orders.add(*request, std::min<Index>(turns, std::ssize(request->steps)));
    launch.part.weights = batch.weights.offset();
    launch.total = batch.total.offset();
    all_rows += launch.count * batch.rows;
    if (!batch.carry.region) continue;
    launch.carry = batch.carry.offset();
    launch.carried = arch_.carried();
  }
  const Stopwatch watch;
  parts_.differentiate(firsts, [&] {
    stores_.steps.upload(orders.steps);
    stores_.results.zeros(orders.results);
    for (int turn = 0; turn < turns; ++turn)
      stores_.gpu->repeatable([&] { queue_turn(turn, orders, batches, movable); });
    orders.hand_back(stores_);
  });
  turn_budget_.measured(turns, watch.seconds());
  row_budget_.measured(all_rows, watch.seconds());
}

void StepLauncher::queue_turn(int turn, Orders& orders, std::span<GradientRequest> batches,
                              const float* movable) {
  std::vector<const GradientRequest*> active;
  bool clips = false;
  for (std::size_t i = 0; i < batches.size() && turn < orders.launches[i].count; ++i) {
    GradientRequest& batch = batches[i];
    order::StepLaunch& launch = orders.launches[i];
    if (turn > 0) {
      batch.first += batch.rows;
      batch.rows = std::min(batch.rows, batch.sampler.source->size() - batch.first);
      batch.dropout_key = orders.steps[launch.steps + turn].dropout_key;
    }
    active.push_back(&batch);
    launch.turn = turn;
    launch.scale = 1 / static_cast<float>(batch.rows * arch_.targets());
    clips = clips || launch.rule.clip > 0;
  }
  parts_.queue_gradients(active, movable);

  const Program& program = stores_.weights.program();
  const Index size = arch_.padded_weights();
  const order::StepLaunch* launches =
      stores_.launches.upload(std::span(orders.launches).first(active.size()));
  if (clips)
    program.run("sum_squares", {std::ssize(active)}, launches, arch_.weights(), size,
                stores_.weights.data());
  program.run("update", {std::ssize(active), groups_along(size / 2)}, launches,
              stores_.steps.data(), arch_.weights(), size, movable, stores_.weights.data(),
              stores_.tallies.data(), stores_.results.data());
}

}  // namespace shoal
