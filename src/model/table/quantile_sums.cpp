#include "model/table/quantile_sums.h"

#include <cmath>

namespace shoal {

QuantileSums& QuantileSums::operator+=(const QuantileSums& other) {
  weight += other.weight;
  covered += other.covered;
  pinball += other.pinball;
  return *this;
}

std::vector<QuantileSums> score_quantiles(const Encoder& encoder,
                                          std::span<const ErrorQuantiles> errors,
                                          std::span<const QuantileLevel> levels,
                                          std::span<const Index> rows,
                                          std::span<const double> answers) {
  const Index width = std::ssize(errors);
  std::vector<QuantileSums> sums(width);
  std::vector<double> excesses(levels.size());
  for (Index t = 0; t < width; ++t) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      double pinball = 0;
      for (std::size_t l = 0; l < levels.size(); ++l) {
        excesses[l] =
            encoder.target(t, rows[i]) - errors[t].at(answers[i * width + t], levels[l].z);
        pinball += excesses[l] * (levels[l].share - (excesses[l] < 0 ? 1 : 0));
      }
      const double weight = encoder.weight(rows[i]);
      if (std::isnan(pinball) || !(weight > 0)) continue;
      sums[t] += {weight, excesses.front() >= 0 && excesses.back() <= 0 ? weight : 0,
                  weight * pinball / static_cast<double>(levels.size())};
    }
  }
  return sums;
}

}  // namespace shoal
