#include "data/table/copies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace shoal {
namespace {

using Hashes = std::vector<std::uint64_t>;

/// Mixes each row's cells of these columns into its hash.
void mix_in(std::span<const ColumnValues> columns, std::span<const Index> rows, Hashes& hashes) {
  constexpr std::size_t kBlockRows = 1024;  // So that a mapped file is read once.
  for (std::size_t first = 0; first < rows.size(); first += kBlockRows) {
    for (const ColumnValues& column : columns) {
      column.with_reader([&](const auto& read) {
        for (std::size_t i = first; i < std::min(rows.size(), first + kBlockRows); ++i) {
          const double value = read(rows[i]) + 0.0;
          const std::uint64_t bits = std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value);
          const std::uint64_t mixed = (hashes[i] ^ bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15;
          hashes[i] = mixed ^ (mixed >> 29);
        }
      });
    }
  }
}

/// Rows grouped by their hashes.
struct Matches {
  explicit Matches(const Hashes& hashes) : first(hashes.size()), counts_(hashes.size()) {
    const std::size_t mask = std::bit_ceil(2 * hashes.size()) - 1;
    std::vector<Index> slots(mask + 1, -1);
    for (Index i = 0; i < std::ssize(hashes); ++i) {
      std::size_t slot = (hashes[i] >> 20) & mask;
      while (slots[slot] >= 0 && hashes[slots[slot]] != hashes[i]) slot = (slot + 1) & mask;
      if (slots[slot] < 0) slots[slot] = i;
      ++counts_[first[i] = slots[slot]];
    }
  }

  /// How many other rows have the same hash.
  [[nodiscard]] double others(std::size_t i) const {
    return static_cast<double>(counts_[first[i]] - 1);
  }

  std::vector<Index> first;

 private:
  std::vector<Index> counts_;
};

Matches matches_in(std::span<const ColumnValues> columns, std::span<const Index> rows) {
  Hashes hashes(rows.size());
  mix_in(columns, rows, hashes);
  return Matches(hashes);
}

// The next two give how many other rows would match each row by chance.

/// In its target, of those that have its features.
std::vector<double> expected_of_recurring(const Encoder& encoder, std::span<const Index> rows,
                                          const Matches& features) {
  const Matches targets = matches_in(encoder.fitted_targets(), rows);
  std::vector<double> expected(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    expected[i] = features.others(i) * targets.others(i) / static_cast<double>(rows.size());
  return expected;
}

/// In its features, if the columns were independent. But among categories alone, one that settles
/// all the others is the key of a list, such as products with their makers, and is meant to recur.
std::vector<double> expected_of_independent(const Encoder& encoder, std::span<const Index> rows,
                                            const Matches& features) {
  const auto count = static_cast<double>(rows.size());
  std::vector<double> expected(rows.size(), count);
  for (const auto columns : {encoder.inputs(), encoder.categories()}) {
    for (const ColumnValues& column : columns) {
      const Matches matches = matches_in({&column, 1}, rows);
      if (encoder.inputs().empty() && matches.first == features.first)
        return std::vector(rows.size(), count);
      for (std::size_t i = 0; i < rows.size(); ++i) expected[i] *= matches.others(i) / count;
    }
  }
  return expected;
}

}  // namespace

std::vector<Index> first_copies(const Encoder& encoder, std::span<const Index> rows) {
  const std::size_t count = rows.size();
  Hashes hashes(count);
  mix_in(encoder.inputs(), rows, hashes);
  mix_in(encoder.categories(), rows, hashes);
  const Matches features(hashes);
  mix_in(encoder.fitted_targets(), rows, hashes);
  Matches whole(hashes);

  Index repeated = 0;
  Index disagreeing = 0;
  bool has_candidates = false;
  for (std::size_t i = 0; i < count; ++i) {
    repeated += features.others(i) > 0 ? 1 : 0;
    disagreeing += features.others(i) > whole.others(i) ? 1 : 0;
    has_candidates = has_candidates || whole.others(i) > 0;
  }
  if (!has_candidates) return std::move(whole.first);

  // Features that often come again with other targets have shown that they recur, and only a
  // target's own rarity then tells of a copy.
  const bool features_recur = 5 * disagreeing > repeated;
  const std::vector<double> by_chance = features_recur
                                            ? expected_of_recurring(encoder, rows, features)
                                            : expected_of_independent(encoder, rows, features);
  const double unlikely = features_recur ? 0.02 : 0.5;
  std::vector<Index> first(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Matches& matches = features_recur ? whole : features;
    first[i] =
        by_chance[i] < unlikely * matches.others(i) ? matches.first[i] : static_cast<Index>(i);
  }
  return first;
}

}  // namespace shoal
