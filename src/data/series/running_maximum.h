#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/index.h"

namespace shoal {

/// The largest value of a series up to each step. It keeps only the steps at which that rises.
class RunningMaximum {
 public:
  /// Steps come in order. A NaN changes nothing.
  void add(Index step, double value) {
    if (value > latest()) rises_.push_back({step, value});
  }

  /// These two are minus infinity if there is no value.
  [[nodiscard]] double latest() const { return rises_.back().value; }
  [[nodiscard]] double before(Index step) const {
    return std::ranges::lower_bound(rises_, step, {}, &Rise::step)[-1].value;
  }

  /// The step of that rise, where the first value is number 0; `otherwise` if it has fewer.
  [[nodiscard]] Index step_of_rise(Index number, Index otherwise) const {
    return number + 1 < std::ssize(rises_) ? rises_[number + 1].step : otherwise;
  }

 private:
  struct Rise {
    Index step;
    double value;
  };

  std::vector<Rise> rises_{{std::numeric_limits<Index>::min(), -HUGE_VAL}};
};

}  // namespace shoal
