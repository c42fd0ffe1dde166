#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "base/thread_pool.h"
#include "gpu/nets/arena.h"
#include "gpu/nets/limits.h"
#include "gpu/nets/orders.h"
#include "gpu/scratch.h"
#include "ops/row_source.h"

namespace shoal {

/// A source's rows in the order of one epoch, or as they are.
struct Feed {
  const RowSource* source = nullptr;
  Index fields = 0;
  bool shuffled = false;
  std::uint64_t seed = 0;
  Index epoch = 0;
};

/// Rows as kernels read them: a record of floats for each. Those that are held go up once, if there
/// is room. All others are streamed: the host puts them in order for each launch.
class RowStore {
 public:
  /// `device` is what keeps two threads from using the GPU's buffers at once.
  RowStore(Gpu& gpu, const GpuLimits& limits, std::mutex& device, int threads);

  /// Device::hold().
  std::shared_ptr<const void> hold(const RowSource& source, Index fields, ThreadPool& pool);

  // The rest need the `device` lock.

  /// How many of the feed's rows a launch can take, if it is one of so many.
  [[nodiscard]] Index most_rows(const Feed& feed, Index feeds);
  /// Whether the next launch has all the streamed rows that it should.
  [[nodiscard]] bool is_full() const { return streamed_floats_ >= most_streamed_; }
  /// An order for positions first .. first+rows-1 in the next launch, with no weights yet.
  order::Part part(const Feed& feed, Index first, Index rows);
  /// Sends up what part() has promised since the last call.
  void send();

  [[nodiscard]] const float* held() { return arena_.data(); }
  [[nodiscard]] const float* streamed() const { return streamed_.data(); }

 private:
  struct Holding;
  /// A source, whether it is shuffled, and with what seed and epoch.
  using Order = std::tuple<const RowSource*, bool, std::uint64_t, Index>;
  struct Stretch {
    Feed feed;
    Index first;
    Index rows;
    Index offset;
  };

  std::optional<Index> held_at(const RowSource& source);
  bool upload(const Holding& holding, Index fields, ThreadPool& pool);

  Gpu& gpu_;
  std::mutex& device_;
  Arena arena_;
  std::mutex mutex_;  ///< For the next.
  std::map<const RowSource*, std::weak_ptr<Holding>> holdings_;

  ThreadPool writers_;  ///< The job's own threads sleep while a launch is made.
  Index most_streamed_;
  Index streamed_floats_ = 0;
  std::map<std::tuple<Order, Index, Index>, Stretch> stretches_;
  std::vector<float> records_;
  Scratch<float> streamed_;
};

}  // namespace shoal
