#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "backend/gpu/nets/arena.h"
#include "backend/gpu/nets/known_arrays.h"
#include "backend/gpu/nets/limits.h"
#include "backend/gpu/nets/orders.h"
#include "backend/gpu/scratch.h"
#include "nn/initial_weights.h"

namespace shoal {

/// A place among the floats that a WeightStore keeps. It keeps its region from being reused.
struct WeightRef {
  std::shared_ptr<Arena::Region> region{};
  Index at = 0;

  [[nodiscard]] Index offset() const { return region->offset + at; }
  [[nodiscard]] WeightRef operator+(Index floats) const { return {region, at + floats}; }
};

/// The weights, slots and particles of the nets in flight, and the recipes of their rows, on the
/// device. Each thread queues changes to them by itself. All of those then cost one transfer and a
/// few launches, however many they are.
class WeightStore {
 public:
  struct Reading {
    WeightRef from;
    std::span<float> to;
  };

  WeightStore(Gpu& gpu, const GpuLimits& limits);

  /// Throws if the device's memory is full.
  WeightRef reserve(Index floats);

  /// Whether half of its memory would still be free.
  [[nodiscard]] bool can_spare(Index floats) const { return 2 * (arena_.used() + floats) <= most_; }

  // These queue their work.
  WeightRef upload(std::span<const float> values) { return upload(std::as_bytes(values)); }
  WeightRef upload(std::span<const std::byte> bytes);
  /// The same for values that no one changes, here or there, while the result lives. They go up
  /// only if the card does not have equal ones already.
  WeightRef share(std::span<const float> values);
  /// Tells share() that `place` has these values, and that no one will change them there.
  void remember(std::span<const float> values, const WeightRef& place);
  /// Sets a net's weights, padded to `size`, and the two slots after them: the first to `slot`, and
  /// the second to 0. That is done before any move.
  void start(const WeightRef& state, Index size, float slot, std::span<const float> weights);
  void start(const WeightRef& state, Index size, float slot, const InitialWeights& weights);
  void move(const WeightRef& to, const WeightRef& from, Index count, const WeightRef& toward = {},
            float share = 0);
  /// `refs` are those that the updates read or write.
  void move_particles(std::span<const order::ParticleStep> updates,
                      std::span<const WeightRef> refs);
  /// The same for steps of which none waits for another.
  void search(std::span<const order::SearchStep> steps, std::span<const WeightRef> refs);

  /// Lets go of the regions that this thread's changes used, as far as those have been sent. That
  /// is left to each thread, since they do it side by side.
  void release_sent() { release_sent(thread_number()); }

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
  struct Uploads {
    std::vector<std::byte> bytes;
    std::vector<order::Move> moves;
  };
  struct Queue {
    /// In blocks, which are quicker to get than one array that grows.
    std::vector<Uploads> uploads;
    std::vector<order::Start> starts;
    std::map<Index, Round> rounds;
  };
  struct OfThread {
    Queue queue;
    std::vector<std::shared_ptr<Arena::Region>> in_use;  ///< By the queue,
    Index sent = 0;                                      ///< but for so many at the start.

    /// Not through what share() gave, whose end takes a lock.
    void uses(const WeightRef& place) { in_use.push_back(place.region->shared_from_this()); }
  };

  void release_sent(std::size_t shard);
  /// The first in which they may all be written.
  Round& round_for(OfThread& own, std::span<const WeightRef> refs) const;
  /// All the threads' queues as one.
  Queue take_queues();
  void send(std::span<const Uploads> uploads);
  void launch(std::span<const order::SearchStep> steps);
  /// From the copies, or else uploaded and added to those.
  WeightRef copy_of(std::span<const float> values);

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
  Scratch<order::Start> starts_{gpu_};

  KnownArrays copies_;
  std::mutex sharing_;  ///< For the next, which spares large arrays their hashing.
  std::map<std::pair<const float*, std::size_t>, std::weak_ptr<Arena::Region>> shared_;

  Sharded<OfThread> of_threads_;
  Index first_round_ = 0;  ///< It changes only while all of those are locked.
};

/// Groups along y for a kernel of kernels/parts.cl that goes through arrays of so many floats.
inline Index groups_along(Index floats) {
  return std::clamp<Index>(ceil_div(floats, 256), 1, 1024);
}

}  // namespace shoal
