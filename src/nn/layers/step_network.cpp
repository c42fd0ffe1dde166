#include "nn/layers/step_network.h"

#include <algorithm>

#include "nn/layers/cell_stage.h"
#include "nn/layers/slice_stage.h"
#include "nn/layers/stage.h"

namespace shoal {

StepNetwork::StepNetwork(const Ops& ops, const Architecture& arch, ThreadPool* pool)
    : ops_(ops), arch_(arch) {
  Index first = 0;  // Of the layers that no stage has yet.
  Index carried = 0;
  const auto add_slice = [&](Index last) {
    if (arch.layers[first].offset == 0) first_trained_ = std::ssize(stages_);
    stages_.push_back(std::make_unique<SliceStage>(ops, arch, first, last, pool));
  };
  for (Index i = 0; i < std::ssize(arch.layers); carried += arch.layers[i++].carried()) {
    const LayerConfig& layer = arch.layers[i];
    if (layer.directions == 0 && layer.along.taps == 1) continue;
    if (first < i) add_slice(i);
    if (layer.offset == 0) first_trained_ = std::ssize(stages_);
    stages_.push_back(layer.directions > 0 ? std::make_unique<CellStage>(ops, layer, carried, pool)
                                           : make_tap_stage(ops, layer, carried));
    first = layer.directions > 0 ? i + 1 : i;
  }
  if (arch.labels_steps()) {
    add_slice(std::ssize(arch.layers));
    ctc_.emplace(ops, arch.outputs(), pool);
    return;
  }
  const LayerConfig& below = arch.layers[first - 1];
  stages_.push_back(
      make_row_stage(ops, arch.layers[first].inputs, below.directions > 1 ? below.cell.units : 0));
  head_.emplace(ops, arch, first, std::ssize(arch.layers), pool);
}

void StepNetwork::load(std::span<const Route> routes, const StepTile& inputs,
                       const RowSource& source, std::span<const Index> rows) {
  const Index steps = std::ranges::max_element(routes, {}, &Route::steps)->steps;
  for (const auto& stage : stages_) stage->load(routes, steps);
  if (ctc_) ctc_->load(routes, steps);
  inputs_ = inputs;
  source_ = &source;
  rows_ = rows;
}

void StepNetwork::run(const StepContext& ctx, float scale, std::span<double> sums,
                      const Sink& sink) {
  outputs_ = inputs_;
  for (const auto& stage : stages_) outputs_ = stage->forward(ctx, outputs_);
  StepTile delta =
      ctc_ ? ctc_->run(ctx.pass, outputs_, scale, sums) : run_head(ctx, scale, sums, sink);
  if (ctx.pass.gradient == nullptr) return;
  for (Index i = std::ssize(stages_) - 1; i >= first_trained_; --i)
    delta = stages_[i]->backward(ctx, delta, i > first_trained_);
}

StepTile StepNetwork::run_head(const StepContext& ctx, float scale, std::span<double> sums,
                               const Sink& sink) {
  const bool trains = ctx.pass.gradient != nullptr;
  const Index units = head_->arch().layers.front().inputs;
  if (trains) delta_.resize(ops_, ctx.pass.nets, ctx.pass.rows, units);
  const auto run_tile = [&](Network& network, const Pass& pass, Index first, auto own_sums) {
    const Extent extent{pass.nets, units, pass.rows};
    ops_.from_steps(extent, {units}, outputs_.from_step(first), network.batch());
    source_->fill(ops_, rows_.empty() ? rows_ : rows_.subspan(first, pass.rows),
                  network.batch().from_unit(units));
    const Tile& outputs = network.run(pass, scale, own_sums);
    if (sink) sink(outputs, first, pass.rows);
    if (trains)
      ops_.to_steps(extent, {units}, network.input_delta(pass), delta_.tile().from_step(first));
  };
  // By reference, so that a stream's row allocates nothing.
  head_->for_each_tile(ctx.pass, ctx.pass.rows, sums, std::cref(run_tile));
  return delta_.tile();
}

}  // namespace shoal
