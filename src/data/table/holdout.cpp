#include "data/table/holdout.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/random.h"
#include "data/table/copies.h"
#include "data/table/sampling.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// Says, for one class's rows in order, which are held out.
class Picker {
 public:
  Picker(double share, std::uint64_t seed, std::uint32_t lane)
      : share_(share), random_(seed, Draw::holdout, lane) {}

  bool next() {
    if (position_ >= run_end_) {
      // The first run starts after the first row, which always trains.
      const double begin = run_end_;
      run_end_ = std::max(begin + 1, std::ceil(static_cast<double>(++runs_) / share_));
      chosen_ = begin + std::floor(random_.uniform() * (run_end_ - begin));
    }
    return position_++ == chosen_;
  }

 private:
  double share_;
  RandomStream random_;
  Index runs_ = 0;
  double position_ = 0;
  double run_end_ = 1;
  double chosen_ = -1;
};

/// 1 more than the row's class, or 0 if it has none.
Index lane_of(const Encoder& encoder, Index row) {
  const double label =
      encoder.schema().targets.front().classes.empty() ? -1 : encoder.target(0, row);
  return label >= 0 ? static_cast<Index>(label) + 1 : 0;
}

bool is_compact_date(double value) {
  if (!(value >= 19000101 && value <= 21001231) || value != std::floor(value)) return false;
  const auto digits = static_cast<int>(value);
  return civil::day_from({digits / 10000, digits / 100 % 100, digits % 100}).has_value();
}

bool orders_rows(const ColumnValues& dates, std::span<const Index> rows) {
  Index forward = 0;
  Index back = 0;
  double before = NAN;
  for (const Index row : rows) {
    const double day = dates[row];
    if (std::isnan(day)) continue;
    forward += day > before ? 1 : 0;
    back += day < before ? 1 : 0;
    before = day;
  }
  constexpr Index kLeastSteps = 4;
  constexpr Index kStepsForEachException = 10;
  return std::max(forward, back) >=
         std::max(kLeastSteps, kStepsForEachException * std::min(forward, back));
}

}  // namespace

Holdout hold_out_latest(std::span<const Index> rows, double share) {
  const auto held = static_cast<Index>(std::ceil(share * static_cast<double>(rows.size())));
  const auto cut = rows.end() - std::min<Index>(held, std::ssize(rows) - 1);
  return {{rows.begin(), cut}, {cut, rows.end()}};
}

void fill_gaps(Holdout& split) {
  Index next = 0;
  for (std::vector<Index>* rows : {&split.training, &split.validation}) {
    if (rows->empty()) continue;
    rows->resize(rows->back() + 1 - next);
    for (Index& row : *rows) row = next++;
  }
}

Holdout hold_out(std::vector<Index> rows, const Encoder& encoder, double share,
                 std::uint64_t seed) {
  if (share == 0) return {std::move(rows), {}};
  if (encoder.schema().has_series()) return hold_out_latest(rows, share);
  const auto classes = static_cast<std::uint32_t>(encoder.schema().targets.front().classes.size());
  std::vector<Picker> pickers;
  for (std::uint32_t lane = 0; lane <= classes; ++lane) pickers.emplace_back(share, seed, lane);
  const std::vector<Index> first =
      encoder.schema().is_robust ? first_copies(encoder, rows) : std::vector<Index>();
  std::vector<bool> is_held(rows.size());
  // The training rows close up in place, which halves the memory.
  std::vector<Index> validation;
  auto kept = rows.begin();
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Index row = rows[i];
    is_held[i] =
        !first.empty() && first[i] < i ? is_held[first[i]] : pickers[lane_of(encoder, row)].next();
    if (is_held[i]) {
      validation.push_back(row);
    } else {
      *kept++ = row;
    }
  }
  rows.erase(kept, rows.end());
  return {std::move(rows), std::move(validation)};
}

const ColumnValues* ordering_dates(std::span<const Index> rows, const Encoder& encoder) {
  for (const FeatureStep& step : encoder.preprocessing().steps()) {
    if (step.kind != FeatureStep::Kind::value) continue;
    const ColumnValues& values = encoder.inputs()[step.first_input];
    const bool are_dates = encoder.schema().features[step.feature].kind == FeatureKind::date ||
                           std::ranges::all_of(rows, [&](Index row) {
                             return std::isnan(values[row]) || is_compact_date(values[row]);
                           });
    if (are_dates && orders_rows(values, rows)) return &values;
  }
  return nullptr;
}

Holdout hold_out_by_date(std::span<const Index> rows, const ColumnValues& dates, double share) {
  const std::vector<double> days = sorted_values(dates, rows, std::ssize(rows));
  const double wanted =
      days[static_cast<Index>((1 - share) * static_cast<double>(days.size() - 1))];
  const double last = std::min(wanted, *(std::ranges::lower_bound(days, days.back()) - 1));
  Holdout split;
  for (const Index row : rows)
    (dates[row] > last ? split.validation : split.training).push_back(row);
  return split;
}

RowFolds deal_folds(std::span<const Index> rows, const Encoder& encoder, Index count,
                    std::uint64_t seed) {
  const std::vector<Index> first = first_copies(encoder, rows);
  const Index parts = count > 2 ? count : 6;
  RowFolds folds{.part_of = std::vector<std::uint8_t>(rows.size())};
  std::vector<Index> sizes(parts);
  std::vector<Index> by_class(parts * (std::ssize(encoder.schema().targets.front().classes) + 1));
  RandomStream random(seed, Draw::holdout);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (first[i] < i) {
      folds.part_of[i] = folds.part_of[first[i]];
      continue;
    }
    Index* const own = &by_class[parts * lane_of(encoder, rows[i])];
    // The parts are opened in order, so that none before the last is empty.
    const Index start = sizes.back() == 0 ? 0 : random.bits() % parts;
    Index best = start;
    for (Index step = 1; step < parts; ++step) {
      const Index part = (start + step) % parts;
      if (std::tie(own[part], sizes[part]) < std::tie(own[best], sizes[best])) best = part;
    }
    ++own[best];
    ++sizes[best];
    folds.part_of[i] = static_cast<std::uint8_t>(best);
    folds.parts = std::max(folds.parts, best + 1);
  }
  folds.count = std::min(count, folds.parts);
  return folds;
}

}  // namespace shoal
