#include "model/core/file_checks.h"

#include "base/fail.h"
#include "base/system.h"

namespace shoal {

void check_counts(std::initializer_list<Index> counts) {
  constexpr Index kMostCount = 1'000'000'000'000;
  for (const Index count : counts) {
    if (count < 0 || count > kMostCount)
      fail("it has a count of {}, outside the limits of 0 and {}", count, kMostCount);
  }
}

void check_outcome(const Outcome& net) {
  check_counts({net.epochs, net.best_epoch, net.curve.stride});
  if (net.curve.points() > Curve::kMostPoints)
    fail("it has a learning curve beyond the limit of {} points", Curve::kMostPoints);
}

void check_units_fit(const Architecture& arch) {
  const double bytes = static_cast<double>(arch.units()) * kVectorPad * sizeof(float);
  if (bytes > usable_memory())
    fail("its net has {} units, which this machine's memory cannot hold", arch.units());
}

}  // namespace shoal
