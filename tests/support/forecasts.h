#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <string>

#include "shoal/backtest.h"
#include "support/jobs.h"

namespace shoal::test {

/// A level of 20 with a season of 6 steps.
inline double wave(int step) {
  return 20 + 5 * std::sin(step * std::numbers::pi / 3) + (step % 6 == 1 ? 3 : 0);
}

/// Rows of "id,t,y" for the steps from `first` to before `end`: that wave, with noise in (-1, 1)
/// that depends on the id and the step alone.
std::string wave_rows(const std::string& id, int end, int first = 0);
constexpr const char* kSeriesHeader = "id,t,y\n";

/// The ISO date so many days after Monday, 2024-01-01.
std::string day(int days);

/// Without the lines that `drop` is true for.
std::string without(const std::string& csv, const std::function<bool(const std::string&)>& drop);

/// Whole forecasting jobs on CSV text, by default of `y` by `id` over `t`, three steps ahead.
class Forecasts : public Jobs {
 protected:
  std::string usual_net = "8";  ///< Empty for the default forecaster.
  [[nodiscard]] Options usual(Options options) const;

  Training fit(const std::string& csv, const Options& options = {});
  Prediction forecast_on(const Model& model, const std::string& csv, const Options& options = {});
  /// Trains, and forecasts from the same rows.
  Prediction ahead(const std::string& csv, const Options& options = {});
  Backtest backtest_on(const std::string& csv, const Options& options = {});
  std::string refusal(const std::string& csv, const Options& options = {});

  /// The values of `column` in the rows whose column `key` is `value`.
  static std::vector<double> where(const Table& table, const char* key, const std::string& value,
                                   const char* column = "prediction");
};

inline auto close_to_all(const std::vector<double>& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

}  // namespace shoal::test
