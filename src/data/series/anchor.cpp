#include "data/series/anchor.h"

#include <algorithm>
#include <array>

#include "data/series/mean_of.h"

namespace shoal {
namespace {

/// The exponential mean of how far the latest values lie from the mean of their place in the
/// season.
float recent_excess(const float* end, Index season, Index seasons, float pull) {
  const auto usual = [&](Index back) {
    return mean_of(seasons, [&](Index i) { return end[-1 - back - i * season]; });
  };
  std::array<float, 32> known{};  // A pull dies away within so many steps.
  float excess = 0;
  float left = 1;
  for (Index back = 0; back < season * seasons && left > kLeastPullShare;
       ++back, left *= 1 - pull) {
    known.at(back) = back < season ? usual(back) : known[back - season];
    excess += left * pull * (end[-1 - back] - known[back]);
  }
  return excess;
}

/// The start of `ahead`, up to a season.
std::span<float> first_season(std::span<float> ahead, Index season) {
  return ahead.first(std::min<Index>(season, std::ssize(ahead)));
}

/// What that anchor starts from: the window's last season, or the mean of its seasons.
void write_season(Anchor anchor, std::span<const float> window, Index season,
                  std::span<float> first) {
  const Index seasons = std::ssize(window) / season;
  const float* const last = window.last(season).data();
  const Index count = std::ssize(first);
  const auto write_means = [&]<std::size_t Count>(Index from, std::array<float, Count> sums) {
    std::copy_n(last + from, Count, sums.begin());
    for (Index back = 1; back < seasons; ++back) {
      for (std::size_t i = 0; i < Count; ++i) sums[i] += (last + from - back * season)[i];
    }
    for (std::size_t i = 0; i < Count; ++i) first[from + i] = sums[i] / static_cast<float>(seasons);
  };
  if (anchor < Anchor::mean_season) {
    std::copy_n(last, count, first.begin());
  } else if (count < 4) {
    for (Index h = 0; h < count; ++h) write_means(h, std::array<float, 1>());
  } else {
    // A vector at a time, which stays in its register. The last may overlap the one before.
    for (Index h = 0; h < count; h += 4)
      write_means(std::min(h, count - 4), std::array<float, 4>());
  }
}

/// `ahead` starts with what write_season() gave.
void continue_season(Anchor anchor, std::span<const float> window, Index season,
                     std::span<float> ahead) {
  const Index known = std::ssize(window);
  const Index seasons = known / season;
  const float* const end = window.data() + known;
  const float* const last = end - season;
  const std::span first = first_season(ahead, season);
  const auto mean_change = [&] {
    return mean_of(known - season, [&](Index i) { return window[i + season] - window[i]; });
  };
  float shift = 0;
  float rise = 0;
  switch (anchor) {
    case Anchor::last_season:
    case Anchor::mean_season:
      break;
    case Anchor::last_value:
      std::ranges::fill(first, end[-1]);
      break;
    case Anchor::mean:
      std::ranges::fill(first, mean_of(window.data(), known));
      break;
    case Anchor::series_mean:
    case Anchor::reverting:
      for (float level = anchor == Anchor::reverting ? end[-1] : 0; float& value : ahead)
        value = level *= kAnchorReversion;
      return;
    case Anchor::shifted_season:
      shift = known > season ? end[-1] - last[-1] : 0;
      break;
    case Anchor::drift:
      shift = rise = mean_change();
      break;
    case Anchor::week_before:
      if (seasons < 7) break;
      for (Index h = 0; h < std::ssize(ahead); h += 7 * season)
        std::copy_n(end - 7 * season, std::min(7 * season, std::ssize(ahead) - h), &ahead[h]);
      return;
    case Anchor::trend: {
      const float* const from = end - seasons * season;
      const auto count = static_cast<float>(seasons);
      const float moment = mean_of(seasons, [&](Index i) {
        return (static_cast<float>(i) - (count - 1) / 2) * mean_of(from + i * season, season);
      });
      rise = seasons > 1 ? 12 * moment / (count * count - 1) : mean_change();
      shift = rise * (count + 1) / 2;
      break;
    }
    case Anchor::profile:
      shift = mean_of(last, season) - mean_of(end - seasons * season, seasons * season);
      break;
    case Anchor::pinned:
    case Anchor::quick:
    case Anchor::slow:
      shift = recent_excess(end, season, seasons, pull_of(anchor));
      break;
  }
  // Vectors along the steps would each wait for the stores of the season before.
  for (Index phase = 0; phase < std::ssize(first); ++phase) {
    float value = first[phase] + shift;
    for (Index h = phase; h < std::ssize(ahead); h += season, value += rise) ahead[h] = value;
  }
}

}  // namespace

void write_anchors(Anchor anchor, std::span<const float> window, Index season,
                   std::span<float> ahead) {
  write_season(anchor, window, season, first_season(ahead, season));
  continue_season(anchor, window, season, ahead);
}

void write_all_anchors(std::span<const float> window, Index season, std::span<float> all) {
  const std::size_t horizon = all.size() / kAnchors;
  const auto ahead = [&](int anchor) { return all.subspan(anchor * horizon, horizon); };
  constexpr int kMean = static_cast<int>(Anchor::mean_season);
  for (int anchor = 0; anchor < kAnchors; ++anchor) {
    if (anchor <= kMean) {
      write_season(static_cast<Anchor>(anchor), window, season,
                   first_season(ahead(anchor), season));
    } else {
      std::ranges::copy(first_season(ahead(kMean), season), ahead(anchor).begin());
    }
  }
  for (int anchor = 0; anchor < kAnchors; ++anchor)
    continue_season(static_cast<Anchor>(anchor), window, season, ahead(anchor));
}

}  // namespace shoal
