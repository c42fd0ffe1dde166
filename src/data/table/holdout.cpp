#include "data/table/holdout.h"

#include <cmath>

#include "base/random.h"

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

}  // namespace

Holdout hold_out_latest(std::span<const Index> rows, double share) {
  const auto held = static_cast<Index>(std::ceil(share * static_cast<double>(rows.size())));
  const auto cut = rows.end() - std::min(held, std::ssize(rows) - 1);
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
  // The training rows close up in place, which halves the memory.
  std::vector<Index> validation;
  auto kept = rows.begin();
  for (const Index row : rows) {
    const double label = classes > 0 ? encoder.target(0, row) : -1;
    if (pickers[label >= 0 ? static_cast<Index>(label) + 1 : 0].next()) {
      validation.push_back(row);
    } else {
      *kept++ = row;
    }
  }
  rows.erase(kept, rows.end());
  return {std::move(rows), std::move(validation)};
}

}  // namespace shoal
