#include "backend/gpu/driver/start_times.h"

#include <cmath>
#include <cstring>

namespace shoal {
namespace {

std::string_view key_of_stage(StartTimes::Stage stage) {
  return stage == StartTimes::Stage::driver ? "seconds to open a card"
                                            : "seconds to build a program";
}

std::string key_of_shape(std::uint64_t shape) {
  return "a card was ready for nets of shape " + std::to_string(shape);
}

}  // namespace

bool StartTimes::was_ready(std::uint64_t shape) const {
  return cache_.find(key_of_shape(shape)) == "yes";
}

void StartTimes::record_ready(std::uint64_t shape, bool was_ready) const {
  if (was_ready != this->was_ready(shape))
    cache_.keep(key_of_shape(shape), was_ready ? "yes" : "no");
}

std::optional<double> StartTimes::mean_of(Stage stage) const {
  const std::optional<std::string> bytes = cache_.find(key_of_stage(stage));
  double seconds = 0;
  if (!bytes || bytes->size() != sizeof(seconds)) return std::nullopt;
  std::memcpy(&seconds, bytes->data(), sizeof(seconds));
  return seconds;
}

void StartTimes::record(Stage stage, double seconds) const {
  const std::optional<double> known = mean_of(stage);
  // Writing waits for the disk, so it is not done for every job.
  if (known && std::abs(seconds - *known) < 0.1 + *known / 4) return;
  const double mean = known ? std::lerp(*known, seconds, 0.3) : seconds;
  cache_.keep(key_of_stage(stage), {reinterpret_cast<const char*>(&mean), sizeof(mean)});
}

double StartTimes::expected_seconds(std::uint64_t shape) const {
  constexpr double kUnknownDriver = 1;
  constexpr double kFirstBuilds = 5;
  return mean_of(Stage::driver).value_or(kUnknownDriver) +
         (was_ready(shape) ? 0 : mean_of(Stage::compiler).value_or(kFirstBuilds));
}

}  // namespace shoal
