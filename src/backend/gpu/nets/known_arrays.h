#pragma once

#include <array>
#include <list>
#include <map>
#include <mutex>

#include "backend/gpu/nets/arena.h"

namespace shoal {

/// Arrays on the device that never change, by a hash of their values. It keeps those that were last
/// used, so that a series or a trained net need not go up again for each stage of a job. Any thread
/// may call it.
class KnownArrays {
 public:
  using Hash = std::array<std::uint64_t, 2>;
  using Region = std::shared_ptr<Arena::Region>;

  explicit KnownArrays(Index most_floats) : most_(most_floats) {}

  /// Null if it is not known.
  Region find(const Hash& hash);
  void add(const Hash& hash, Region region);
  /// Returns whether there were any.
  bool forget_all();

 private:
  using Entries = std::list<std::pair<Hash, Region>>;

  Index most_;
  std::mutex mutex_;  ///< For the rest.
  Entries entries_;   ///< The latest first.
  std::map<Hash, Entries::iterator> by_hash_;
  Index floats_ = 0;
};

}  // namespace shoal
