#include "fleet/series_job.h"

namespace shoal {

Team SeriesJob::new_team(Index target, const OptionValues& point, const Habits& habits, Index steps,
                         const Calendar& calendar) const {
  const std::optional<Loss> loss = settings.at(point).loss();
  return {choose_view(schema, target, habits, steps, calendar, loss, settings.lags()), point};
}

double SeriesJob::later_error(const Projector& projector, Index boundary) const {
  const Past& past = projector.past();
  if (boundary <= past.start()) return 0;
  const SeriesScore score =
      score_forecasts(projector, scored_origins(projector, boundary), boundary);
  // All points are held to one measure, whichever loss each was trained on.
  const auto loss = settings.text("loss");
  const bool squares =
      loss ? loss != "mae" && loss != "huber" : Habits(past, boundary).intermittent > 0;
  return score.points == 0 ? 0 : score.loss(kModel, squares);
}

void SeriesJob::update_scale(const Past& past, const View& view, Index end,
                             std::optional<SeriesScale>& scale) const {
  const auto later = SeriesScale::measure(schema, past, view, end);
  if (scale && later) scale->update(schema, *later);
  if (!scale) scale = later;
}

}  // namespace shoal
