#include "backend/gpu/nets/epoch_launcher.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/gpu/nets/part_launcher.h"
#include "base/system.h"

namespace shoal {
namespace {

/// The largest float that is not above it, so that a float compares with both alike.
float rounded_down(double limit) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (std::abs(limit) > kLargest) return limit > 0 ? HUGE_VALF : -HUGE_VALF;
  const auto near = static_cast<float>(limit);
  return near > limit ? std::nextafter(near, -HUGE_VALF) : near;
}

order::Training training_of(const TrainRequest& request, Index round_steps) {
  const OptimizerConfig& optim = request.optim;
  const Index rows = request.sampler.source->size();
  order::Training own{};
  own.weights = request.arch.weights();
  own.epoch_steps = optim.steps_per_epoch(rows);
  own.epoch_rows = optim.epoch_rows(rows);
  own.epochs = optim.epochs;
  own.round_steps = static_cast<int>(round_steps);
  own.seed = request.sampler.seed;
  own.rising_steps = optim.rising_steps(own.epochs * own.epoch_steps);
  own.schedule = static_cast<int>(optim.schedule);
  own.drops = optim.dropout > 0 ? 1 : 0;
  own.rate = optim.rate;
  own.first_l1 = optim.first_l1;
  own.last_l1 = optim.last_l1;
  own.log_beta1 = std::log(optim.beta1);
  own.log_beta2 = std::log(optim.beta2);
  own.diverged_above = HUGE_VALF;
  if (request.rule == nullptr) return own;
  const EpochRule& rule = *request.rule;
  own.ends_epochs = 1;
  own.validates = rule.validates ? 1 : 0;
  own.by_average = rule.by_average ? 1 : 0;
  own.patience = rule.patience;
  own.target_loss = rounded_down(rule.target_loss);
  own.diverged_above = rounded_down(rule.diverged_above);
  own.average = request.average().offset();
  own.best = request.best().offset();
  return own;
}

/// The rounds that take a net from step `from` to step `to`. A round ends with its epoch.
Index rounds_between(const order::Training& own, Index from, Index to) {
  const Index first = std::min(to, round_up(from, own.epoch_steps)) - from;
  const Index rest = to - from - first;
  return ceil_div(first, own.round_steps) +
         rest / own.epoch_steps * ceil_div(own.epoch_steps, own.round_steps) +
         ceil_div(rest % own.epoch_steps, own.round_steps);
}

/// The step that it reaches after so many rounds.
Index step_after(const order::Training& own, Index from, Index rounds) {
  const Index left = round_up(from, own.epoch_steps) - from;
  if (rounds < ceil_div(left, own.round_steps)) return from + rounds * own.round_steps;
  rounds -= ceil_div(left, own.round_steps);
  const Index each = ceil_div(own.epoch_steps, own.round_steps);
  return from + left + rounds / each * own.epoch_steps + rounds % each * own.round_steps;
}

}  // namespace

/// Each list has an entry for each net, but for the parts.
struct EpochLauncher::Orders {
  std::vector<TrainRequest*> requests;
  std::vector<order::Training> trainings;
  std::vector<order::StepLaunch> launches;
  std::vector<order::Part> parts;
  Index steps = 0;
  Index longest = 0;  ///< The rows of a round,
  Index rows = 0;     ///< and those of all nets.
  Index rounds = 0;   ///< The most that any can use.
};

EpochLauncher::EpochLauncher(Stores& stores, const Program& program, const Architecture& arch)
    : stores_(stores), program_(program), budget_(first_budget(stores, arch.training_work())) {}

void EpochLauncher::take(std::span<TrainRequest* const> requests, const float* movable) {
  constexpr Index kMostRoundSteps = 1024;
  constexpr Index kMostRounds = 512;
  // Until a card is full, more groups take no longer.
  const GpuInfo& info = stores_.gpu->info();
  const Index least_groups = info.units * (info.is_card ? 4 : 1);
  while (!requests.empty()) {
    const Index groups =
        std::min<Index>(std::ssize(requests), std::max(least_groups, budget_.fits(kMostRows)));
    const Index rows_each = budget_.fits(std::max(groups, least_groups));
    Orders orders;
    for (; !requests.empty() && std::ssize(orders.requests) < groups && !stores_.rows.is_full();
         requests = requests.subspan(1)) {
      TrainRequest& request = *requests.front();
      const Index rows = std::min(rows_each, stores_.rows.most_rows(request.sampler, groups));
      const Index batch = request.optim.batch_rows(request.sampler.source->size());
      add(request, std::clamp<Index>(rows / batch, 1, kMostRoundSteps), orders);
    }
    const Index round_work = std::max(orders.rows, orders.longest * least_groups);
    const Index rounds = std::min({orders.rounds, budget_.fits(round_work), kMostRounds});
    stores_.rows.send();
    std::vector<Index> firsts;
    for (const TrainRequest* request : orders.requests) firsts.push_back(request->step);
    const Stopwatch watch;
    launch(orders, rounds, movable);
    // Nets that stopped early took no time after that.
    Index all = 0;
    Index longest = 0;
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      const Index rows = (orders.requests[i]->step - firsts[i]) * orders.launches[i].part.rows;
      all += rows;
      longest = std::max(longest, rows);
    }
    budget_.measured(std::max<Index>({1, all, longest * least_groups}), watch.seconds());
  }
}

