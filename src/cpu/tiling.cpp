#include "cpu/tiling.h"

#include <algorithm>

namespace shoal {
namespace {

constexpr Index kLeastPartWork = Index{1} << 21;  // Multiply-adds that repay waking a thread.
constexpr Index kMostPartRows = 8192;             // Keeps a float sum from stalling.
constexpr Index kPartsWanted = 64;

}  // namespace

Index Tiling::tile_rows(const Plan& plan) {
  return plan.units() <= 32 ? 256 : 128;
}

Tiling::Tiling(const Plan& plan, Index rows) : rows(rows) {
  const Index wanted =
      std::max(ceil_div(kLeastPartWork, plan.training_work()), rows / kPartsWanted);
  part_rows = round_up(std::min(wanted, kMostPartRows), 64);
}

}  // namespace shoal
