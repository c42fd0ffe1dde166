#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "backend/gpu/nets/arena.h"
#include "backend/gpu/nets/limits.h"
#include "backend/gpu/nets/orders.h"
#include "backend/gpu/scratch.h"

namespace shoal {

/// A place among the floats that a WeightStore keeps. It keeps its region from being reused.
struct WeightRef {
  std::shared_ptr<Arena::Region> region{};
  Index at = 0;

  [[nodiscard]] Index offset() const { return region->offset + at; }
  [[nodiscard]] WeightRef operator+(Index floats) const { return {region, at + floats}; }
};

/// The weights, slots and particles of the nets in flight, on the device. Any thread may queue
/// changes to them. All of those then cost one transfer and a few launches, however many they are.
class WeightStore {
 public:
  struct Reading {
    WeightRef from;
    std::span<float> to;
  };

  WeightStore(Gpu& gpu, const GpuLimits& limits);

  /// Throws if the device's memory is full.
  WeightRef reserve(Index floats);

  // These queue their work.
  WeightRef upload(std::span<const float> values);
  /// The same for weights that no one changes, here or there, while the result lives. All who
  /// ask for the same ones meanwhile share one copy, as the series of a fleet do with its nets.
  WeightRef share(std::span<const float> values);
  void move(const WeightRef& to, const WeightRef& from, Index count, const WeightRef& toward = {},
            float share = 0);
  /// `refs` are those that the updates read or write.
  void move_particles(std::span<const order::ParticleStep> updates,
                      std::span<const WeightRef> refs);
  /// The same for steps of which none waits for another.
  void search(std::span<const order::SearchStep> steps, std::span<const WeightRef> refs);

  // One thread at a time calls the rest.
  void send();
  void read(std::span<const Reading> readings);
  /// Launches moves between any two buffers. There must be some.
  void launch(std::span<const order::Move> moves, const float* from, float* to);
  /// What the offsets count from, since the latest send().
  [[nodiscard]] float* data() const { return data_; }
  /// That of kernels/parts.cl.
  const Program& program();

 private:
  /// Changes of which none waits for another.
  struct Round {
    std::vector<order::Move> moves;
    std::vector<order::ParticleStep> updates;
    std::vector<order::SearchStep> searches;
  };
  struct Queue {
    std::vector<float> values;
    std::vector<order::Move> uploads;
    std::map<Index, Round> rounds;
    std::vector<WeightRef> in_use;
  };

  /// The first in which they may all be written. It needs the lock.
  Round& round_for(std::span<const WeightRef> refs);
  void launch(std::span<const order::SearchStep> steps);

  Gpu& gpu_;
  Index most_;
  Arena arena_;
  float* data_ = nullptr;
  const Program* program_ = nullptr;
  Scratch<float> staged_;
  Scratch<order::Move> moves_;
  Scratch<order::ParticleStep> updates_;
  const Program* search_program_ = nullptr;
  Scratch<order::SearchStep> searches_{gpu_};
  Scratch<float> normals_{gpu_};

  std::mutex sharing_;  ///< For the next.
  std::map<std::pair<const float*, std::size_t>, std::weak_ptr<Arena::Region>> shared_;

  std::mutex mutex_;  ///< For the rest, and the regions' rounds.
  Queue queue_;
  Index first_round_ = 0;
};

/// Groups along y for a kernel of kernels/parts.cl that goes through arrays of so many floats.
inline Index groups_along(Index floats) {
  return std::clamp<Index>(ceil_div(floats, 256), 1, 1024);
}

}  // namespace shoal
