#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "data/time/calendar.h"

namespace shoal {

constexpr Tick kEndOfTime = std::numeric_limits<Tick>::max();

/// What a step with no row means: nothing, a value that is not known, or a target of zero.
enum class Gaps { skip, missing, zero };
constexpr Names<Gaps, 3> kGaps{"meaning of a gap", {"skip", "missing", "zero"}};

/// One id's rows as steps: its history, and then at least as many steps as the horizon.
struct Series {
  /// In place of a row: a gap, or a step at which no series has a row, such as a holiday. That is
  /// never forecast, and is there so that the seasons do not shift.
  static constexpr Index kAbsent = -1;
  static constexpr Index kClosed = -2;

  std::string_view id;
  Calendar calendar;
  Index history = 0;  ///< Steps up to the last with a target. With none, there are no steps at all.
  Index absent = 0;   ///< Gaps in the history, whether they are steps or are skipped.
  std::vector<Tick> ticks{};
  std::vector<Index> rows{};  ///< Of the table.
  /// The steps to forecast, as many as the horizon. They follow the history at once, unless it ends
  /// before the file does, or some steps are closed.
  std::vector<Index> ahead{};
  /// By step, and NaN where unknown.
  std::vector<std::vector<double>> targets{};
  std::vector<std::vector<double>> inputs{};  ///< As Encoder::read_inputs has them.
  std::vector<double> weights{};              ///< Empty if all count alike.
  bool is_total = false;                      ///< Whether it is the sum of other series.

  [[nodiscard]] Index steps() const { return std::ssize(ticks); }
  [[nodiscard]] bool has_row(Index step) const { return rows[step] >= 0; }
  [[nodiscard]] bool is_closed(Index step) const { return rows[step] == kClosed; }
  [[nodiscard]] std::vector<Tick> times_ahead() const;
  /// The steps of the history that are not closed.
  [[nodiscard]] Index open_steps() const;
  /// Whether it has no target at some open step between its history and its forecast.
  [[nodiscard]] bool is_dormant() const;
  [[nodiscard]] double weight(Index step) const { return weights.empty() ? 1 : weights[step]; }
  /// How many steps of the history are no later than `tick`.
  [[nodiscard]] Index steps_until(Tick tick) const;
  /// A hash of the history.
  [[nodiscard]] std::uint64_t fingerprint() const;

  /// What training needs, but for its id.
  void serialize(auto& archive) {
    archive(calendar, history, absent, ticks, targets, inputs, weights, is_total);
  }
};

}  // namespace shoal
