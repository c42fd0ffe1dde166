#include "data/table/sampling.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace shoal {

std::vector<Index> some_of(std::span<const Index> rows, Index most) {
  const Index size = std::ssize(rows);
  if (size <= most) return {rows.begin(), rows.end()};
  std::vector<Index> some(most);
  for (Index i = 0; i < most; ++i) {
    const Index first = i * size / most;
    const auto scattered =
        static_cast<Index>((static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15) >> 40);
    some[i] = rows[first + scattered % ((i + 1) * size / most - first)];
  }
  return some;
}

std::vector<double> sorted_values(const ColumnValues& column, std::span<const Index> rows,
                                  Index most) {
  std::vector<Index> sample;
  if (std::ssize(rows) > most) rows = sample = some_of(rows, most);
  std::vector<double> values(rows.size());
  column.with_reader([&](const auto& read) { std::ranges::transform(rows, values.begin(), read); });
  std::erase_if(values, [](double value) { return std::isnan(value); });
  sort_values(values);
  return values;
}

}  // namespace shoal
