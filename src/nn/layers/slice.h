#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/part_sums.h"
#include "nn/layers/network.h"

namespace shoal {

/// Some neighbouring layers of a net that reads steps, which treat each step alone. They run as a
/// Network of their own, on tiles whose rows are steps.
class Slice {
 public:
  /// Takes a Network, the pass for one of its tiles, the tile's first step, and loss sums.
  using Body = std::function<void(Network&, const Pass&, Index, std::span<double>)>;

  /// Layers first .. last-1, and with the architecture's last layer its heads and its skip. Given a
  /// pool, the tiles stay in cache and threads share them; with none there is one tile.
  Slice(const Ops& ops, const Architecture& arch, Index first, Index last, ThreadPool* pool);

  [[nodiscard]] const Architecture& arch() const { return arch_; }

  /// Calls `body` for all tiles of so many steps. `pass` is the whole net's. If it has a gradient,
  /// the slice's own part of that is set, and `sums` are added to.
  void for_each_tile(Pass pass, Index steps, std::span<double> sums, const Body& body);

 private:
  struct Buffers {
    std::unique_ptr<Network> network;
    Index nets = 0;
    Index rows = 0;
  };

  void run_part(Pass pass, Index begin, Index end, std::span<double> sums, const Body& body);

  const Ops& ops_;
  Architecture arch_;
  StackOptions options_;
  Index offset_;
  ThreadPool* pool_;
  std::vector<Buffers> buffers_;  ///< One for each thread.
  PartSums gradients_;
};

}  // namespace shoal
