#include "base/statistics.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <hwy/contrib/sort/vqsort.h>

namespace shoal {
namespace {

/// Calls visit(i, j) for each comparator of Batcher's odd-even merge sort.
template <class Visit>
constexpr void for_each_comparator(int count, const Visit& visit) {
  for (int run = 1; run < count; run *= 2) {
    for (int gap = run; gap >= 1; gap /= 2) {
      for (int start = gap % run; start + gap < count; start += 2 * gap) {
        for (int i = start; i < std::min(start + gap, count - gap); ++i) {
          if (i / (2 * run) == (i + gap) / (2 * run)) visit(i, i + gap);
        }
      }
    }
  }
}

template <int Count>
constexpr auto kComparators = [] {
  constexpr int kSize = [] {
    int size = 0;
    for_each_comparator(Count, [&](int, int) { ++size; });
    return size;
  }();
  std::array<std::pair<int, int>, kSize> all{};
  int next = 0;
  for_each_comparator(Count, [&](int i, int j) { all[next++] = {i, j}; });
  return all;
}();

/// A sorting network keeps a few values in registers, and has no branch to mispredict.
template <int Count>
double median_by_network(const double* values) {
  double sorted[Count];
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) sorted[i] = values[i];
#pragma GCC unroll 64
  for (const auto& [i, j] : kComparators<Count>) {
    const double a = sorted[i];
    const double b = sorted[j];
    sorted[i] = a < b ? a : b;
    sorted[j] = a > b ? a : b;
  }
  return Count % 2 == 1 ? sorted[Count / 2]
                        : std::midpoint(sorted[(Count - 1) / 2], sorted[Count / 2]);
}

constexpr auto kMedianNetworks = []<int... Less>(std::integer_sequence<int, Less...>) {
  return std::array{&median_by_network<Less + 1>...};
}
(std::make_integer_sequence<int, 16>());

}  // namespace

void sort_values(std::span<double> values) {
  constexpr std::size_t kLeastForVectors = 32;
  if (values.size() < kLeastForVectors) {
    std::ranges::sort(values);
  } else {
#if HWY_MAJOR > 1 || HWY_MINOR >= 2  // Older versions do not define these here.
    hwy::VQSort(values.data(), values.size(), hwy::SortAscending());
#else
    thread_local const hwy::Sorter sorter;
    sorter(values.data(), values.size(), hwy::SortAscending());
#endif
  }
}

double median_of(std::span<double> values) {
  if (values.size() <= kMedianNetworks.size())
    return kMedianNetworks[values.size() - 1](values.data());
  sort_values(values);  // In vectors, that is faster than a selection.
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace shoal
