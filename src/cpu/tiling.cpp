#include "cpu/tiling.h"

#include <algorithm>

#include "plan/train_state.h"

namespace shoal {
namespace {

constexpr Index kLeastPartWork = Index{1} << 21;  // Multiply-adds that repay waking a thread.
constexpr Index kMostPartRows = 8192;             // Keeps a float sum from stalling.
constexpr Index kPartsWanted = 64;

}  // namespace

Tiling::Tiling(const Plan& plan, Index rows)
    : rows(rows),
      tile_rows(std::min<Index>(round_up(rows, kVectorPad), plan.units() <= 32 ? 256 : 128)) {
  const Index wanted =
      std::max(ceil_div(kLeastPartWork, plan.training_work()), rows / kPartsWanted);
  part_rows = round_up(std::min(wanted, kMostPartRows), 64);
}

}  // namespace shoal
