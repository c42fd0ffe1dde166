#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/options/settings.h"
#include "backend/cpu/cpu_device.h"
#include "backend/forwarding_device.h"
#include "backend/gpu/nets/gpu_device.h"
#include "base/fiber_pool.h"
#include "train/checkpoint.h"
#include "train/dist/load.h"
#include "train/dist/transport.h"
#include "train/dist/worker.h"

namespace shoal {

class Coordinator;
class Dispatcher;

/// A job's threads and devices. Only the thread that made it may call it, but for fit().
class Engine {
 public:
  /// What train() may ask of its training.
  struct Demand {
    std::function<Load()> load;
    std::function<double()> bytes;  ///< The host's need, at the pool's present width.
  };
  /// Only a job that trains takes the other ranks of a Cluster.
  enum class Purpose { one_call, many_calls, training };

  /// Its own device is the first that is named, and is opened at once; for `auto`, the CPU.
  explicit Engine(const Settings& settings, Purpose purpose = Purpose::one_call);

  /// Null on the CPU.
  [[nodiscard]] const GpuInfo* gpu() const { return gpu_ ? &gpu_->info() : nullptr; }

  /// On a GPU, lets no more nets be in flight than there is memory for, given the host's need at
  /// the pool's present width. Not within a loop.
  void fit_width(const std::function<double()>& bytes_needed);

  /// Calls `training`, whose calls of fit() then go to every device and rank that should help.
  /// With several devices, its own becomes the CPU.
  void train(const Demand& demand, JobControl& control, const std::function<void()>& training);

  /// Trains one net, or takes it from the checkpoint. No other net of the job may have that `key`.
  /// If `own` is given, no other device can run it. Any body of the pool's loops may call this.
  Fit fit(std::string_view key, const FitTask& task, JobControl& control, Device* own = nullptr);
  /// Whether the checkpoint has anything of that net.
  [[nodiscard]] bool resumes(std::string_view key) const;
  /// Within train(): the threads of the other ranks.
  [[nodiscard]] Index other_cores() const;

 private:
  void use_gpu(std::string_view id);
  void use_cpu();
  /// Lets no more nets be in flight than `width`, nor than fit in `most_bytes` and a share of the
  /// memory that is left. Returns what each of them takes.
  double widen(int width, double most_bytes, const std::function<double()>& bytes_needed);
  Fit place(const FitTask& task, JobControl& control);

  Settings settings_;
  std::vector<std::string> names_;
  std::optional<TransportClaim> claim_;
  Transport* transport_;
  Transport::RankInfo place_;

 public:
  FiberPool pool;
  std::optional<Checkpoint> checkpoint;
  /// After train(), if it had more than one device.
  std::vector<WorkerStats> accounts;
  /// In place of what the options name. Benchmarks and tests give it devices of known speed.
  std::optional<DeviceList> device_list;

 private:
  CpuDevice cpu_{pool};
  std::optional<GpuDevice> gpu_;
  Coordinator* coordinator_ = nullptr;  ///< These two are set within train().
  Dispatcher* dispatcher_ = nullptr;

 public:
  ForwardingDevice device{cpu_};
};

}  // namespace shoal
