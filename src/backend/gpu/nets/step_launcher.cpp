#include "backend/gpu/nets/step_launcher.h"

#include <algorithm>

#include "base/append.h"
#include "base/system.h"

namespace shoal {

/// The orders of one launch, and the way back from its results.
struct StepLauncher::Orders {
  Index l1_weights;
  bool in_parts = false;  ///< Then the results also say where the steps became void.
  std::vector<StepRequest*> requests{};
  std::vector<order::StepLaunch> launches{};
  std::vector<order::Step> steps{};
  Index results = 0;

  order::StepLaunch& add(StepRequest& request, Index count) {
    const OptimizerConfig& optim = *request.optim;
    order::StepLaunch& launch = launches.emplace_back();
    launch.rule = {optim.weight_decay, optim.momentum, optim.beta1,  optim.beta2,
                   optim.epsilon,      optim.grow,     optim.shrink, optim.min_step,
                   optim.max_step,     optim.clip,     l1_weights};
    launch.optimizer = static_cast<int>(optim.optimizer);
    launch.count = static_cast<int>(count);
    launch.last_loss = request.last_loss;
    launch.steps = std::ssize(steps);
    launch.results = std::exchange(results, results + 1 + (in_parts ? 2 : 1) * count);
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
      const Index tried = in_parts ? std::find(after, after + count - 1, 1.0F) - after + 1 : count;
      requests[i]->losses.assign(own + 1, own + 1 + tried);
    }
  }
};

void StepLauncher::take(std::span<StepRequest* const> requests, const float* movable) {
  std::vector<StepRequest*> on_chip;
  std::vector<StepRequest*> in_parts;
  for (StepRequest* request : requests) {
    const Index batch = request->optim->batch_rows(request->batch.sampler.source->size());
    (runner_.trainer() != nullptr && batch <= kMostRows ? on_chip : in_parts).push_back(request);
  }
  take_on_chip(on_chip, movable);
  if (!in_parts.empty()) take_in_parts(in_parts, movable);
}

void StepLauncher::take_on_chip(std::span<StepRequest* const> requests, const float* movable) {
  // Until a card is full, more groups take no longer.
  const GpuInfo& info = stores_.gpu->info();
  const Index least_groups = info.units * (info.is_card ? 4 : 1);
  while (!requests.empty()) {
    const Index groups =
        std::min(std::ssize(requests), std::max(least_groups, budget_.fits(kMostRows)));
    const Index rows_each = budget_.fits(std::max(groups, least_groups));
    const float dropout = requests.front()->batch.dropout;
    Orders orders{arch_.layers.front().bias_offset()};
    Index longest = 0;
    Index all_rows = 0;
    for (; !requests.empty() && std::ssize(orders.launches) < groups && !stores_.rows.is_full();
         requests = requests.subspan(1)) {
      const GradientRequest& batch = requests.front()->batch;
      const Index most_rows = std::min(rows_each, stores_.rows.most_rows(batch.sampler, groups));
      const Index count =
          std::clamp<Index>(most_rows / batch.rows, 1, std::ssize(requests.front()->steps));
      const Index rows = std::min(count * batch.rows, batch.sampler.source->size() - batch.first);
      order::Part& part = orders.add(*requests.front(), count).part;
      part = stores_.rows.part(batch.sampler, batch.first, rows);
      part.rows = static_cast<int>(batch.rows);
      part.weights = batch.weights.offset();
      longest = std::max(longest, rows);
      all_rows += rows;
    }
    stores_.rows.send();
    const Stopwatch watch;
    runner_.trainer()->run(
        "train", {std::ssize(orders.launches)}, stores_.launches.upload(orders.launches),
        stores_.steps.upload(orders.steps), stores_.rows.held(), stores_.rows.streamed(), dropout,
        movable, stores_.weights.data(), stores_.results.zeros(orders.results));
    orders.hand_back(stores_);
    budget_.measured(std::max(all_rows, longest * least_groups), watch.seconds());
  }
}

void StepLauncher::take_in_parts(std::span<StepRequest* const> requests, const float* movable) {
  // Those that drop out first come last, so that each keeps its place.
  std::vector<StepRequest*> sorted(requests.begin(), requests.end());
  std::ranges::stable_sort(sorted, std::greater(), [](auto* own) { return own->steps.size(); });
  Index rows = 0;
  for (const StepRequest* request : sorted) rows += request->batch.rows;
  const Index turns =
      std::min({std::ssize(sorted.front()->steps), turn_budget_.fits(1), row_budget_.fits(rows)});

  Orders orders{arch_.layers.front().bias_offset(), true};
  std::vector<GradientRequest> batches;
  std::vector<const GradientRequest*> firsts;
  Index all_rows = 0;
  for (StepRequest* request : sorted) {
    const GradientRequest& batch = batches.emplace_back(request->batch);
    firsts.push_back(&request->batch);
    order::StepLaunch& launch = orders.add(*request, std::min(turns, std::ssize(request->steps)));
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
