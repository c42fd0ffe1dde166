#pragma once

#include <optional>
#include <vector>

#include "data/series/known_by_date.h"
#include "data/series/timeline.h"

namespace shoal {

/// A table of series. It makes each on demand, so that only those in use take memory.
class Panel {
 public:
  /// With a `cutoff`, later rows are no part of any history. `future`, which has the known features
  /// alone, takes the place of the rows that lie ahead. Throws if a mistyped time would open a vast
  /// gap, or move the origin.
  Panel(const Dataset& data, std::optional<Gaps> gaps, std::optional<Tick> cutoff = {},
        const Dataset* future = nullptr);

  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Schema& schema() const { return data_.schema(); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] const KnownByDate& known_by_date() const { return known_by_date_; }
  [[nodiscard]] Index size() const { return data_.groups.size(); }

  /// Whether a time means the same moment in every series. It does unless each counts its own
  /// steps from 0 or 1, and they are not added up.
  [[nodiscard]] bool shares_clock() const;

  /// To train on or to score. With `target`, the other targets have no values unless it reads them.
  [[nodiscard]] Series series(Index group, std::optional<Index> target = {}) const {
    return make(group, kEndOfTime, false, target);
  }
  /// With the steps after the file's origin to forecast. If there is no such origin, they are those
  /// after its own last target up to `until`.
  [[nodiscard]] Series series_to_forecast(Index group, Tick until = kEndOfTime) const {
    return make(group, until, true, {});
  }
  /// The times to forecast for an id with no history, which has these rows of `source`.
  [[nodiscard]] std::vector<Tick> times_to_forecast(const Dataset& source,
                                                    std::span<const Index> rows) const;

 private:
  [[nodiscard]] Series make(Index group, Tick until, bool to_forecast,
                            std::optional<Index> target) const;
  /// The rows of the steps from `first_planned` on are those of `future_`.
  void read_values(Index first_planned, std::optional<Index> target, Series& series) const;

  const Dataset& data_;
  const Dataset* future_;
  std::optional<Gaps> gaps_;
  Tick cutoff_;
  Timeline timeline_;
  KnownByDate known_by_date_;
};

/// The first step ahead at which a known feature has no value, and that feature.
std::optional<std::pair<Index, const Feature*>> first_unknown(const Schema& schema,
                                                              const Series& series);

}  // namespace shoal
