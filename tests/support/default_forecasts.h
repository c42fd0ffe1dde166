#pragma once

#include "base/random.h"
#include "support/forecasts.h"

namespace shoal::test {

/// Whole jobs of the default forecaster, on CSV text with the columns id, t and y.
class DefaultForecasts : public Forecasts {
 protected:
  using Value = std::function<double(int step)>;

  DefaultForecasts() { usual_net = ""; }

  /// Standard normal, and the same whenever it is asked for.
  static double noise(int step, int series = 0) {
    return RandomStream(member_seed(series, step), Draw::bench).normal();
  }

  /// Rows for the steps before `end`, which are days from 2024-01-01 if `dated`.
  static std::string rows(const std::string& id, int end, const Value& value, bool dated = false) {
    std::string text;
    for (int step = 0; step < end; ++step)
      text +=
          fmt::format("{},{},{:.4f}\n", id, dated ? day(step) : std::to_string(step), value(step));
    return text;
  }

  /// `value` at so many steps from `first` on.
  static std::vector<double> values_of(const Value& value, int first, int count) {
    std::vector<double> all(count);
    for (int i = 0; i < count; ++i) all[i] = value(first + i);
    return all;
  }

  std::vector<double> predictions(const std::string& lines, const Options& options = {}) {
    return ahead(kSeriesHeader + lines, options).table.numbers("prediction");
  }
};

}  // namespace shoal::test
