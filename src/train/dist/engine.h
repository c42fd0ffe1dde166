#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/cpu/cpu_device.h"
#include "backend/forwarding_device.h"
#include "backend/gpu/nets/gpu_device.h"
#include "base/fiber_pool.h"
#include "train/checkpoint.h"
#include "train/dist/device_list.h"
#include "train/dist/load.h"
#include "train/task.h"

namespace shoal {

class Coordinator;
class Dispatcher;

/// A job's threads and devices. Within train(), any body of the pool's loops may run tasks;
/// otherwise only the thread that made it may call it.
class Engine {
 public:
  /// What train() may ask of its training.
  struct Demand {
    std::function<Load()> load;
    std::function<double()> bytes;  ///< The host's need, at the pool's present width.
    Index task_nets = 1;            ///< The most nets that a task has in flight.
  };
  /// Only a job that trains takes the other ranks of a Cluster.
  enum class Purpose { one_call, many_calls, training };

  /// Its own device is the first that is named, and is opened at once; for `auto`, the CPU.
  explicit Engine(DeviceOptions options, Purpose purpose = Purpose::one_call);

  /// Null on the CPU.
  [[nodiscard]] const GpuInfo* gpu() const { return gpu_ ? &gpu_->info() : nullptr; }

  /// Of the devices that it has had so far: tensor cores that failed their check, and a precision
  /// that none of them has. train() adds these to its job's notices.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// On a GPU, lets no more nets be in flight than there is memory for, given the host's need at
  /// the pool's present width. Not within a loop.
  void fit_width(const std::function<double()>& bytes_needed);

  /// Calls `training`, whose tasks and nets then go to every device and rank that should help.
  /// With several devices, its own becomes the CPU.
  void train(const Demand& demand, JobControl& control, const std::function<void()>& training);

  /// Runs a task in this process. Each of its nets is placed, and checkpointed, by itself.
  void run_here(const TaskBody& body, const TaskSize& size, JobControl& control, bool resumes);
  /// Whether the checkpoint has any such net of that task.
  [[nodiscard]] bool has_nets_of(const TaskBody& body);

  /// Runs a task whole, on whichever worker should take it. The checkpoint keeps its state under
  /// `key`, and any result under `result_key`.
  std::string run(std::string_view key, std::string_view result_key, const WorkerTask& task,
                  JobControl& control);
  [[nodiscard]] bool resumes() const { return checkpoint && checkpoint->is_resumed(); }
  /// What the checkpoint has under one of those keys.
  [[nodiscard]] std::optional<std::string_view> saved(std::string_view key) const;

  /// The workers that could take tasks now; 1 if they are this process's threads alone.
  [[nodiscard]] Index workers() const;
  /// How many tasks keep all of them busy.
  [[nodiscard]] Index slots() const;
  /// Within train(): the threads of the other ranks.
  [[nodiscard]] Index other_cores() const;

 private:
  void use_gpu(std::string_view id);
  void use_cpu();
  /// Lets no more nets be in flight than `width`, nor than fit in `most_bytes` and a share of the
  /// memory that is left. Returns what each of them takes.
  double widen(int width, double most_bytes, const std::function<double()>& bytes_needed);
  /// The part of train() for several devices or ranks.
  void train_on_workers(Coordinator& coordinator, const Demand& demand,
                        const std::function<void()>& training);
  Fit place(const FitTask& task, JobControl& control);

  DeviceOptions options_;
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
  Notices warnings_;
  bool had_fast_device_ = false;
  Coordinator* coordinator_ = nullptr;  ///< These two are set within train().
  Dispatcher* dispatcher_ = nullptr;

 public:
  ForwardingDevice device{cpu_};
};

}  // namespace shoal
