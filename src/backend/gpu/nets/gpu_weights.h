#pragma once

#include "backend/device_population.h"
#include "backend/gpu/nets/launch_batcher.h"
#include "backend/weights.h"

namespace shoal {

/// What a net in flight needs to reach its GPU.
struct Client {
  Client(LaunchBatcher& batcher, const Architecture& arch)
      : batcher(batcher),
        kernels(batcher.kernels_for(arch)),
        store(batcher.stores().weights),
        arch(arch) {}

  LaunchBatcher& batcher;
  LaunchBatcher::NetKernels& kernels;
  WeightStore& store;
  const Architecture& arch;
};

/// Weights that stay on a GPU until they are read.
class GpuWeights final : public Weights {
 public:
  /// A copy of those at `from`, or a blend as WeightStore::move() makes it.
  GpuWeights(const Client& client, bool is_sound, const WeightRef& from,
             const WeightRef& toward = {}, float share = 0)
      : client_(client), is_sound_(is_sound), place_(client.store.reserve(client.arch.weights())) {
    client.store.move(place_, from, client.arch.weights(), toward, share);
  }

  [[nodiscard]] double loss(const RowSource& rows) const override {
    return client_.batcher.evaluate(client_.kernels, {place_, 1, rows, {}}).front();
  }
  [[nodiscard]] bool are_sound() const override { return is_sound_; }
  [[nodiscard]] Snapshot toward(const Weights& other, float share) const override {
    const auto& goal = dynamic_cast<const GpuWeights&>(other);
    return std::make_shared<GpuWeights>(client_, is_sound_ && goal.is_sound_, place_, goal.place_,
                                        share);
  }
  [[nodiscard]] std::vector<float> read() const override {
    std::vector<float> values(client_.arch.weights());
    client_.batcher.read(client_.kernels, place_, values);
    client_.store.remember(values, place_);
    return values;
  }
  [[nodiscard]] const WeightRef& place() const { return place_; }

 private:
  Client client_;
  bool is_sound_;
  WeightRef place_;
};

/// A net in training whose state stays on the GPU.
std::unique_ptr<TrainSession> gpu_session(const Client& client, const OptimizerConfig& optim,
                                          const RowSource& rows, const TrainStart& start);

/// A particle swarm whose particles stay on the GPU.
std::unique_ptr<DevicePopulation> gpu_swarm(const Client& client, const SearchSetup& setup);

/// The same for `ga`, `pgpe` and `snes`. Null for another method, or a population that is too
/// large.
std::unique_ptr<DevicePopulation> gpu_evolution(const Client& client, const SearchSetup& setup);

}  // namespace shoal
