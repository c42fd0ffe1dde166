#pragma once

#include <atomic>
#include <exception>
#include <future>
#include <map>
#include <shared_mutex>
#include <variant>

#include "backend/gpu/nets/epoch_launcher.h"
#include "backend/gpu/nets/step_launcher.h"
#include "base/fiber_pool.h"

namespace shoal {

/// Gathers what the nets in flight ask of a GPU, and does it in as few launches as it can.
class LaunchBatcher {
 public:
  /// All that it keeps for one architecture.
  struct NetKernels;
  using Request = std::variant<ScoreRequest*, const GradientRequest*, StepRequest*, TrainRequest*,
                               const CurvatureRequest*, const WeightStore::Reading*>;

  LaunchBatcher(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool);
  ~LaunchBatcher();

  [[nodiscard]] Stores& stores() { return stores_; }
  [[nodiscard]] FiberPool& pool() { return pool_; }
  /// check_tensor_cores(). It waits for that check, and so does the next.
  [[nodiscard]] const std::string& tensor_warning() const { return tensor_warning_.get(); }
  NetKernels& kernels_for(const Architecture& arch);
  [[nodiscard]] static bool is_fused(const NetKernels& kernels);

  /// Returns when it is done, after all that was queued in the WeightStore before. Once anything
  /// has failed, so does every request, since weights may have been lost.
  void wait_for(NetKernels& kernels, Request request);

  /// Each net's mean loss.
  std::vector<double> evaluate(NetKernels& kernels, ScoreRequest request);
  void read(NetKernels& kernels, const WeightRef& from, std::span<float> to);

 private:
  struct Ticket {
    NetKernels& kernels;
    Request request;
    int times_passed_over = 0;
    bool is_held_back = false;  ///< By the latest service.
    std::exception_ptr failure{};
    std::atomic<bool> is_done{false};
  };

  void serve();
  /// Builds the programs that those requests need, side by side.
  void build(std::span<Ticket* const> tickets);
  void serve(NetKernels& kernels, std::span<Ticket* const> tickets);
  /// Nets of different architectures share these launches, if they share their program. It may
  /// hold back those that are too few to fill the card.
  void train_fused(std::span<Ticket* const> tickets);

  FiberPool& pool_;
  Stores stores_;
  std::function<void()> service_;
  std::map<const Program*, EpochLauncher> epoch_launchers_;

  std::vector<Ticket*> held_back_;
  std::exception_ptr failure_;

  Sharded<std::vector<Ticket*>> queues_;
  std::shared_mutex mutex_;                                    ///< For the next.
  std::multimap<Index, std::unique_ptr<NetKernels>> kernels_;  ///< By their number of weights.

  // They work while the job reads its file, and end before the rest is destroyed.
  std::shared_future<std::string> tensor_warning_;
  std::future<void> common_program_;
};

}  // namespace shoal
