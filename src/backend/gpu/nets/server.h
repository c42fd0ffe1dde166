#pragma once

#include <exception>
#include <variant>

#include "backend/gpu/nets/stints.h"
#include "base/fiber_pool.h"

namespace shoal {

/// Gathers what the nets in flight ask of a GPU, and does it in as few launches as it can.
class Server {
 public:
  /// All that it keeps for one architecture.
  struct Desk;
  using Request = std::variant<Scoring*, const Differentiation*, Stepping*, const Bending*,
                               const WeightStore::Reading*>;

  Server(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool);
  ~Server();

  [[nodiscard]] Stores& stores() { return stores_; }
  [[nodiscard]] FiberPool& pool() { return pool_; }
  Desk& desk_for(const Architecture& arch);

  /// Returns when it is done, after all that was queued in the WeightStore before. Once anything
  /// has failed, so does every request, since weights may have been lost.
  void wait_for(Desk& desk, Request request);

  /// Each net's mean loss.
  std::vector<double> evaluate(Desk& desk, Scoring scoring);
  void read(Desk& desk, const Place& from, std::span<float> to);

 private:
  struct Ticket {
    Desk& desk;
    Request request;
    bool is_done = false;
  };

  void serve();
  void serve(Desk& desk, std::span<Ticket* const> tickets);

  FiberPool& pool_;
  Stores stores_;
  std::function<void()> service_;

  std::mutex mutex_;  ///< For the rest.
  std::vector<std::unique_ptr<Desk>> desks_;
  std::vector<Ticket*> queue_;
  std::exception_ptr failure_;
};

}  // namespace shoal
