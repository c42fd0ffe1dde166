#pragma once

#include "model/forecast/combination.h"
#include "model/forecast/intervals.h"
#include "model/forecast/mixing.h"

namespace shoal {

struct SeriesTarget;

/// What a forecast is of the values that may come.
enum class Point { median, mean };
constexpr Names<Point, 2> kPoints{"point", {"median", "mean"}};

/// What the user has asked of the forecasts.
struct ForecastRequest {
  std::optional<Point>
      point{};  ///< Otherwise the median, unless the user's own nets give the mean.
  std::optional<double> floor{};
  std::optional<double> ceiling{};
};

/// Forecasts one target of one series, in its own units. Training's scores, forecast, predict, eval
/// and backtest all use it.
///
/// A forecast combines those of the mixing nets, of the nets on a window, and of the baselines. The
/// mixing nets give its quantiles.
class Forecaster {
 public:
  /// What a model has for the series. All must outlive the Forecaster.
  struct Parts {
    WindowForecaster::Source own;
    WindowForecaster::Source shared;
    const Mixing* mixing;  ///< Null for a model that has none.
    const SeriesTarget& target;

    /// One ensemble of nets on a window, with nothing else.
    static Parts alone(const Ensemble& ensemble, const std::optional<SeriesScale>& scale);
  };

  /// Throws if those parts cannot give what is asked.
  Forecaster(Device& device, const Schema& schema, const TargetHistory& past, const Parts& parts,
             const ForecastRequest& request = {});

  [[nodiscard]] const TargetHistory& past() const { return past_; }
  [[nodiscard]] Index horizon() const { return schema_.horizon; }
  /// The first origin that the nets serve, which may lie beyond the history. Before it, the mixing
  /// nets or else the seasonal naive forecast stand in for the user's own nets.
  [[nodiscard]] std::optional<Index> first_served() const {
    return mixes_ ? past_.start() + 1 : own_.first_served();
  }
  [[nodiscard]] bool serves(Index origin) const {
    return mixes_ ? origin > past_.start() : own_.serves(origin);
  }
  /// That origin or, if the history is too short for it, the first with a value before it.
  [[nodiscard]] Index first_origin() const {
    return mixes_ ? past_.start() + 1 : own_.first_origin();
  }
  /// The series without its effects. Null for a model that has no mixing nets.
  [[nodiscard]] const AdjustedSeries* adjusted() const {
    return mixing_ ? &mixing_->adjusted() : nullptr;
  }
  [[nodiscard]] const Baselines& baselines() const { return baselines_; }
  /// Whether it gives the mean, and so is judged by its squared errors.
  [[nodiscard]] bool aims_at_mean() const { return gives_mean_; }
  /// Whether some net runs from the start of the series for each call, so that origins are best
  /// given all at once.
  [[nodiscard]] bool runs_through() const { return own_.runs_through(); }
  /// The step after this target's last value. Other targets of the series may go on for longer.
  [[nodiscard]] Index own_end() const;

  /// For each origin in turn: the forecasts of its first `steps` steps, then each level's
  /// quantiles. Origins lie after the first value and no later than the end of the history.
  [[nodiscard]] std::vector<double> forecast(Origins origins, Index steps,
                                             std::span<const QuantileLevel> levels = {}) const;
  /// The same for the series' steps ahead.
  [[nodiscard]] std::vector<double> forecast_ahead(
      std::span<const QuantileLevel> levels = {}) const;

  /// Calls visit(origin, values) for each origin, with only some forecasts in memory at a time.
  template <class Visit>
  void for_each(Origins origins, Index steps, std::span<const QuantileLevel> levels,
                const Visit& visit) const {
    const Index most = own_.piece(origins.count);
    const Index each = steps * (1 + std::ssize(levels));
    for (Index first = 0; first < origins.count; first += most) {
      const Origins part = origins.part(first, most);
      const std::vector<double> values = forecast(part, steps, levels);
      for (Index i = 0; i < part.count; ++i)
        visit(part[i], std::span(values).subspan(i * each, each));
    }
  }

  // For weighing the sources, in a model that has mixing nets.

  /// Whether the sources' points are means.
  [[nodiscard]] bool combines_means() const { return !mixes_ && own_.aims_at_mean(); }
  /// The odds of the mixing, own and shared nets, before any errors are seen.
  [[nodiscard]] std::array<double, kFirstBaseline> prior_odds() const;
  /// All of them, for the horizon of each origin in turn.
  [[nodiscard]] std::vector<SourceForecasts> sources(Origins origins) const;
  /// The combination's point, before it is bounded or made the point that was asked for.
  [[nodiscard]] double combined(const SourceForecasts& step, const Combination& combination) const;
  /// Appends what forecast() gives for one origin with that combination.
  void combine(Index origin, std::span<const SourceForecasts> steps, const Combination& combination,
               std::span<const QuantileLevel> levels, std::vector<double>& values) const;

 private:
  using Step = MixingSeries::Step;
  /// Gives a WindowForecaster's values for all the steps.
  using WindowValues = std::function<std::vector<double>(const WindowForecaster&)>;

  /// Unless `wants_all`, it leaves out the sources that it will not need.
  [[nodiscard]] std::vector<SourceForecasts> gather(std::span<const Step> steps,
                                                    const WindowValues& of_window, bool wants_all,
                                                    bool wants_quantiles) const;
  [[nodiscard]] std::vector<SourceForecasts> gather(Origins origins, Index steps, bool wants_all,
                                                    bool wants_quantiles) const;
  /// Of all that combine() gives for one origin.
  void keep_near_history(Index origin, std::size_t steps, std::span<double> values) const;
  /// Of one origin's forecasts, or of one level's quantiles.
  void bound(Index origin, std::span<double> values) const;
  /// For a series that has no quantiles from the mixing nets.
  [[nodiscard]] bool has_intervals() const;
  [[nodiscard]] Intervals intervals() const;

  Device& device_;
  const Schema& schema_;
  const TargetHistory& past_;
  const SeriesTarget& target_;
  ForecastRequest request_;
  bool mixes_;
  TargetHistory window_past_;
  WindowForecaster own_;  ///< With the shared nets too, unless the mixing nets take part.
  WindowForecaster shared_;
  bool gives_mean_;

  std::optional<MixingSeries> mixing_;
  Baselines baselines_{past_};
  Baselines without_events_{window_past_};
};

/// How far a default forecast or quantile may lie beyond the history's range, in the extent from
/// zero that holds that range. Beyond the history's own length ahead, it grows in proportion.
constexpr double kFarthestExtents = 3;

}  // namespace shoal
