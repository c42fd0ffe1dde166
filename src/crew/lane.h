#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/fiber_pool.h"
#include "ops/device.h"

namespace shoal {

/// A lane is one device of one process at work for a job. This is how to open it.
struct LaneSpec {
  struct Opened {
    std::unique_ptr<Device> device;
    double memory = 0;  ///< Its own, in bytes; 0 if it uses the host's.
  };

  int threads = 1;
  /// Whether it may need seconds to build kernels. It then rehearses before it gets real work.
  bool is_gpu = false;
  /// It may widen the pool.
  std::function<Opened(FiberPool& pool)> open;
};

/// The lanes that one process offers.
struct Roster {
  std::vector<LaneSpec> lanes;  ///< Any CPU is the first.
  /// If set, it finds more, which may take long. It leaves why a card cannot be used in `problem`.
  std::function<std::vector<LaneSpec>(std::string& problem)> find_cards{};
};

struct LaneInfo {
  std::string name{};
  Index slots = 1;  ///< The nets in flight that keep it busy.
  bool is_gpu = false;
  double memory = 0;

  void exchange(Archive& archive) { archive(name, slots, is_gpu, memory); }
};

/// What a lane did in a job.
struct LaneAccount {
  std::string name{};
  Index rank = 0;
  Index nets = 0;   ///< That ended there.
  double work = 0;  ///< In multiply-adds.
  double busy_seconds = 0;
  double idle_seconds = 0;
};

}  // namespace shoal
