#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "io/cell.h"
#include "io/frame.h"

namespace shoal {

/// What a pass over some rows of a mapped file finds in one column.
struct ScanResult {
  Index missing = 0;
  Index first_bad = std::numeric_limits<Index>::max();
  bool has_marks = false;

  void note(double value, Index row, const MissingMarks& marks) {
    if (marks.is_sentinel(value)) [[unlikely]] {
      has_marks = true;
      ++missing;
    } else if (std::isnan(value)) [[unlikely]] {
      ++missing;
    } else if (std::abs(value) > Packed::kLargest) [[unlikely]] {
      first_bad = std::min(first_bad, row);
    }
  }
};

/// Calls scan(first row, end, findings for each column) on all threads, and then sets what the
/// mapped columns say of their missing and bad cells. One that holds a mark gets its own numbers.
void scan_mapped(Frame& frame, const MissingMarks& marks, ThreadPool& pool, Meter& meter,
                 const std::function<void(Index, Index, std::span<ScanResult>)>& scan);

/// With a scan that notes each cell of each mapped column.
void scan_mapped(Frame& frame, const MissingMarks& marks, ThreadPool& pool, Meter& meter);

}  // namespace shoal
