#pragma once

#include <span>
#include <string>
#include <vector>

#include "ops/row_source.h"
#include "plan/train_state.h"

namespace shoal {

/// One net's part in Device::advance.
struct Advance {
  TrainState* state = nullptr;
  const Recipe* recipe = nullptr;
  const RowSource* rows = nullptr;
  Index steps = 0;
};

/// Something that runs nets. Its results depend only on the arguments and on name(): never on the
/// number of threads, or on which other nets are in the call. Safe to call from many threads.
class Device {
 public:
  virtual ~Device() = default;

  /// With its instruction set: "cpu (AVX2)".
  [[nodiscard]] virtual std::string name() const = 0;

  /// Runs the nets whose weights lie end to end in `weights` on `rows`, and returns each
  /// one's mean loss. Unless empty, `outputs` is filled as nets x outputs x rows.
  virtual std::vector<double> evaluate(const Plan& plan, std::span<const float> weights,
                                       RowRange rows, std::span<float> outputs) = 0;

  /// Returns one net's mean loss on all the rows, and writes its gradient, which is 0 for a held
  /// weight.
  virtual double gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                          std::span<float> gradient) = 0;

  /// For Loss::mse, the Gauss-Newton estimate of that loss's second derivatives: the lower triangle
  /// of a row-major square, with zeros for held weights.
  virtual void curvature(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                         std::span<double> matrix) = 0;

  /// Takes training steps. A net whose loss stops being finite takes no more.
  virtual void advance(const Plan& plan, std::span<const Advance> nets) = 0;
};

}  // namespace shoal
