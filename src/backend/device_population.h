#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/weights.h"
#include "optim/population.h"

namespace shoal {

/// A Population of nets, with its candidates wherever its device keeps them.
class DevicePopulation {
 public:
  virtual ~DevicePopulation() = default;

  /// Returns how many candidates there are to score.
  virtual Index ask() = 0;
  virtual std::vector<double> score(Index first, Index count, const RowSource& rows) = 0;
  virtual Snapshot candidate(Index number) = 0;
  virtual bool tell(std::span<const double> losses) = 0;
  virtual void adopt(std::span<const float> weights, double loss) = 0;
  /// Any device reads what another wrote. Nothing may follow it in the archive.
  virtual void serialize(Archive& archive) = 0;
};

/// One that moves in the host's memory, and that `device` only scores.
std::unique_ptr<DevicePopulation> host_population(Device& device, const Architecture& arch,
                                                  const SearchSetup& setup);

}  // namespace shoal
