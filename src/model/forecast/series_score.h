#pragma once

#include <array>
#include <cmath>
#include <string_view>

#include "model/forecast/forecaster.h"

namespace shoal {

/// Whose forecasts are scored: the model's, then the Baselines' in their order.
enum ForecastSource : int { kModel, kNaive, kSeasonalNaive, kMean, kMedian, kForecastSources };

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
  /// The first so many of those were measured. Stored models may lack the mean and the median.
  Index sources = kSeasonalNaive + 1;

  /// The mean absolute error or, `squares`, the root of the mean squared one, in MASE's scale.
  [[nodiscard]] double loss(ForecastSource rival, bool squares) const {
    return squares ? std::sqrt(errors[rival].scaled_squared / weight)
                   : errors[rival].scaled / weight;
  }
  [[nodiscard]] double loss(ForecastSource rival) const { return loss(rival, by_squares); }

  SeriesScore& operator+=(const SeriesScore& other);
};

/// Adds up the forecasts of one series, origin by origin.
class Scorer {
 public:
  /// MASE takes its scale from the steps before `trained_until`. `forecaster` must outlive it.
  Scorer(const Forecaster& forecaster, Index trained_until);

  /// `values` are the forecasts of `steps` and then, or not, the two limits of an interval. They
  /// are scored against whatever is known of those steps. Origins must rise.
  void add(Index origin, std::span<const Index> steps, std::span<const double> values);
  /// The same for the horizon that follows the origin.
  void add(Index origin, std::span<const double> values);
  [[nodiscard]] SeriesScore total() const;

 private:
  const Forecaster& forecaster_;
  double scale_;
  SeriesScore ended_;
  /// Forecasts less than a horizon apart share their surprises, so they count as one trial.
  SeriesScore trial_;
  Index trial_end_ = 0;
  Index last_origin_ = -1;
};

/// With two levels in `band`, it also counts the coverage of their interval.
SeriesScore score_forecasts(const Forecaster& forecaster, Origins origins, Index trained_until,
                            std::span<const QuantileLevel> band = {});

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
  /// In the order of kMetrics; NaN with no points, or if the rival was not measured.
  [[nodiscard]] std::array<double, kMetrics.size()> metrics(ForecastSource rival) const;
  [[nodiscard]] double coverage() const { return total_.covered / total_.banded; }

  /// Whether some series are judged by RMSE, and not by MAE.
  [[nodiscard]] bool any_by_squares() const { return by_squares_ > 0; }
  /// What it is judged by. For one series that is the MAE or RMSE; for several, the mean of those
  /// in each one's own scale: MASE or RMSSE.
  [[nodiscard]] double loss(ForecastSource rival) const;
  /// The best of the baselines; the first of equals.
  [[nodiscard]] ForecastSource baseline() const;
  /// The model's loss as a share of a rival's. Against a rival with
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
