#include "data/table/robust_scaling.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/table/sampling.h"
#include "data/table/table_encoding.h"
#include "data/table/wild_cells.h"

namespace shoal {
namespace {

Scale robust_scale(std::span<const double> sorted, Bounds range, bool is_linear) {
  const auto at = [&](double share) {
    return sorted[std::llround(share * static_cast<double>(sorted.size() - 1))];
  };
  const double median = at(0.5);
  constexpr double kNormalWidth = 2.563;
  const double spread = (at(0.9) - at(0.1)) / kNormalWidth;
  if (spread > 0 && !is_linear) return {median, spread};
  double sum = 0;
  double squares = 0;
  for (const double value : sorted) {
    const double step = range.clamp(value) - median;
    sum += step;
    squares += step * step;
  }
  const auto count = static_cast<double>(sorted.size());
  const double deviation = std::sqrt(std::max(0.0, squares - sum * sum / count) / count);
  // A net with linear inputs learns best if they are centred.
  return {median + (is_linear ? sum / count : 0), std::max(spread, deviation)};
}

/// Whether a target follows an input's tails clearly better as they are than compressed.
bool has_linear_tails(const Encoder& encoder, std::span<const Index> rows,
                      const ColumnValues& input, Scale scale, Bounds range) {
  const Scaler scaler(scale);
  const auto unexplained = [&](const ColumnValues& target, const auto& shape) {
    const Scaler standardised(target.measure(rows));
    std::array<double, 4> sums{};
    auto& [count, x, xx, xy] = sums;
    for (const Index row : rows) {
      if (std::isnan(target[row])) continue;
      const double value = shape(scaler(range.clamp(input[row]), 0));
      sums = {count + 1, x + value, xx + value * value, xy + value * standardised(target[row], 0)};
    }
    return std::max(1e-12, 1 - xy * xy / (xx - x * x / count) / count);
  };
  return std::ranges::any_of(encoder.fitted_targets(), [&](const ColumnValues& target) {
    constexpr double kLeastLogLikelihood = 5;
    const double ratio =
        unexplained(target, TableEncoding::compressed) / unexplained(target, std::identity());
    return static_cast<double>(rows.size()) * std::log(ratio) / 2 > kLeastLogLikelihood;
  });
}

}  // namespace

std::vector<Bounds> scale_robustly(const Encoder& encoder, std::span<const Index> rows,
                                   RobustOptions options, ThreadPool& pool, Scaling& scaling) {
  const Index inputs = std::ssize(encoder.inputs());
  constexpr Index kMostCells = Index{1} << 26;
  constexpr Index kLeastRows = Index{1} << 16;
  const Index most_rows = std::max(kLeastRows, kMostCells / std::max<Index>(1, inputs));
  std::vector<Bounds> ranges(inputs);
  scaling.input_bounds.assign(inputs, {});
  const auto steps = encoder.preprocessing().steps();
  pool.for_each(std::ssize(steps), [&](Index place) {
    const Index i = steps[place].first_input;
    if (steps[place].kind != FeatureStep::Kind::value) return;
    const std::vector<double> sorted = sorted_values(encoder.inputs()[i], rows, most_rows);
    if (sorted.empty() || sorted.front() == sorted.back()) return;
    const Bounds range = ranges[i] = options.keeps_wild ? Bounds{sorted.front(), sorted.back()}
                                                        : feature_range(encoder, rows, i, sorted);
    Scale& scale = scaling.inputs[i] = robust_scale(sorted, range, options.is_linear);
    // A spread that leaves room for all values keeps them from being compressed.
    const double farthest = std::max(range.high - scale.center, scale.center - range.low);
    if (!options.is_linear && encoder.schema().task == Task::regression &&
        farthest > TableEncoding::kLinearWithin * scale.spread &&
        has_linear_tails(encoder, some_of(rows, kLeastRows), encoder.inputs()[i], scale, range))
      scale.spread = farthest / 2;
    // Where wild cells recur, the nets have learned what they mean at the end of the range.
    const double width = range.high - range.low;
    scaling.input_bounds[i] = {range.low - (sorted[1] < range.low ? 0 : width),
                               range.high + (sorted.end()[-2] > range.high ? 0 : width)};
  });
  return ranges;
}

}  // namespace shoal
