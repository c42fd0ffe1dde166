#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

constexpr double kDefaultValidation = 0.15;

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

/// If the rows come in the order of one of their features, a date: holds out about `share` of them.
/// Either direction will do, and so will a few steps back, as where one store follows another.
std::optional<Holdout> hold_out_by_date(std::span<const Index> rows, const Encoder& encoder,
                                        double share);

/// Rows, each in one of some folds.
struct RowFolds {
  Index count = 1;  ///< With 1, no row is held out.
  std::vector<std::uint8_t> of_row{};

  [[nodiscard]] bool trains(Index fold, Index row) const {
    return count == 1 || of_row[row] != fold;
  }
};

/// Deals the rows to up to `count` folds, evenly for each class. Copies of a row share its fold. As
/// with hold_out(), rows that are appended later move no earlier row.
RowFolds deal_folds(std::span<const Index> rows, const Encoder& encoder, Index count,
                    std::uint64_t seed);

/// For a table that is one sequence, with its latest rows held out: puts back the rows that were
/// left out before and between them.
void fill_gaps(Holdout& split);

}  // namespace shoal
