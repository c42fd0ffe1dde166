#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "optim/descent.h"

namespace shoal {

/// A net's loss on all of some rows, plus an L2 penalty. The arguments must outlive it.
class PenalisedLoss final : public Objective {
 public:
  struct Penalty {
    std::vector<float> strengths;  ///< One for each weight.
    std::vector<float> centers;    ///< What each is drawn to.
  };
  /// Is told of each pass over the rows, with the multiply-adds for one row.
  using Counter = std::function<void(Index work)>;

  PenalisedLoss(
      Device& device, const Architecture& arch, const RowSource& rows, Penalty penalty,
      Counter count = [](Index) {})
      : device_(device),
        arch_(arch),
        rows_(rows),
        penalty_(std::move(penalty)),
        count_(std::move(count)) {}

  double loss(std::span<const float> weights) override;
  double gradient(std::span<const float> weights, std::span<float> gradient) override;
  void curvature(std::span<const float> weights, std::span<double> matrix) override;
  [[nodiscard]] double penalty(std::span<const float> weights) const;

 private:
  Device& device_;
  const Architecture& arch_;
  const RowSource& rows_;
  Penalty penalty_;
  Counter count_;
};

}  // namespace shoal
