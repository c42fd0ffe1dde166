#pragma once

#include "cpu/cpu_device.h"
#include "options/settings.h"

namespace shoal {

/// A job's threads and device. Only the thread that made it may call it.
struct Engine {
  explicit Engine(const Settings& settings) : pool(settings.threads()), device(pool) {}

  ThreadPool pool;
  CpuDevice device;
};

}  // namespace shoal
