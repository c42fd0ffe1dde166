#include "backend/cpu/records.h"

#include <algorithm>

#include "backend/cpu/cpu_ops.h"
#include "backend/cpu/row_order.h"
#include "base/aligned.h"

namespace shoal {

void write_records(const RowSource& source, Index pitch, const Permutation* order, Index first,
                   Index count, float* records) {
  constexpr Index kRows = 48;
  Floats tile(pitch * kRows);
  RowOrder rows(order, first + count);
  for (Index done = 0; done < count; done += kRows) {
    const Index some = std::min(kRows, count - done);
    source.fill(CpuOps::best(), rows.read(first + done, some), {tile.data(), kRows});
    for (Index row = 0; row < some; ++row) {
      for (Index field = 0; field < pitch; ++field) *records++ = tile[field * kRows + row];
    }
  }
}

}  // namespace shoal
