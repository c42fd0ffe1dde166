#pragma once

#include <cstdint>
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
/// on rows that it has trained on. A class's first row always trains.
///
/// Rows that are steps in time give up their latest instead. A sequence is one row here.
Holdout hold_out(std::vector<Index> rows, const Encoder& encoder, double share, std::uint64_t seed);
Holdout hold_out_latest(std::span<const Index> rows, double share);

/// For a table that is one sequence, with its latest rows held out: puts back the rows that were
/// left out before and between them.
void fill_gaps(Holdout& split);

}  // namespace shoal
