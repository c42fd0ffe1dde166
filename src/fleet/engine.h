#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/fiber_pool.h"
#include "cpu/cpu_device.h"
#include "gpu/nets/gpu_device.h"
#include "ops/forwarding_device.h"
#include "options/settings.h"
#include "train/checkpoint.h"

namespace shoal {

/// What `--device auto` needs to know of some training.
struct Load {
  double work = 0;       ///< Multiply-adds in all, if no net stops early.
  double step_work = 0;  ///< Those of one step of every net, which a GPU would take at once.
};

/// A job's threads and device. Only the thread that made it may call it.
class Engine {
 public:
  /// A GPU that is named is opened at once. `auto` begins on the CPU.
  explicit Engine(const Settings& settings, ThreadPool::Life life = ThreadPool::Life::one_call);

  /// Null on the CPU.
  [[nodiscard]] const GpuInfo* gpu() const { return gpu_ ? &gpu_->info() : nullptr; }

  /// On a GPU, lets no more nets be in flight than there is memory for, given the host's need at
  /// the pool's present width. Not within a loop.
  void fit_width(const std::function<double()>& bytes_needed);

  /// Calls `training`. Under `auto` that is on a card if it should help, and if the card fails it
  /// is called again on the CPU, with a warning.
  void train(const std::function<Load()>& load, std::vector<std::string>& warnings,
             const std::function<void()>& training);

  /// Trains one net, or takes it from the checkpoint. No other net of the job may have that `key`.
  /// If `own` is given, no other device can run it. Any body of the pool's loops may call this.
  Fit fit(std::string_view key, const FitTask& task, JobControl& control, Device* own = nullptr);

  FiberPool pool;
  std::optional<Checkpoint> checkpoint;

 private:
  void use_gpu(std::string_view id);
  void use_cpu();

  CpuDevice cpu_{pool};
  std::optional<GpuDevice> gpu_;
  bool is_auto_;

 public:
  ForwardingDevice device{cpu_};
};

}  // namespace shoal
