#include "shoal/search.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "api/internals.h"
#include "api/options/call_options.h"
#include "api/search_state.h"
#include "model/file/storage.h"
#include "optim/ranks.h"

namespace shoal {

Search::Search(std::int64_t inputs, std::int64_t outputs, const Options& options, Losses losses) {
  const FloatMode mode;
  check_options("search", options);
  const Settings settings(options.values());
  auto init = settings.init ? std::optional(load_model(*settings.init)) : std::nullopt;
  state_ =
      std::make_unique<State>(SearchStart(inputs, outputs, settings, std::move(init)), settings);
  state_->begin(losses == Losses::drifting);
}

Search::Search(std::unique_ptr<State> state) : state_(std::move(state)) {}
Search::Search(Search&& other) noexcept = default;
Search& Search::operator=(Search&& other) noexcept = default;
Search::~Search() = default;

Search::State& Search::state() const {
  if (!state_) fail_usage("this search has been moved from");
  return *state_;
}

std::int64_t Search::inputs() const {
  return state().start.arch.step_inputs();
}

std::int64_t Search::outputs() const {
  return state().start.arch.outputs();
}

std::int64_t Search::candidates() const {
  return std::ssize(state().asked) / state().start.arch.weights();
}

std::span<const float> Search::weights() {
  static_cast<void>(ask());
  return state().asked;
}

std::int64_t Search::ask() {
  State& own = state();
  const FloatMode mode;
  if (own.asked.empty()) own.asked = own.population->ask();
  return own.candidates("ask");
}

void Search::forward(std::span<const float> inputs, std::span<float> outputs) {
  state().forward("forward", false, inputs, outputs);
}

void Search::forward_each(std::span<const float> inputs, std::span<float> outputs) {
  state().forward("forward_each", true, inputs, outputs);
}

void Search::step(std::span<const float> inputs, std::span<float> outputs) {
  state().step(inputs, outputs);
}

void Search::reset() {
  state().episodes.reset();
}

void Search::reset(std::span<const std::uint8_t> ended) {
  std::optional<Episodes>& episodes = state().episodes;
  if (!episodes) return;
  if (std::ssize(ended) != candidates() * episodes->count()) {
    fail_usage("reset() takes a flag for each of {} x {}, not {}",
               count_of(candidates(), "candidate"), count_of(episodes->count(), "episode"),
               ended.size());
  }
  for (Index i = 0; i < std::ssize(ended); ++i) {
    if (ended[i] != 0) episodes->reset(i);
  }
}

void Search::tell(std::span<const double> losses) {
  State& own = state();
  const Index count = own.candidates("tell");
  if (std::ssize(losses) != count)
    fail_usage("tell() takes a loss for each of {}, not {}", count_of(count, "candidate"),
               losses.size());
  const FloatMode mode;
  const Index leader = std::ranges::min_element(losses, {}, comparable) - losses.begin();
  const Index size = own.start.arch.weights();
  if (own.start.space.losses_drift && std::isfinite(losses[leader])) own.best.loss = kInvalidLoss;
  own.best.offer(losses[leader], [&] {
    return host_weights(own.engine.device, own.start.arch, own.asked.subspan(leader * size, size));
  });
  own.asked = {};
  own.episodes.reset();
  own.told = true;
  if (own.population->tell(losses)) ++own.generations;
}

double Search::minimize(std::span<const float> inputs, const LossFunction& loss,
                        std::int64_t generations, double target) {
  const Index size = state().outputs_for("minimize", inputs, 1);
  if (generations < 0 || size == 0 || !loss)
    fail_usage("minimize() needs at least one row, a loss function, and generations from 0 up");
  // An old loss that has drifted says nothing about the target.
  bool current = !state().start.space.losses_drift;
  const auto has_arrived = [&] {
    return current && std::isfinite(best_loss()) && std::islessequal(best_loss(), target);
  };
  std::vector<float> outputs;
  std::vector<double> losses;
  for (const Index first = this->generations();
       this->generations() - first < generations && !has_arrived(); current = true) {
    losses.resize(ask());
    outputs.resize(losses.size() * size);
    forward(inputs, outputs);
    for (Index i = 0; i < std::ssize(losses); ++i)
      losses[i] = loss(std::span(outputs).subspan(i * size, size));
    tell(losses);
  }
  if (generations > 0) state().require_best();
  return best_loss();
}

std::int64_t Search::generations() const {
  return state().generations;
}

double Search::best_loss() const {
  return state().best.loss;
}

Model Search::best_model() const {
  const State& own = state();
  own.require_best();
  const FloatMode mode;
  return Internals::model(
      std::make_shared<const TrainedModel>(own.start.model_with(own.best.weights->read())), {});
}

}  // namespace shoal
