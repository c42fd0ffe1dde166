#include "api/forward_pass.h"

#include <algorithm>

namespace shoal {

void ForwardPass::load(std::span<const float> inputs) {
  const Index width = plan_.inputs();
  const Index count = std::ssize(inputs) / width;
  if (!rows_ || rows_->size() < count) {
    const TableRows::Shape shape{.dense = width, .targets = plan_.targets()};
    rows_.emplace(shape, count);
    std::fill_n(rows_->record(0), count * shape.fields(), 0.0F);
  }
  for (Index row = 0; row < count; ++row)
    std::copy_n(&inputs[row * width], width, rows_->record(row));
}

void ForwardPass::run(std::span<const float> weights, std::span<const float> inputs,
                      std::span<float> outputs) {
  if (outputs.empty()) return;
  load(inputs);
  const Index nets = std::ssize(weights) / plan_.weights();
  const Index units = plan_.outputs();
  const Index rows = std::ssize(outputs) / (nets * units);
  RowRange range(*rows_, 0, rows);
  if (std::ssize(inputs) > rows * plan_.inputs()) range.net_stride = rows;

  // The device gives units x rows.
  const bool turns = units > 1 && rows > 1;
  if (turns) by_unit_.resize(outputs.size());
  device_.evaluate(plan_, weights, range, turns ? by_unit_ : outputs);
  for (Index net = 0; turns && net < nets; ++net) {
    const Index first = net * rows * units;
    for (Index row = 0; row < rows; ++row) {
      for (Index unit = 0; unit < units; ++unit)
        outputs[first + row * units + unit] = by_unit_[first + unit * rows + row];
    }
  }
}

}  // namespace shoal
