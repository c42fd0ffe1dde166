#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/time/calendar.h"

namespace shoal {

/// The sines and cosines of the times that were asked for lately. The series of a file mostly have
/// the same times, and those functions would take longer than all else that prepares a series.
class WaveCache {
 public:
  /// `period` is in days.
  using Wave = std::array<float, 2> (*)(Tick tick, double period);

  explicit WaveCache(Wave wave) : wave_(wave) {}

  /// Adds the wave of each period, for one time after another.
  void append(std::span<const double> periods, std::span<const Tick> ticks,
              std::vector<float>& waves);

 private:
  Wave wave_;
  std::vector<double> periods_;
  std::vector<std::optional<Tick>> ticks_;  ///< By their hash.
  std::unique_ptr<float[]> values_;
};

}  // namespace shoal
