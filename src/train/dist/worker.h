#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backend/device.h"
#include "base/fiber_pool.h"

namespace shoal {

/// A worker is one device of one process at work for a job. This is how to open it.
struct WorkerSpec {
  struct Opened {
    std::unique_ptr<Device> device;
    double memory = 0;     ///< Its own, in bytes; 0 if it uses the host's.
    bool is_fast = false;  ///< Whether it works at Precision::fast.
    std::string warning{};
  };

  int threads = 1;
  /// Whether it may need seconds to build kernels. It then warms up before it gets real work.
  bool is_gpu = false;
  /// It may widen the pool.
  std::function<Opened(FiberPool& pool)> open;
};

/// The workers that one process offers.
struct DeviceList {
  std::vector<WorkerSpec> workers;  ///< Any CPU is the first.
  /// If set, it finds more, which may take long. It leaves why a card cannot be used in `problem`.
  std::function<std::vector<WorkerSpec>(std::string& problem)> find_cards{};
  /// Asked at each heartbeat of a job that may seek them, until it says so.
  std::function<bool()> wants_cards = [] { return true; };
};

struct WorkerInfo {
  std::string name{};
  Index slots = 1;  ///< The nets in flight that keep it busy.
  bool is_gpu = false;
  double memory = 0;
  bool is_fast = false;
  std::string warning{};

  void serialize(Archive& archive) { archive(name, slots, is_gpu, memory, is_fast, warning); }
};

/// What a worker did in a job.
struct WorkerStats {
  std::string name{};
  Index rank = 0;
  Index nets = 0;   ///< That ended there.
  double work = 0;  ///< In multiply-adds.
  double busy_seconds = 0;
  double idle_seconds = 0;
};

}  // namespace shoal
