#include "model/table/row_runner.h"

#include <algorithm>

#include "backend/cpu/cpu_ops.h"

namespace shoal {

RowRunner::RowRunner(const Architecture& arch, std::span<const float> weights, Index inputs)
    : arch_(arch),
      weights_(weights),
      nets_(std::ssize(weights) / arch.weights()),
      inputs_(inputs),
      row_(inputs + kVectorPad),
      memory_((arch.reads_steps() ? nets_ * arch.carried() : arch.inputs() - inputs) + kVectorPad),
      outputs_(nets_ * arch.outputs()),
      route_{.spans = {{.count = 1, .resumes = true, .saves = true}},
             .origins = {0},
             .lasts = {0},
             .steps = 1},
      truths_({.targets = arch.targets()}, 1),
      sums_(arch.loss_sums()) {
  const CpuOps& ops = CpuOps::best();
  if (!arch.reads_steps()) {
    window_.resize(arch.inputs());
    for (Index net = 0; net < nets_ && DenseRow::suits(arch); ++net)
      dense_.emplace_back(ops, arch, weights.subspan(net * arch.weights()));
    if (dense_.empty()) network_.emplace(ops, arch, 1, kVectorPad);
    return;
  }
  std::fill_n(truths_.record(0), arch.targets() + 1, 0.0F);
  for (Index net = 0; net < nets_; ++net) {
    stepped_.emplace_back(std::make_unique<StepNetwork>(ops, arch, nullptr))
        ->load({&route_, 1}, {row_.data(), inputs}, truths_, route_.lasts);
  }
}

std::span<const float> RowRunner::step(std::span<const double> /*values*/, bool is_first) {
  arch_.reads_steps() ? run_step() : run_window(is_first);
  return outputs_;
}

void RowRunner::run_step() {
  for (Index net = 0; net < nets_; ++net) {
    const StepContext ctx{.pass = {.rows = 1, .weights = &weights_[net * arch_.weights()]},
                          .carry = {&memory_[net * arch_.carried()]},
                          .same_weights = is_packed_};
    stepped_[net]->run(ctx, 0, sums_,
                       [this, net](const Tile& outputs, Index, Index) { take(net, outputs); });
  }
  is_packed_ = true;
}

void RowRunner::run_window(bool is_first) {
  const std::span<float> earlier = memory();
  const Index count = std::ssize(earlier);
  // As in a table, the first row stands in for those before it.
  for (Index i = 0; is_first && i < count; ++i) earlier[i] = row_[i % inputs_];
  std::ranges::copy(inputs(), std::ranges::copy(earlier, window_.begin()).out);
  std::copy_n(window_.begin() + inputs_, count, earlier.begin());

  auto next = outputs_.begin();
  for (DenseRow& net : dense_) next = std::ranges::copy(net.run(window_.data()), next).out;
  if (!network_) return;
  for (Index i = 0; i < count + inputs_; ++i) *network_->batch().from_unit(i).data = window_[i];
  for (Index net = 0; net < nets_; ++net)
    take(net, network_->forward({.rows = 1, .weights = &weights_[net * arch_.weights()]}));
}

void RowRunner::take(Index net, const Tile& outputs) {
  for (Index unit = 0; unit < arch_.outputs(); ++unit)
    outputs_[net * arch_.outputs() + unit] = *outputs.from_unit(unit).data;
}

}  // namespace shoal
