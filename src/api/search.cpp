#include "shoal/search.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "api/internals.h"
#include "api/options/call_options.h"
#include "api/search_start.h"
#include "backend/device.h"
#include "data/table/stepped_rows.h"
#include "data/table/table_rows.h"
#include "optim/ranks.h"
#include "train/best_candidate.h"
#include "train/dist/engine.h"

namespace shoal {

/// Runs many nets on a caller's row-major arrays. It keeps its buffers from call to call.
class ForwardPass {
 public:
  ForwardPass(Device& device, const Architecture& arch) : device_(device), arch_(arch) {}

  /// Fills `outputs` as nets x rows x outputs. `inputs` is rows x inputs, or that for each net.
  /// For an architecture that reads steps, the rows are one series.
  void run(std::span<const float> weights, std::span<const float> inputs,
           std::span<float> outputs) {
    if (outputs.empty()) return;
    const Index nets = std::ssize(weights) / arch_.weights();
    const Index units = arch_.outputs();
    const Index rows = std::ssize(outputs) / (nets * units);
    RowRange range(arch_.reads_steps() ? load_series(inputs, rows) : load(inputs), 0, rows);
    if (std::ssize(inputs) > rows * arch_.step_inputs()) range.net_stride = rows;

    // The device gives units x rows.
    const bool turns = units > 1 && rows > 1;
    if (turns) by_unit_.resize(outputs.size());
    device_.evaluate(arch_, weights, range, turns ? by_unit_ : outputs);
    for (Index net = 0; turns && net < nets; ++net) {
      const Index first = net * rows * units;
      for (Index row = 0; row < rows; ++row) {
        for (Index unit = 0; unit < units; ++unit)
          outputs[first + row * units + unit] = by_unit_[first + unit * rows + row];
      }
    }
  }

 private:
  /// Makes room for so many rows, with no targets to speak of.
  void reserve(Index count) {
    if (rows_ && rows_->size() >= count) return;
    const TableRows::Shape shape{.dense = arch_.inputs(), .targets = arch_.targets()};
    rows_ = std::make_shared<TableRows>(shape, count);
    std::fill_n(rows_->record(0), count * shape.fields(), 0.0F);
  }

  const RowSource& load(std::span<const float> inputs) {
    const Index width = arch_.inputs();
    const Index count = std::ssize(inputs) / width;
    reserve(count);
    for (Index row = 0; row < count; ++row)
      std::copy_n(&inputs[row * width], width, rows_->record(row));
    return *rows_;
  }

  const RowSource& load_series(std::span<const float> inputs, Index length) {
    const Index count = std::ssize(inputs) / arch_.step_inputs();
    reserve(count);
    const auto steps = std::make_shared<StepArray>(count, arch_.step_inputs());
    std::ranges::copy(inputs, steps->record(0));
    std::vector<History> histories(count);
    for (Index row = 0; row < count; ++row) histories[row] = {row - row % length, row};
    return series_.emplace(steps, std::move(histories), rows_);
  }

  Device& device_;
  const Architecture& arch_;
  std::shared_ptr<TableRows> rows_;
  std::optional<SteppedRows> series_;
  std::vector<float> by_unit_;
};

/// Its pool outlives each call, so every call that computes sets the floating-point mode itself.
struct Search::State {
  State(Index inputs, Index outputs, const Settings& settings, Losses losses)
      : start(inputs, outputs, settings),
        engine(settings.devices, Engine::Purpose::many_calls),
        pass(engine.device, start.arch) {
    start.space.losses_drift = losses == Losses::drifting;
    population = make_population(start.optim, start.space, settings.training.seed, engine.pool);
  }

  /// Throws if ask() has not given any.
  [[nodiscard]] Index candidates(std::string_view call) const {
    if (asked.empty()) fail_usage("{}() needs candidates; call ask() first", call);
    return std::ssize(asked) / start.arch.weights();
  }

  /// Of each candidate, where `inputs` is cut into `shares`.
  [[nodiscard]] Index outputs_for(std::string_view call, std::span<const float> inputs,
                                  Index shares) const {
    const Index width = start.arch.step_inputs();
    if (std::ssize(inputs) % (shares * width) != 0) {
      fail_usage("{}() takes {}rows x {}, which {} cannot be", call,
                 shares > 1 ? count_of(shares, "candidate") + " x " : "", count_of(width, "input"),
                 count_of(std::ssize(inputs), "value"));
    }
    return std::ssize(inputs) / (shares * width) * start.arch.outputs();
  }

  void forward(std::string_view call, bool each, std::span<const float> inputs,
               std::span<float> outputs) {
    const Index count = candidates(call);
    const Index size = outputs_for(call, inputs, each ? count : 1);
    if (std::ssize(outputs) != count * size) {
      const Index units = start.arch.outputs();
      fail_usage("{}() gives {} x {} x {}, so it needs room for {}, not {}", call,
                 count_of(count, "candidate"), count_of(size / units, "row"),
                 count_of(units, "output"), count_of(count * size, "value"), outputs.size());
    }
    const FloatMode mode;
    pass.run(asked, inputs, outputs);
  }

  void require_best() const {
    if (best.weights) return;
    if (!told) fail_usage("no candidate has been scored yet; call tell() or minimize() first");
    fail("no candidate has had a finite loss; check the loss for NaN, and the inputs' size");
  }

  SearchStart start;
  Engine engine;
  ForwardPass pass;
  std::unique_ptr<Population> population;
  std::span<const float> asked;
  BestCandidate best;
  Index generations = 0;
  bool told = false;
};

Search::Search(std::int64_t inputs, std::int64_t outputs, const Options& options, Losses losses) {
  const FloatMode mode;
  check_options("search", options);
  state_ = std::make_unique<State>(inputs, outputs, Settings(options.values()), losses);
}

Search::Search(Search&& other) noexcept = default;
Search& Search::operator=(Search&& other) noexcept = default;
Search::~Search() = default;

Search::State& Search::state() const {
  if (!state_) fail_usage("this search has been moved from");
  return *state_;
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
