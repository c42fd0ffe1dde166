#include "backend/gpu/nets/stints.h"

#include "base/append.h"
#include "base/system.h"

namespace shoal {

/// The orders of one launch, and the way back from its results.
struct Stints::Launch {
  std::vector<Stepping*> requests;
  std::vector<order::Stint> stints;
  std::vector<order::Step> steps;
  Index results = 0;

  order::Stint& add(Stepping& request, Index count) {
    const OptimizerConfig& optim = *request.optim;
    order::Stint& stint = stints.emplace_back();
    stint.rule = {optim.weight_decay, optim.momentum, optim.beta1,    optim.beta2,    optim.epsilon,
                  optim.grow,         optim.shrink,   optim.min_step, optim.max_step, optim.clip};
    stint.optimizer = static_cast<int>(optim.optimizer);
    stint.count = static_cast<int>(count);
    stint.last_loss = request.last_loss;
    stint.steps = std::ssize(steps);
    stint.results = std::exchange(results, results + 1 + count);
    append(steps, std::span(request.steps).first(count));
    requests.push_back(&request);
    return stint;
  }

  void hand_back(const Stores& stores) const {
    const std::vector<float> values = stores.results.download(results);
    for (std::size_t i = 0; i < stints.size(); ++i) {
      const auto own = values.begin() + stints[i].results;
      requests[i]->is_sound = *own == 0;
      requests[i]->losses.assign(own + 1, own + 1 + stints[i].count);
    }
  }
};

void Stints::take(std::span<Stepping* const> requests, const float* movable) {
  std::vector<Stepping*> on_chip;
  std::vector<Stepping*> in_parts;
  for (Stepping* request : requests) {
    const Index batch = request->optim->batch_rows(request->batch.feed.source->size());
    (runner_.trainer() != nullptr && batch <= kMostRows ? on_chip : in_parts).push_back(request);
  }
  take_on_chip(on_chip, movable);
  if (!in_parts.empty()) take_in_parts(in_parts, movable);
}

void Stints::take_on_chip(std::span<Stepping* const> requests, const float* movable) {
  // Until a card is full, more groups take no longer.
  const GpuInfo& info = stores_.gpu->info();
  const Index least_groups = info.units * (info.is_card ? 4 : 1);
  while (!requests.empty()) {
    const Index groups =
        std::min(std::ssize(requests), std::max(least_groups, pace_.fits(kMostRows)));
    const Index rows_each = pace_.fits(std::max(groups, least_groups));
    const float dropout = requests.front()->batch.dropout;
    Launch launch;
    Index longest = 0;
    Index all_rows = 0;
    for (; !requests.empty() && std::ssize(launch.stints) < groups && !stores_.rows.is_full();
         requests = requests.subspan(1)) {
      const Differentiation& batch = requests.front()->batch;
      const Index most_rows = std::min(rows_each, stores_.rows.most_rows(batch.feed, groups));
      const Index count =
          std::clamp<Index>(most_rows / batch.rows, 1, std::ssize(requests.front()->steps));
      const Index rows = std::min(count * batch.rows, batch.feed.source->size() - batch.first);
      order::Part& part = launch.add(*requests.front(), count).part;
      part = stores_.rows.part(batch.feed, batch.first, rows);
      part.rows = static_cast<int>(batch.rows);
      part.weights = batch.weights.offset();
      longest = std::max(longest, rows);
      all_rows += rows;
    }
    stores_.rows.send();
    const Stopwatch watch;
    runner_.trainer()->run("train", {std::ssize(launch.stints)},
                           stores_.stints.upload(launch.stints), stores_.steps.upload(launch.steps),
                           stores_.rows.held(), stores_.rows.streamed(), dropout, movable,
                           stores_.weights.data(), stores_.results.zeros(launch.results));
    launch.hand_back(stores_);
    pace_.measured(std::max(all_rows, longest * least_groups), watch.seconds());
  }
}

void Stints::take_in_parts(std::span<Stepping* const> requests, const float* movable) {
  std::vector<const Differentiation*> batches;
  Launch launch;
  bool clips = false;
  for (Stepping* request : requests) {
    const Differentiation& batch = request->batch;
    batches.push_back(&batch);
    order::Stint& stint = launch.add(*request, 1);
    stint.part.weights = batch.weights.offset();
    stint.total = batch.total.offset();
    stint.scale = 1 / static_cast<float>(batch.rows * arch_.targets());
    clips = clips || stint.rule.clip > 0;
  }
  waves_.differentiate(batches, movable);

  const Program& program = stores_.weights.program();
  const Index size = arch_.padded_weights();
  const order::Stint* stints = stores_.stints.upload(launch.stints);
  if (clips)
    program.run("sum_squares", {std::ssize(requests)}, stints, arch_.weights(), size,
                stores_.weights.data());
  program.run("update", {std::ssize(requests), groups_along(size / 2)}, stints,
              stores_.steps.upload(launch.steps), arch_.weights(), size, movable,
              stores_.weights.data(), stores_.results.zeros(launch.results));
  launch.hand_back(stores_);
}

}  // namespace shoal
