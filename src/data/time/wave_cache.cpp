#include "data/time/wave_cache.h"

#include <algorithm>
#include <cstdint>

namespace shoal {

void WaveCache::append(std::span<const double> periods, std::span<const Tick> ticks,
                       std::vector<float>& waves) {
  constexpr int kSlotBits = 12;
  if (periods.empty()) return;
  const std::size_t width = 2 * periods.size();
  if (!std::ranges::equal(periods, periods_)) {
    periods_.clear();
    ticks_.assign(std::size_t{1} << kSlotBits, std::nullopt);
    values_ = std::make_unique_for_overwrite<float[]>(ticks_.size() * width);
    periods_.assign(periods.begin(), periods.end());
  }
  for (const Tick tick : ticks) {
    // Fibonacci hashing.
    const std::size_t slot =
        static_cast<std::uint64_t>(tick) * 0x9E3779B97F4A7C15 >> (64 - kSlotBits);
    float* const known = &values_[slot * width];
    if (ticks_[slot] != tick) {
      for (std::size_t i = 0; i < periods.size(); ++i)
        std::ranges::copy(wave_(tick, periods[i]), known + 2 * i);
      ticks_[slot] = tick;
    }
    waves.insert(waves.end(), known, known + width);
  }
}

}  // namespace shoal
