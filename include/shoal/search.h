#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>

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
  /// For a recurrent `net`, the rows of forward() and forward_each() are the steps of one series,
  /// from its start. step() takes one step at a time instead.
  Search(std::int64_t inputs, std::int64_t outputs, const Options& options = {},
         Losses losses = Losses::steady);
  Search(Search&& other) noexcept;
  Search& operator=(Search&& other) noexcept;
  ~Search();

  /// Goes on exactly as the saved search would have, also from within an episode. It reads the
  /// options `threads` and `device`. Throws for a file that is cut off, altered or no search.
  [[nodiscard]] static Search load(const std::filesystem::path& path, const Options& options = {});
  /// Replaces `path` only once the new file is complete.
  void save(const std::filesystem::path& path) const;
  /// The same two for a file's contents in memory.
  [[nodiscard]] static Search from_bytes(std::string_view bytes, const Options& options = {});
  [[nodiscard]] std::string bytes() const;

  [[nodiscard]] std::int64_t inputs() const;
  [[nodiscard]] std::int64_t outputs() const;
  /// What ask() has returned, or 0 if it has not been called since the last tell().
  [[nodiscard]] std::int64_t candidates() const;

  /// Returns how many candidates there are to score, which can change after each tell().
  [[nodiscard]] std::int64_t ask();
  /// Their weights, as candidates x weights, each in the order of PyTorch's parameters(). It calls
  /// ask(). They are valid until tell().
  [[nodiscard]] std::span<const float> weights();
  /// Runs them all on the same rows: rows x inputs gives candidates x rows x outputs.
  void forward(std::span<const float> inputs, std::span<float> outputs);
  /// Runs each on its own: candidates x rows x inputs gives candidates x rows x outputs.
  void forward_each(std::span<const float> inputs, std::span<float> outputs);
  /// Takes every episode of every candidate one step further: candidates x episodes x inputs gives
  /// candidates x episodes x outputs. A recurrent net remembers each episode's earlier steps, so
  /// the episodes must stay as many until reset() or tell(). Such a net steps only on the CPU.
  void step(std::span<const float> inputs, std::span<float> outputs);
  /// Forgets all earlier steps.
  void reset();
  /// Forgets those of the episodes that are not 0 in `ended`, which is candidates x episodes.
  void reset(std::span<const std::uint8_t> ended);
  /// Takes a loss for each candidate, and moves on to new ones, which have taken no step.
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
  explicit Search(std::unique_ptr<State> state);
  [[nodiscard]] State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace shoal
