#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

/// One island's best candidate, on its way to the others.
struct Migrant {
  double loss = HUGE_VAL;  ///< On all the training rows.
  std::vector<float> weights{};

  void serialize(auto& archive) { archive(loss, weights); }
};

/// Whoever may have to go on with a net later or elsewhere: a checkpoint, or the scheduler. The
/// net's training calls it each time that it pauses, from one thread at a time.
class CheckpointHook {
 public:
  virtual ~CheckpointHook() = default;

  /// What to go on from; empty for the start. It is valid until keep().
  [[nodiscard]] virtual std::string_view state() const = 0;
  /// True once for each state that it asks for. A net that is stopped gives one unasked.
  virtual bool wants_state() = 0;
  virtual void keep(std::string state) = 0;
  /// Whether to stop this net alone, as if interrupted, to move it.
  virtual bool preempts() { return false; }

  /// Whether the net is a population that is one of several islands.
  [[nodiscard]] virtual bool trades() const { return false; }
  /// Takes this island's best, and returns the best that it has heard of.
  virtual Migrant trade(Migrant own) { return own; }
};

}  // namespace shoal
