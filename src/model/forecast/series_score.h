#pragma once

#include <array>
#include <cmath>
#include <string_view>

#include "model/forecast/intervals.h"

namespace shoal {

/// Whose forecasts are scored.
enum ForecastSource : int { kModel, kNaive, kSeasonalNaive, kForecastSources };

/// Weighted sums over one series' forecasts, from which its scores follow.
struct SeriesScore {
  struct Errors {
    double absolute = 0;
    double squared = 0;
    double signed_sum = 0;
    double symmetric = 0;
    double scaled = 0;  ///< As MASE scales them.
    double scaled_squared = 0;
    /// The model's lead over this rival in each stretch of a horizon's origins, and its square.
    double lead = 0;
    double lead_squared = 0;
  };

  Index points = 0;
  bool by_squares = false;  ///< Whether squared errors say who leads, or else absolute ones.
  double horizons = 0;      ///< That the scored steps span.
  double weight = 0;
  double volume = 0;   ///< Of the true values' sizes.
  double banded = 0;   ///< The weight that had an interval,
  double covered = 0;  ///< and that fell inside it.
  std::array<Errors, kForecastSources> errors{};

  /// The mean absolute error or, `squares`, the root of the mean squared one, in MASE's scale.
  [[nodiscard]] double loss(ForecastSource rival, bool squares) const {
    return squares ? std::sqrt(errors[rival].scaled_squared / weight)
                   : errors[rival].scaled / weight;
  }
  [[nodiscard]] double loss(ForecastSource rival) const { return loss(rival, by_squares); }

  SeriesScore& operator+=(const SeriesScore& other);
};

/// The interval whose coverage is counted.
struct Band {
  const Intervals& spread;
  std::array<QuantileLevel, 2> levels;
};

/// Scores forecasts from `origins` against whatever is known of their steps. MASE takes its scale
/// from the steps before `trained_until`.
SeriesScore score_forecasts(const Forecaster& forecaster, Origins origins, Index trained_until,
                            const Band* band = nullptr);

/// Scores the forecast of the series' steps ahead: `values`, and the `limits` of its interval.
SeriesScore score_ahead(const Forecaster& forecaster, std::span<const double> values,
                        std::span<const double> limits);

/// The origins from `first` on whose whole horizon is in the history; if none is, just `first`.
Origins scored_origins(const Forecaster& forecaster, Index first);

/// The scores of one series or of many. sMAPE and MASE are means over the series, as in the M4
/// competition; the others pool all points.
class Metrics {
 public:
  static constexpr std::array<std::string_view, 6> kMetrics{"mae",  "rmse",  "wape",
                                                            "bias", "smape", "mase"};

  Metrics() = default;
  explicit Metrics(const SeriesScore& score) { add(score); }
  void add(const SeriesScore& score);

  [[nodiscard]] Index points() const { return total_.points; }
  [[nodiscard]] Index series() const { return series_; }
  /// In the order of kMetrics; NaN with no points.
  [[nodiscard]] std::array<double, kMetrics.size()> metrics(ForecastSource rival) const;
  [[nodiscard]] double coverage() const { return total_.covered / total_.banded; }

  /// Whether some series are judged by RMSE, and not by MAE.
  [[nodiscard]] bool any_by_squares() const { return by_squares_ > 0; }
  /// The better of the two naive forecasts.
  [[nodiscard]] ForecastSource baseline() const {
    return losses_[kSeasonalNaive] < losses_[kNaive] ? kSeasonalNaive : kNaive;
  }
  /// The model's error as a share of a rival's, each series in its own scale. Against a rival with
  /// no error it is 1 plus the model's.
  [[nodiscard]] double ratio(ForecastSource rival) const;
  /// Whether the model's lead or lag against the baseline is beyond what chance would give.
  [[nodiscard]] bool is_clear() const;
  [[nodiscard]] bool beats_baseline() const { return is_clear() && ratio(baseline()) < 1; }

 private:
  SeriesScore total_;
  Index series_ = 0;
  Index by_squares_ = 0;
  std::array<double, kForecastSources> smapes_{};
  std::array<double, kForecastSources> mases_{};
  std::array<double, kForecastSources> losses_{};
};

}  // namespace shoal
