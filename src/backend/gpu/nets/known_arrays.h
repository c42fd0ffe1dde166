#pragma once

#include <array>
#include <atomic>
#include <list>
#include <map>

#include "backend/gpu/nets/arena.h"

namespace shoal {

/// Arrays on the device that never change, by a hash of their values. It keeps about those that
/// were last used, so that a series or a trained net need not go up again for each stage of a job.
/// Any thread may call it.
class KnownArrays {
 public:
  using Hash = std::array<std::uint64_t, 2>;
  using Region = std::shared_ptr<Arena::Region>;

  explicit KnownArrays(Index most_floats) : most_(most_floats) {}

  /// Null if it is not known.
  Region find(const Hash& hash);
  void add(const Hash& hash, Region region);
  void forget_all() { forget_down_to(0); }

 private:
  using Entries = std::list<std::pair<Hash, Region>>;
  struct Shard {
    Entries entries;  ///< The latest first.
    std::map<Hash, Entries::iterator> by_hash;
  };

  /// Forgets the oldest of each shard in turn, until so many floats are left.
  void forget_down_to(Index floats);

  Index most_;
  Sharded<Shard> shards_;  ///< By hash.
  std::atomic<Index> floats_{0};
  std::atomic<std::size_t> turn_{0};
};

}  // namespace shoal
