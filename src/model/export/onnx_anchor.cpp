#include "model/export/onnx_anchor.h"

namespace shoal::onnx {

Tensor anchors_of(Anchor anchor, const Tensor& window, const Tensor& known, Index lags,
                  Index season, Index horizon) {
  const Tensor ahead = range(window, horizon);
  const Tensor ages = lags - 1 - range(window, lags);
  const Tensor latest = slice(window, 0, -1);
  const Tensor seasons = floor(known / season);
  const Index most = lags / season;
  const auto by_season = [&](const Tensor& x) {
    return reshape(slice(x, 0, -most * season), {most, season});
  };
  const Tensor in_seasons = less(by_season(ages), seasons * season);
  const Tensor whole = where(in_seasons, by_season(window), 0);
  const Tensor usual = flat(sum(whole, 0)) / seasons;
  const Tensor last = slice(window, 0, -season);
  const auto repeated = [&](const Tensor& one) { return at(one, mod(ahead, season)); };
  Tensor first = repeated(anchor >= Anchor::mean_season ? usual : last);
  const auto rising = [&](const Tensor& shift, const Tensor& rise) {
    return first + shift + rise * floor(ahead / season);
  };
  const auto mean_change = [&] {
    const Tensor changes = window - at(window, lags - 1 - ages - season);
    return sum(where(less(ages, known - season), changes, 0), 0) / at_least(known - season, 1);
  };

  switch (anchor) {
    case Anchor::last_season:
    case Anchor::mean_season:
      break;
    case Anchor::last_value:
      return latest + ahead * 0;
    case Anchor::mean:
      return sum(where(less(ages, known), window, 0), 0) / known + ahead * 0;
    case Anchor::series_mean:
      return ahead * 0;
    case Anchor::reverting:
      return latest * pow(kAnchorReversion, ahead + 1);
    case Anchor::shifted_season:
      return first +
             where(less(season, known), latest - at(window, slice(ages, 0, 0, 1) - season), 0);
    case Anchor::drift: {
      const Tensor rise = mean_change();
      return rising(rise, rise);
    }
    case Anchor::week_before:
      return where(less(seasons, 7), first, at(window, lags - 7 * season + mod(ahead, 7 * season)));
    case Anchor::trend: {
      const Tensor offsets = (seasons - 1) / 2 - floor(by_season(ages) / season);
      const Tensor moment = sum(flat(offsets * whole), 0) / (seasons * season);
      const Tensor rise =
          where(less(1, seasons), 12 * moment / (seasons * seasons - 1), mean_change());
      return rising(rise * (seasons + 1) / 2, rise);
    }
    case Anchor::profile:
      return first + mean(last - usual, 0);
    case Anchor::pinned:
    case Anchor::quick:
    case Anchor::slow: {
      const float pull = pull_of(anchor);
      const Tensor left = pow(1 - pull, by_season(ages));
      const Tensor counts = both(in_seasons, less(kLeastPullShare, left));
      return first + sum(flat(where(counts, left * pull * (whole - usual), 0)), 0);
    }
  }
  return first;
}

}  // namespace shoal::onnx
