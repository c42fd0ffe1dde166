#include "model/export/onnx_series.h"

#include <cmath>

#include "data/series/baselines.h"

namespace shoal::onnx {

SeriesNodes::SeriesNodes(const Tensor& truths, const Target& target, Index horizon)
    : season(target.season),
      shown_season(target.shows_season ? season : 1),
      truths(truths),
      steps(range(length(truths) + horizon)),
      start(first_known(truths)),
      origin(end_of_known(truths)),
      ahead(column(slice(steps, 0, -horizon) - origin)),
      low(lowest(known_or(truths, HUGE_VAL), 0)),
      high(highest(known_or(truths, -HUGE_VAL), 0)) {}

Tensor SeriesNodes::has_fallen() const {
  const Tensor falls = less(truths, flat(running_max(known_or(truths, low), 1)));
  return less(0, running_sum(concat({vector_of(truths, {0}), cast(falls, Type::f64)}, 0), 0));
}

Tensor SeriesNodes::baseline(int place) const {
  static_assert(Baselines::kCount == 4);
  switch (place) {
    case 0:
      return at(truths, origin - 1);
    case 1:
      return where(less(origin - start, season), baseline(0),
                   at(with_holes_filled(part(truths, start, origin), shown_season),
                      origin - start - season + mod(ahead, season)));
    case 2:
      return sum(known_or(truths, 0), 0) / count(negated(is_nan(truths)), 0);
    default:
      return known_median(truths);
  }
}

Tensor with_holes_filled(const Tensor& values, Index season) {
  const Tensor places = range(length(values));
  return copied_from(
      values,
      where(is_nan(values), where(less(places, season), places - 1, places - season), places));
}

}  // namespace shoal::onnx
