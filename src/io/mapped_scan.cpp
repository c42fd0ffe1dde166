#include "io/mapped_scan.h"

#include <algorithm>
#include <mutex>

#include "base/fail.h"

namespace shoal {
namespace {

void apply_findings(const ScanResult& found, const MissingMarks& marks, Column& column) {
  const Index rows = column.mapped.count;
  if (rows == 0) return;
  column.missing = found.missing;
  column.bad_cell.reset();
  if (found.first_bad < rows)
    column.bad_cell = {found.first_bad, fmt::format("{}", column.number(found.first_bad))};
  if (!found.has_marks) return;
  column.numbers.reserve(rows);
  for (Index row = 0; row < rows; ++row) {
    const double value = column.number(row);
    column.numbers.push_back(Packed::of_any(marks.is_sentinel(value) ? NAN : value));
    column.tails.push_back(marks.is_sentinel(value) || std::isnan(value) ? std::int16_t{0}
                                                                         : Packed::tail_of(value));
  }
  column.mapped = {};
}

}  // namespace

void scan_mapped(Frame& frame, const MissingMarks& marks, ThreadPool& pool, Meter& meter,
                 const std::function<void(Index, Index, std::span<ScanResult>)>& scan) {
  constexpr Index kPieceCells = Index{1} << 20;
  const Index step = ceil_div(kPieceCells, std::ssize(frame.columns));
  std::vector<ScanResult> all(frame.columns.size());
  std::mutex mutex;
  meter.total = frame.rows;
  pool.for_each(ceil_div(frame.rows, step), [&](Index piece) {
    if (meter.stop) fail("interrupted while reading {}", frame.source);
    const Index count = std::min(step, frame.rows - piece * step);
    std::vector<ScanResult> own(all.size());
    scan(piece * step, piece * step + count, own);
    meter.done += count;
    meter.rows += count;
    const std::lock_guard lock(mutex);
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = {all[i].missing + own[i].missing, std::min(all[i].first_bad, own[i].first_bad),
                all[i].has_marks || own[i].has_marks};
    }
  });
  pool.for_each(std::ssize(all), [&](Index i) { apply_findings(all[i], marks, frame.columns[i]); });
}

void scan_mapped(Frame& frame, const MissingMarks& marks, ThreadPool& pool, Meter& meter) {
  scan_mapped(frame, marks, pool, meter, [&](Index first, Index end, std::span<ScanResult> found) {
    for (Index row = first; row < end; ++row) {
      for (std::size_t i = 0; i < found.size(); ++i) {
        const Column& column = frame.columns[i];
        if (column.mapped.count > 0) found[i].note(column.number(row), row, marks);
      }
    }
  });
}

}  // namespace shoal
