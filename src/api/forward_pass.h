#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/table_rows.h"
#include "ops/device.h"

namespace shoal {

/// Runs many nets on a caller's row-major arrays. It keeps its buffers from call to call.
class ForwardPass {
 public:
  ForwardPass(Device& device, const Plan& plan) : device_(device), plan_(plan) {}

  /// Fills `outputs` as nets x rows x outputs. `inputs` is rows x inputs, or that for each net.
  void run(std::span<const float> weights, std::span<const float> inputs, std::span<float> outputs);

 private:
  void load(std::span<const float> inputs);

  Device& device_;
  const Plan& plan_;
  std::optional<TableRows> rows_;
  std::vector<float> by_unit_;
};

}  // namespace shoal