void EpochLauncher::add(TrainRequest& request, Index round_steps, Orders& orders) {
  const Index size = request.sampler.source->size();
  const Index batch = request.optim.batch_rows(size);
  const Index epoch_steps = request.optim.steps_per_epoch(size);
  round_steps = std::min(round_steps, epoch_steps);
  orders.requests.push_back(&request);
  order::Training& own = orders.trainings.emplace_back(training_of(request, round_steps));

  const Index first = request.step % epoch_steps * batch;
  const Index first_steps =
      std::min(step_after(own, request.step, 1), request.last_step) - request.step;
  request.sampler.epoch = request.step / epoch_steps;
  order::StepLaunch& launch = orders.launches.emplace_back();
  launch.part =
      stores_.rows.part(request.sampler, first, std::min(first_steps * batch, size - first));
  launch.part.rows = static_cast<int>(batch);
  launch.part.weights = request.state.offset();
  launch.rule = rule_of(request.arch, request.optim);
  launch.optimizer = static_cast<int>(request.optim.optimizer);
  launch.steps = std::exchange(orders.steps, orders.steps + round_steps);
  // Rows that are streamed last for one round.
  own.last_step = launch.part.streamed != 0 ? request.step + first_steps : request.last_step;
  orders.rounds = std::max(orders.rounds, rounds_between(own, request.step, own.last_step));
  orders.longest = std::max(orders.longest, round_steps * batch);
  orders.rows += round_steps * batch;

  if (request.rule == nullptr || request.rule->scored == nullptr) return;
  const Index scored = request.rule->scored->size();
  const Index each = fused_part_rows(scored, true);
  own.score_scale = 1 / static_cast<float>(scored * request.arch.targets());
  own.first_part = static_cast<int>(orders.parts.size());
  own.parts = static_cast<int>(ceil_div(scored, each));
  order::Part part = stores_.rows.part({request.rule->scored, request.sampler.fields}, 0, scored);
  for (int turn = 0; turn <= own.validates; ++turn) {
    part.weights = turn == 0 ? launch.part.weights : own.average;
    for (part.first = 0; part.first < scored; part.first += each) {
      part.rows = static_cast<int>(std::min(each, scored - part.first));
      orders.parts.push_back(part);
    }
  }
}

void EpochLauncher::launch(Orders& orders, Index rounds, const float* movable) {
  // The results begin with what comes down: each net's progress, and then its epochs' losses.
  constexpr Index kProgressFloats = sizeof(order::TrainProgress) / sizeof(float);
  const Index nets = std::ssize(orders.requests);
  std::vector<order::TrainProgress> progress;
  std::vector<DownloadPiece> pieces{{0, 4 * nets * kProgressFloats, nullptr}};
  Index floats = nets * kProgressFloats;
  for (Index net = 0; net < nets; ++net) {
    TrainRequest& request = *orders.requests[net];
    order::Training& own = orders.trainings[net];
    own.last_step = std::min(own.last_step, step_after(own, request.step, rounds));
    progress.emplace_back(request.progress).steps_left = own.last_step - request.step;
    const Index epoch = request.step / own.epoch_steps;
    request.ended.resize(own.ends_epochs != 0 ? own.last_step / own.epoch_steps - epoch : 0);
    own.log = floats - 2 * epoch;
    pieces.push_back({4 * floats, 8 * std::ssize(request.ended), request.ended.data()});
    floats += 2 * std::ssize(request.ended);
  }
  for (Index net = 0; net < nets; ++net)
    orders.launches[net].results =
        std::exchange(floats, floats + 1 + orders.trainings[net].round_steps);

  float* const results = stores_.results.zeros(floats);
  stores_.gpu->upload(results, progress.data(), pieces.front().bytes);
  const order::Training* const trainings = trainings_.upload(orders.trainings);
  const order::StepLaunch* const launches = stores_.launches.upload(orders.launches);
  const order::Part* const parts = stores_.parts.upload(orders.parts);
  const order::Step* const steps = stores_.steps.reserve(orders.steps);
  const double* const sums = stores_.sums.reserve(std::ssize(orders.parts));
  const float* const states = stores_.weights.data();
  const Program& common = stores_.weights.program();
  const auto plan = [&] {
    common.run("plan_steps", {nets}, trainings, results, launches, steps, sums, results, states);
  };
  plan();
  for (Index round = 0; round < rounds; ++round) {
    stores_.gpu->repeatable([&] {
      program_.run("train", {nets}, launches, steps, stores_.rows.held(), stores_.rows.streamed(),
                   orders.requests.front()->optim.dropout, movable, states, results);
      common.run("end_steps", {nets}, trainings, results, launches, results, parts, states);
      program_.run("evaluate", {std::ssize(orders.parts)}, parts, stores_.rows.held(),
                   stores_.rows.streamed(), states, static_cast<float*>(nullptr), Index{0}, sums);
      plan();
    });
  }
  pieces.front().to = progress.data();
  stores_.gpu->scatter(results, pieces);
  for (Index net = 0; net < nets; ++net) {
    TrainRequest& request = *orders.requests[net];
    const order::Training& own = orders.trainings[net];
    request.progress = progress[net];
    const Index first = std::exchange(request.step, own.last_step - progress[net].steps_left);
    if (own.ends_epochs != 0)
      request.ended.resize(request.step / own.epoch_steps - first / own.epoch_steps);
  }
}

}  // namespace shoal
