#pragma once

#include "crew/partners.h"
#include "ops/forwarding_device.h"

namespace shoal {

/// A device for one swarm with no barrier. It deals each particle to a partner that has room, while
/// the body that asked sleeps. So each device scores as many as its speed allows.
class Dealer final : public ForwardingDevice {
 public:
  Dealer(Device& home, FiberPool& pool, const FitTask& task, Partners& partners)
      : ForwardingDevice(home), pool_(pool), task_(task), partners_(partners) {}

  /// The particles that such a lane should have. One waits behind each that a core runs.
  static Index room_of(Index slots, bool is_gpu) { return is_gpu ? slots : 2 * slots; }

  std::vector<double> evaluate(const Plan& plan, std::span<const float> weights, RowRange rows,
                               std::span<float> outputs) override;

 private:
  std::optional<Partners::Partner> take_room();

  FiberPool& pool_;
  const FitTask& task_;
  Partners& partners_;
  std::mutex mutex_;              ///< For the next.
  std::map<Index, Index> dealt_;  ///< By lane.
};

}  // namespace shoal
