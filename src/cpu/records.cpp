#include "cpu/records.h"

#include <array>
#include <numeric>

#include "base/aligned.h"
#include "cpu/cpu_ops.h"

namespace shoal {

void write_records(const RowSource& source, Index pitch, const Permutation* order, Index first,
                   Index count, float* records) {
  constexpr Index kRows = 48;
  Floats tile(pitch * kRows);
  std::array<Index, kRows> rows;
  for (Index done = 0; done < count; done += kRows) {
    const Index some = std::min(kRows, count - done);
    if (order != nullptr) {
      order->read(first + done, some, rows.data());
    } else {
      std::iota(rows.begin(), rows.end(), first + done);
    }
    source.fill(CpuOps::best(), std::span(rows).first(some), {tile.data(), kRows});
    for (Index row = 0; row < some; ++row) {
      for (Index field = 0; field < pitch; ++field) *records++ = tile[field * kRows + row];
    }
  }
}

}  // namespace shoal
