#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

constexpr double kDefaultValidation = 0.15;
/// Fewer rows, as in a truth table, are all needed to learn from. None are held out unless the user
/// gave a share.
constexpr Index kLeastRowsToValidate = 20;

struct Holdout {
  std::vector<Index> training;
  std::vector<Index> validation;
};

/// Holds out `share` of an id's rows: one at random from each run of 1 / share, class by class.
///
/// A row's side depends only on the seed and on its place among the rows of its class. So rows that
/// are appended later move no earlier row, and a net that continues with --init is never scored
/// on rows that it has trained on. A class's first row always trains. In a robust schema, copies of
/// a row go where it does.
///
/// Rows that are steps in time give up their latest instead. A sequence is one row here.
Holdout hold_out(std::vector<Index> rows, const Encoder& encoder, double share, std::uint64_t seed);
Holdout hold_out_latest(std::span<const Index> rows, double share);

/// The feature that is a date, also one written as 20200131, and in whose order the rows come; or
/// null. Either direction will do, and so will a few steps back, as where one store follows
/// another.
const ColumnValues* ordering_dates(std::span<const Index> rows, const Encoder& encoder);
/// Holds out about `share` of the rows, with the latest of those dates.
Holdout hold_out_by_date(std::span<const Index> rows, const ColumnValues& dates, double share);

/// Rows, each in one of some parts. A fold is one part, or several if there are very few folds, so
/// that each of a fold's training rows has others outside its part to take target means from.
struct RowFolds {
  Index count = 1;  ///< With 1, no row is held out.
  Index parts = 1;
  std::vector<std::uint8_t> part_of{};

  [[nodiscard]] Index fold_of(Index row) const { return part_of[row] % count; }
  [[nodiscard]] bool holds_out(Index fold, Index part) const {
    return count > 1 && part % count == fold;
  }
  [[nodiscard]] bool trains(Index fold, Index row) const { return !holds_out(fold, part_of[row]); }
};

/// Deals the rows to up to `count` folds, evenly for each class. Copies of a row share its part. As
/// with hold_out(), rows that are appended later move no earlier row.
RowFolds deal_folds(std::span<const Index> rows, const Encoder& encoder, Index count,
                    std::uint64_t seed);

/// For a table that is one sequence, with its latest rows held out: puts back the rows that were
/// left out before and between them.
void fill_gaps(Holdout& split);

}  // namespace shoal
