#include "data/series/series.h"

#include <algorithm>

#include "base/hash.h"

namespace shoal {

std::vector<Tick> Series::times_ahead() const {
  std::vector<Tick> times(ahead.size());
  std::ranges::transform(ahead, times.begin(), [&](Index step) { return ticks[step]; });
  return times;
}

Index Series::open_steps() const {
  return history - std::count(rows.begin(), rows.begin() + history, kClosed);
}

bool Series::is_dormant() const {
  return std::any_of(rows.begin() + history, rows.begin() + ahead.front(),
                     [](Index row) { return row != kClosed; });
}

Index Series::steps_until(Tick tick) const {
  return std::upper_bound(ticks.begin(), ticks.begin() + history, tick) - ticks.begin();
}

std::uint64_t Series::fingerprint() const {
  std::uint64_t hash = 0;
  const auto add = [&](const auto& values) {
    if (!values.empty()) hash = hash_values(std::span(values).first(history), hash);
  };
  std::ranges::for_each(targets, add);
  std::ranges::for_each(inputs, add);
  add(weights);
  add(ticks);
  return hash;
}

}  // namespace shoal
