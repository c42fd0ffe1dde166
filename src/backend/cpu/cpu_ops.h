#pragma once

#include <string_view>

#include "nn/ops/bins.h"
#include "nn/ops/ops.h"

namespace shoal {

/// The operations in one instruction set. They hold no state, so any thread may call them.
class CpuOps : public Ops, public BinnedOps {
 public:
  /// Those of the best instruction set that this CPU has.
  static const CpuOps& best();

  [[nodiscard]] Buffer allocate(Index floats) const final;
  void clear(float* data, Index floats) const final;
  void copy_steps(const Extent& extent, const Picks& picks, const StepTile& in, bool add,
                  const StepTile& out) const final;
  /// It takes one net at a time.
  [[nodiscard]] std::unique_ptr<Recurrence> recurrence(const CellConfig& cell,
                                                       bool reverse) const final;
  [[nodiscard]] std::unique_ptr<CtcLattice> lattice(ThreadPool* pool) const final;
  [[nodiscard]] virtual std::string_view instruction_set() const = 0;

  /// Takes one step. `count` is a multiple of kVectorPad, and the slots are `count` apart. The
  /// first `penalized` weights then move toward zero by the step's `l1_step`, and stop there.
  virtual void update(const OptimizerConfig& optim, const UpdateStep& step, Index count,
                      Index penalized, const float* gradient, float* weights,
                      float* slots) const = 0;

  /// The Euclidean norm of `count` floats, a multiple of kVectorPad.
  [[nodiscard]] virtual double norm(Index count, const float* values) const = 0;

  /// Runs independent multiply-adds in registers, `rounds` times, and returns how many operations
  /// that was. Timing it gives the core's peak, which benchmarks state their share of.
  [[nodiscard]] virtual double run_at_peak(Index rounds) const = 0;
};

}  // namespace shoal
