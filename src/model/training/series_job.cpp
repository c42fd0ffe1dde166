#include "model/training/series_job.h"

namespace shoal {

Ensemble SeriesJob::new_team(Index target, const OptionValues& point, const SeriesTraits& traits,
                             Index steps, const Calendar& calendar) const {
  const std::optional<Loss> loss = settings.at(point).loss();
  return {choose_transform(schema, target, traits, steps, calendar, loss, settings.lags()), point};
}

double SeriesJob::later_error(const Forecaster& projector, Index boundary) const {
  const TargetHistory& past = projector.past();
  if (boundary <= past.start()) return 0;
  const SeriesScore score =
      score_forecasts(projector, scored_origins(projector, boundary), boundary);
  // All points are held to one measure, whichever loss each was trained on.
  const auto loss = settings.text("loss");
  const bool squares =
      loss ? loss != "mae" && loss != "huber" : SeriesTraits(past, boundary).intermittent > 0;
  return score.points == 0 ? 0 : score.loss(kModel, squares);
}

void SeriesJob::update_scale(const TargetHistory& past, const SeriesTransform& view, Index end,
                             std::optional<SeriesScale>& scale) const {
  const auto later = SeriesScale::measure(schema, past, view, end);
  if (scale && later) scale->update(schema, *later);
  if (!scale) scale = later;
}

}  // namespace shoal
