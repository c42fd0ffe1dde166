#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "backend/gpu/nets/arena.h"
#include "backend/gpu/nets/limits.h"
#include "backend/gpu/nets/orders.h"
#include "backend/gpu/nets/row_maker.h"
#include "backend/gpu/scratch.h"
#include "base/thread_pool.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// A source's rows in the order of one epoch, or as they are.
struct Sampler {
  const RowSource* source = nullptr;
  Index fields = 0;
  bool shuffled = false;
  std::uint64_t seed = 0;
  Index epoch = 0;
  /// As EpochOrder has it. Such rows' records are never read, so only their steps are in that
  /// order.
  Index bucket = 0;
};

/// Rows as kernels read them: a record of floats for each. Those that are held are made once, if
/// there is room. All others are streamed: put in order for each launch. The card makes the rows of
/// a held source that has a recipe, and the host makes the rest.
class RowStore {
 public:
  /// `device` is what keeps two threads from using the GPU's buffers at once.
  RowStore(Gpu& gpu, const GpuLimits& limits, WeightStore& recipes, std::mutex& device,
           ThreadPool& writers);

  /// Device::hold(). Sources that share their steps share the copy of those.
  std::shared_ptr<const void> hold(const RowSource& source, Index fields, ThreadPool& pool);
  /// The same, but null unless the source has a recipe or is held already.
  std::shared_ptr<const void> hold_recipe(const RowSource& source, Index fields);
  [[nodiscard]] bool is_held(const RowSource& source) {
    return held_at(key_of(source)).has_value();
  }

  // The rest need the `device` lock.

  /// Sends what is queued in the WeightStore, and makes the rows that have been held since the last
  /// call.
  void catch_up();

  /// How many of the sampler's rows a launch can take, if it is one of so many.
  [[nodiscard]] Index most_rows(const Sampler& sampler, Index samplers);
  /// Whether the next launch has all the streamed rows that it should.
  [[nodiscard]] bool is_full() const { return streamed_floats_ >= most_streamed_; }
  /// An order for positions first .. first+rows-1 in the next launch, with no weights yet.
  order::Part part(const Sampler& sampler, Index first, Index rows);
  /// Sends up what part() has promised since the last call.
  void send();

  /// Where in held() they are, if they are.
  std::optional<Index> held_at(const StepTable& steps) { return held_at(key_of(steps)); }

  /// As of send(), so that rows which another thread reserves cannot move it between kernels.
  [[nodiscard]] const float* held() const { return held_; }
  [[nodiscard]] const float* streamed() const { return streamed_.data(); }

 private:
  struct Holding;
  /// Held rows that the card has yet to make.
  struct Unmade {
    std::shared_ptr<const DeviceRecipe> recipe;
    std::shared_ptr<Arena::Region> region;
    order::Part part;
  };
  /// A source, or the start and size of a table of steps.
  using Key = std::pair<const void*, Index>;
  /// A source, whether it is shuffled, and with what seed and epoch.
  using Order = std::tuple<const RowSource*, bool, std::uint64_t, Index>;
  struct Segment {
    Sampler sampler;
    Index first;
    Index rows;
    Index offset;
    std::shared_ptr<const DeviceRecipe> recipe;
  };

  struct Shard {
    std::map<Key, std::weak_ptr<Holding>> holdings;
    std::vector<Unmade> unmade;
  };

  Sharded<Shard>::Locked shard_of(const Key& key);
  static Key key_of(const RowSource& source) { return {&source, 0}; }
  static Key key_of(const StepTable& steps) { return {steps.data, steps.size * steps.inputs}; }

  std::shared_ptr<Holding> find(const Key& key);
  std::optional<Index> held_at(const Key& key);
  /// Unless they are held already or have no room, `write` gets the offset of so many floats.
  std::shared_ptr<Holding> hold(const Key& key, Index floats,
                                const std::function<void(Index)>& write);
  /// Null if there is no room.
  std::shared_ptr<Arena::Region> reserve(Index floats);
  void upload(Index offset, const float* values, Index floats);

  Gpu& gpu_;
  WeightStore& recipes_;
  RowMaker maker_;
  std::mutex& device_;
  Arena arena_;
  const float* held_ = nullptr;
  Sharded<Shard> shards_;

  ThreadPool& writers_;  ///< Of streamed rows.
  Index most_streamed_;
  Index streamed_floats_ = 0;
  std::map<std::tuple<Order, Index, Index>, Segment> segments_;
  std::vector<float> records_;
  Scratch<float> streamed_;
};

}  // namespace shoal
