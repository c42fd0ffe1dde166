#pragma once

#include <optional>
#include <span>
#include <vector>

#include "series/windows.h"
#include "train/method.h"

// What a forecaster does where the user has said nothing. docs/forecaster.md has the reasons.

namespace shoal {

/// Whether a team is one series' own, or all series'.
enum class Role { own, shared };

/// What some series are like, as far as their view depends on it.
struct Habits {
  Habits() = default;
  /// Of the steps before `end`.
  Habits(const Past& past, Index end);
  Habits& operator+=(const Habits& other);

  Index series = 0;
  Index positive = 0;
  Index negative = 0;
  Index intermittent = 0;
  double log_gain = 0;  ///< How much steadier the positive ones' changes are as logarithms.
};

/// Nets that see less than a season treat the series as having none.
inline Index visible_season(Index season, std::optional<Index> lags) {
  return lags.value_or(season) < season ? 1 : season;
}

/// `steps` and `calendar` are those of a typical series.
View choose_view(const Schema& schema, Index target, const Habits& habits, Index steps,
                 const Calendar& calendar, std::optional<Loss> loss, std::optional<Index> lags);

/// One form, or with `several` six that differ in lags and scaling. Their anchors are still to
/// choose.
std::vector<Form> choose_forms(Role role, bool several, const Schema& schema, Index season,
                               Index steps, std::optional<Index> lags,
                               std::span<const LayerSpec> hidden);

/// The positions of a signal that a team may train on: those before `end`.
struct Lesson {
  const Signal* signal;
  Index end;
};

/// The anchor with the least error on these lessons.
Anchor choose_anchor(const Schema& schema, const View& view, const Form& form,
                     std::span<const Lesson> lessons);

std::vector<LayerSpec> usual_layers(Role role);

/// The steps that gated units start out remembering, beyond those of a window.
Index usual_memory(const Form& form);

/// With `catching_up`, for a trained net that is to take in its newest rows.
Recipe series_recipe(const Method& method, const Plan& plan, Role role, Index windows,
                     bool catching_up);

}  // namespace shoal
