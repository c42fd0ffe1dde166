#include "data/series/mixing_examples.h"

#include <algorithm>

#include "base/append.h"
#include "data/series/plain_forecasts.h"

namespace shoal {

MixingExamples::History MixingExamples::add_history(std::span<const double> history, Index season) {
  // That leaves a float room above for sums and answers, and far more below.
  constexpr int kLargestExponent = 40;
  double largest = 1e-200;
  for (const double value : history) largest = std::max(largest, std::abs(value));
  const Index first = std::ssize(values);
  append(values, history);
  return {first, season, std::ldexp(1.0, std::ilogb(largest) - kLargestExponent)};
}

void MixingExamples::begin_origin(History history, Index steps) {
  const Index end = history.first + steps;
  history.first = end - std::min(steps, PlainForecasts::context(history.season));
  Index reference = end - 1;
  if (steps >= 3) {
    const auto [low, high] =
        std::minmax({end - 3, end - 2}, [&](Index a, Index b) { return values[a] < values[b]; });
    if (values[reference] < values[low]) reference = low;
    if (values[reference] > values[high]) reference = high;
  }
  origins.push_back({history, end, reference, std::ssize(rows)});
}

void MixingExamples::add_row(Index ahead, std::span<const float> further_inputs, double truth,
                             double weight) {
  rows.push_back({static_cast<std::int32_t>(origins.size() - 1), static_cast<std::int32_t>(ahead),
                  static_cast<float>(std::clamp(distance(origins.back(), truth), -1e30, 1e30)),
                  static_cast<float>(weight)});
  append(further, further_inputs);
}

MixingExamples MixingExamples::joined(std::span<const MixingExamples> parts) {
  MixingExamples all;
  const auto reserve = [&](auto list) {
    std::size_t size = 0;
    for (const MixingExamples& part : parts) size += (part.*list).size();
    (all.*list).reserve(size);
  };
  reserve(&MixingExamples::values);
  reserve(&MixingExamples::origins);
  reserve(&MixingExamples::rows);
  reserve(&MixingExamples::further);
  for (const MixingExamples& part : parts) {
    const Index first_row = std::ssize(all.rows);
    for (Row row : part.rows) {
      row.origin += static_cast<std::int32_t>(all.origins.size());
      all.rows.push_back(row);
    }
    for (Origin origin : part.origins) {
      for (Index* place : {&origin.history.first, &origin.end, &origin.reference})
        *place += std::ssize(all.values);
      origin.first_row += first_row;
      all.origins.push_back(origin);
    }
    append(all.values, part.values);
    append(all.further, part.further);
  }
  return all;
}

}  // namespace shoal
