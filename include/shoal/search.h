#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>

#include "shoal/model.h"

namespace shoal {

/// Trains a net on a loss that only the caller can work out, such as a simulation's. Lower is
/// better, and a loss that is not finite ranks last.
///
/// Arrays are row-major. Any thread may call it, but only one at a time. A call with wrong sizes
/// or out of turn is a UsageError and changes nothing.
class SHOAL_API Search {
 public:
  /// Whether a net's loss is the same each time, or changes between one ask() and the next, as it
  /// does with random episodes. Give all the candidates of one ask() the same episodes.
  enum class Losses { steady, drifting };

  /// Takes one candidate's outputs, as rows x outputs.
  using LossFunction = std::function<double(std::span<const float>)>;

  /// Reads the options `net` (16:tanh), `optimizer` (pgpe; any population method), `population`,
  /// `lr`, `set`, `seed`, `init`, `threads` and `device`. Inputs are not scaled, so keep them near
  /// -1 to 1. A new net's outputs are linear.
  ///
  /// For a recurrent `net`, the rows of each call are the steps of one series, from its start.
  Search(std::int64_t inputs, std::int64_t outputs, const Options& options = {},
         Losses losses = Losses::steady);
  Search(Search&& other) noexcept;
  Search& operator=(Search&& other) noexcept;
  ~Search();

  /// Returns how many candidates there are to score, which can change after each tell().
  [[nodiscard]] std::int64_t ask();
  /// Runs them all on the same rows: rows x inputs gives candidates x rows x outputs.
  void forward(std::span<const float> inputs, std::span<float> outputs);
  /// Runs each on its own: candidates x rows x inputs gives candidates x rows x outputs.
  void forward_each(std::span<const float> inputs, std::span<float> outputs);
  /// Takes a loss for each candidate, and moves on to new ones.
  void tell(std::span<const double> losses);

  /// Goes through ask(), forward() and tell() for so many more generations, or until best_loss() is
  /// down to `target`, and returns best_loss(). Throws if no candidate has had a finite loss.
  ///
  /// `loss` is called on this thread, for each candidate in order. If it throws, the candidates
  /// stay as they are, to be scored again.
  double minimize(std::span<const float> inputs, const LossFunction& loss, std::int64_t generations,
                  double target = -std::numeric_limits<double>::infinity());

  /// Those completed. Each takes one tell(), or with nelder-mead several.
  [[nodiscard]] std::int64_t generations() const;
  /// The lowest loss told, or infinity. Drifting losses cannot be compared across calls, so of
  /// those it is the lowest in the latest tell() that had a finite one.
  [[nodiscard]] double best_loss() const;
  /// The net that earned it, as a model that takes its columns by position. Throws if none did.
  [[nodiscard]] Model best_model() const;

 private:
  struct State;
  [[nodiscard]] State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace shoal
