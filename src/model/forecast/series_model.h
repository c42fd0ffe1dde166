#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/find_by_id.h"
#include "model/forecast/ensemble.h"
#include "model/forecast/intervals.h"
#include "model/forecast/plot_data.h"
#include "model/forecast/series_score.h"

namespace shoal {

enum class Pooling { none, shared, blend };
constexpr Names<Pooling, 3> kPoolings{"pooling", {"none", "shared", "blend"}};

/// All that a model holds for one target of one series.
struct SeriesModel {
  /// That of the net which fared worst, or why there is none.
  Status status = Status::not_started;
  bool falls_back = true;  ///< On the naive forecast, since no net serves it.
  bool was_negative = false;
  Ensemble own{};
  std::optional<SeriesScale> own_scale{};
  std::optional<SeriesScale> shared_scale{};
  Index held_out = 0;   ///< Steps that it was scored on before it trained on them.
  SeriesScore score{};  ///< On those; with none, on the steps that it trained on.
  Intervals spread{};
  PlotData plot{};
};

struct SeriesEntry {
  std::string id;
  std::string calendar{};  ///< In words.
  Index steps = 0;
  Index absent = 0;
  Tick last = 0;  ///< The latest step that its nets have trained on.
  std::uint64_t fingerprint = 0;
  std::vector<SeriesModel> tracks{};  ///< One for each target.
};

/// "hourly, not daily", if `steps` steps on `calendar` show that a series is not what it was.
inline std::optional<std::string> calendar_change(const SeriesEntry& entry,
                                                  const std::string& calendar, Index steps) {
  constexpr Index kTelling = 20;
  if (std::min(entry.steps, steps) < kTelling || entry.calendar == calendar) return std::nullopt;
  return fmt::format("{}, not {}", calendar, entry.calendar);
}

/// The nets of a model that forecasts.
struct SeriesModels {
  Pooling pooling = Pooling::none;
  std::vector<Ensemble> shared;     ///< One for each target; with no nets unless pooled.
  std::vector<SeriesEntry> series;  ///< Sorted by id.

  [[nodiscard]] Forecaster projector(Device& device, const Schema& schema,
                                     const TargetHistory& past, const SeriesModel& track) const {
    return {device,
            schema,
            past,
            {{track.own, track.own_scale}, {shared[past.target()], track.shared_scale}},
            track.was_negative};
  }

  /// Null if there is none.
  [[nodiscard]] const SeriesEntry* find(std::string_view id) const {
    return find_by_id(series, id);
  }
};

}  // namespace shoal
