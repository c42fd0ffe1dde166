#pragma once

#include <algorithm>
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
  void run(std::span<const float> weights, std::span<const float> inputs,
           std::span<float> outputs) {
    if (outputs.empty()) return;
    const Index nets = std::ssize(weights) / arch_.weights();
    const Index units = arch_.outputs();
    const Index rows = std::ssize(outputs) / (nets * units);
    RowRange range(arch_.reads_steps() ? load_series(inputs, rows) : load(inputs), 0, rows);
    if (std::ssize(inputs) > rows * arch_.step_inputs()) range.net_stride = rows;

    // The device gives units x rows.
    const bool turns = units > 1 && rows > 1;
    if (turns) by_unit_.resize(outputs.size());
    device_.evaluate(arch_, weights, range, turns ? by_unit_ : outputs);
    for (Index net = 0; turns && net < nets; ++net) {
      const Index first = net * rows * units;
      for (Index row = 0; row < rows; ++row) {
        for (Index unit = 0; unit < units; ++unit)
          outputs[first + row * units + unit] = by_unit_[first + unit * rows + row];
      }
    }
  }

 private:
  /// Makes room for so many rows, with no targets to speak of.
  void reserve(Index count) {
    if (rows_ && rows_->size() >= count) return;
    const TableRows::Shape shape{.dense = arch_.inputs(), .targets = arch_.targets()};
    rows_ = std::make_shared<TableRows>(shape, count);
    std::fill_n(rows_->record(0), count * shape.fields(), 0.0F);
  }

  const RowSource& load(std::span<const float> inputs) {
    const Index width = arch_.inputs();
    const Index count = std::ssize(inputs) / width;
    reserve(count);
    for (Index row = 0; row < count; ++row)
      std::copy_n(&inputs[row * width], width, rows_->record(row));
    return *rows_;
  }

  const RowSource& load_series(std::span<const float> inputs, Index length) {
    const Index count = std::ssize(inputs) / arch_.step_inputs();
    reserve(count);
    const auto steps = std::make_shared<StepArray>(count, arch_.step_inputs());
    std::ranges::copy(inputs, steps->record(0));
    std::vector<History> histories(count);
    for (Index row = 0; row < count; ++row) histories[row] = {row - row % length, row};
    return series_.emplace(steps, std::move(histories), rows_);
  }

  Device& device_;
  const Architecture& arch_;
  std::shared_ptr<TableRows> rows_;
  std::optional<SteppedRows> series_;
  std::vector<float> by_unit_;
};

}  // namespace shoal
