#pragma once

#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "data/series/spacing.h"

namespace shoal {

constexpr Tick kEndOfTime = std::numeric_limits<Tick>::max();

/// One id's rows as steps: its history, and then as many steps ahead as the horizon.
struct Series {
  static constexpr Index kAbsent = -1;

  std::string_view id;
  Calendar calendar;
  Index history = 0;  ///< Steps up to the last with a target. With none, there are no steps at all.
  Index absent = 0;   ///< Steps of the calendar that have no row, whether skipped or not.
  std::vector<Tick> ticks{};
  std::vector<Index> rows{};  ///< Of the table, or kAbsent.
  /// By step, and NaN where unknown.
  std::vector<std::vector<double>> targets{};
  std::vector<std::vector<double>> inputs{};  ///< As Encoder::read_inputs has them.
  std::vector<double> weights{};              ///< Empty if all count alike.

  [[nodiscard]] Index steps() const { return std::ssize(ticks); }
  [[nodiscard]] double weight(Index step) const { return weights.empty() ? 1 : weights[step]; }
  /// How many steps of the history are no later than `tick`.
  [[nodiscard]] Index steps_until(Tick tick) const;
  /// A hash of the history.
  [[nodiscard]] std::uint64_t fingerprint() const;

  /// All but its id, and its places in the table.
  void serialize(auto& archive) {
    archive(calendar, history, absent, ticks, targets, inputs, weights);
  }
};

/// A table of series. It makes each on demand, so that only those in use take memory.
class Panel {
 public:
  /// With Gaps::zero every series runs on to `end`, by default the table's last time with a target.
  /// The step that they share follows from the rows up to `calendar_until`.
  /// Throws if a mistyped time would open a vast gap.
  Panel(const Dataset& data, std::optional<Gaps> gaps, std::optional<Tick> end = std::nullopt,
        Tick calendar_until = kEndOfTime);

  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Schema& schema() const { return data_.schema(); }
  [[nodiscard]] Index size() const { return data_.groups.size(); }

  /// Whether a time means the same moment in every series. It does unless each counts its own
  /// steps from 0 or 1.
  [[nodiscard]] bool shares_clock() const;

  /// Rows after `until` are no part of the history: they affect none of its steps.
  /// `future`, which has the known features alone, takes the place of the rows that lie ahead.
  [[nodiscard]] Series series(Index group, Tick until = kEndOfTime,
                              const Dataset* future = nullptr) const;

 private:
  void refuse_vast_gap() const;
  void lay_out_history(std::span<const Index> rows, Gaps gaps, Tick until, Series& series) const;
  void read_values(const Dataset* future, Series& series) const;

  const Dataset& data_;
  std::optional<Gaps> gaps_;
  Calendar common_;  ///< The step that all series share.
  Tick end_ = std::numeric_limits<Tick>::min();
};

/// The first step ahead at which a known feature has no value, and that feature.
std::optional<std::pair<Index, const Feature*>> first_unknown(const Schema& schema,
                                                              const Series& series);

}  // namespace shoal
