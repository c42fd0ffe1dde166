#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "data/table/stepped_rows.h"
#include "data/table/table_rows.h"

namespace shoal {

/// Runs many nets on a caller's row-major arrays. It keeps its buffers from call to call.
class ForwardPass {
 public:
  ForwardPass(Device& device, const Architecture& arch) : device_(device), arch_(arch) {}

  /// Fills `outputs` as nets x rows x outputs. `inputs` is rows x inputs, or that for each net.
  /// For an architecture that reads steps, the rows are one series.
  void run(std::span<const float> weights, std::span<const float> inputs, std::span<float> outputs);

 private:
  /// Makes room for so many rows, with no targets to speak of.
  void reserve(Index count);
  const RowSource& load(std::span<const float> inputs);
  const RowSource& load_series(std::span<const float> inputs, Index length);

  Device& device_;
  const Architecture& arch_;
  std::shared_ptr<TableRows> rows_;
  std::optional<SteppedRows> series_;
  std::vector<float> by_unit_;
};

}  // namespace shoal
