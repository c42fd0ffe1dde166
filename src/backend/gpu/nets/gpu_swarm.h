#pragma once

#include <array>
#include <optional>

#include "backend/device_population.h"
#include "backend/gpu/nets/gpu_weights.h"
#include "optim/restarts.h"
#include "optim/swarm_scores.h"

namespace shoal {

/// A particle swarm that is scored and moved on a GPU. The host sees only losses, and says who
/// follows whom.
class GpuSwarm final : public DevicePopulation {
 public:
  GpuSwarm(const Client& client, const SearchSetup& setup);

  Index ask() override;
  std::vector<double> score(Index first, Index count, const RowSource& rows) override;
  Snapshot candidate(Index number) override;
  bool tell(std::span<const double> losses) override;
  void adopt(std::span<const float> weights, double loss) override;
  void serialize(Archive& archive) override;

 private:
  enum Array { kPoints, kBests, kVelocities, kLimits, kArrays };

  using HostArrays = std::array<std::vector<float>, kLimits>;

  void scatter();
  /// As the host's swarm does, in coordinates.
  void exchange_as_host(Archive& archive, HostArrays& values);
  [[nodiscard]] WeightRef of_particle(Array array, Index particle) const {
    return arrays_[array] + particle * size_;
  }
  [[nodiscard]] WeightRef of_candidate(Index number) const {
    return of_particle(number < optim_.population ? kPoints : kBests, number % optim_.population);
  }

  Client client_;
  OptimizerConfig optim_;
  Index size_;
  Restarts restarts_;
  std::optional<SwarmScores> scores_;
  std::array<WeightRef, kArrays> arrays_;
  std::uint32_t generation_ = 0;
  bool starts_sound_;
};

}  // namespace shoal
