#pragma once

#include <memory>
#include <optional>
#include <span>

#include "api/search_pass.h"
#include "api/search_start.h"
#include "backend/cpu/episodes.h"
#include "shoal/search.h"
#include "train/best_candidate.h"
#include "train/dist/engine.h"

namespace shoal {

struct SavedSearch;

/// Its pool outlives each call, so every call that computes sets the floating-point mode itself.
struct Search::State {
  /// begin() or restore() completes it.
  State(SearchStart from, const Settings& settings)
      : start(std::move(from)),
        seed(settings.training.seed),
        engine(settings.devices, Engine::Purpose::many_calls),
        pass(engine.device, start.arch) {}

  void begin(bool drifting) {
    start.space.losses_drift = drifting;
    population = make_population(start.optim, start.space, seed, engine.pool);
  }

  // search_file.cpp has these three. `source` is what messages call the file that read() gives.
  [[gnu::visibility("hidden")]] static std::unique_ptr<State> load(
      const std::function<TensorFile()>& read, std::string_view source, const Options& options);
  [[nodiscard, gnu::visibility("hidden")]] TensorFile tensors() const;
  [[gnu::visibility("hidden")]] void restore(const SavedSearch& saved);

  /// Throws if ask() has not given any.
  [[nodiscard]] Index candidates(std::string_view call) const {
    if (asked.empty()) fail_usage("{}() needs candidates; call ask() first", call);
    return std::ssize(asked) / start.arch.weights();
  }

  /// Of each candidate, where `inputs` is cut into `shares`.
  [[nodiscard]] Index outputs_for(std::string_view call, std::span<const float> inputs,
                                  Index shares, std::string_view row = "row") const {
    const Index width = start.arch.step_inputs();
    if (std::ssize(inputs) % (shares * width) != 0) {
      fail_usage("{}() takes {}{}s x {}, which {} cannot be", call,
                 shares > 1 ? count_of(shares, "candidate") + " x " : "", row,
                 count_of(width, "input"), count_of(std::ssize(inputs), "value"));
    }
    return std::ssize(inputs) / (shares * width) * start.arch.outputs();
  }

  /// Returns each candidate's rows. Throws unless both arrays have that many.
  Index checked_rows(std::string_view call, bool each, std::span<const float> inputs,
                     std::span<float> outputs, std::string_view row = "row") const {
    const Index count = candidates(call);
    const Index size = outputs_for(call, inputs, each ? count : 1, row);
    const Index units = start.arch.outputs();
    if (std::ssize(outputs) != count * size) {
      fail_usage("{}() gives {} x {} x {}, so it needs room for {}, not {}", call,
                 count_of(count, "candidate"), count_of(size / units, row),
                 count_of(units, "output"), count_of(count * size, "value"), outputs.size());
    }
    return size / units;
  }

  void forward(std::string_view call, bool each, std::span<const float> inputs,
               std::span<float> outputs) {
    checked_rows(call, each, inputs, outputs);
    const FloatMode mode;
    pass.run(asked, inputs, outputs);
  }

  void step(std::span<const float> inputs, std::span<float> outputs) {
    const Index count = checked_rows("step", true, inputs, outputs, "episode");
    const FloatMode mode;
    if (!start.arch.reads_steps()) return pass.run(asked, inputs, outputs);
    if (engine.gpu() != nullptr)
      fail_usage("step() runs a recurrent net only on the CPU; leave out --device");
    if (episodes && episodes->count() != count) {
      fail_usage("each candidate has {} under way, so step() cannot take {}; call reset() first",
                 count_of(episodes->count(), "episode"), count);
    }
    if (count == 0) return;
    if (!episodes) episodes.emplace(start.arch, candidates("step"), count, engine.pool);
    episodes->step(asked, inputs, outputs);
  }

  void require_best() const {
    if (best.weights) return;
    if (!told) fail_usage("no candidate has been scored yet; call tell() or minimize() first");
    fail("no candidate has had a finite loss; check the loss for NaN, and the inputs' size");
  }

  SearchStart start;
  std::uint64_t seed;
  Engine engine;
  ForwardPass pass;
  std::unique_ptr<Population> population;
  std::span<const float> asked;
  std::optional<Episodes> episodes;  ///< Of a recurrent net, from its first step on.
  BestCandidate best;
  Index generations = 0;
  bool told = false;
};

}  // namespace shoal
