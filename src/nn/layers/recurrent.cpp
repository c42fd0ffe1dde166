#include "nn/layers/recurrent.h"

namespace shoal {

Recurrent::Recurrent(const LayerConfig& config, TileStore& tiles, Tile input_delta)
    : config_(config),
      cells_(tiles.ops(), config),
      out_(tiles.make(config.outputs)),
      result_{input_delta} {}

SpanBatch Recurrent::batch_for(const Pass& pass) const {
  return {.nets = pass.nets,
          .steps = pass.rows * config_.scan.in.width,
          .spans = spans_,
          .weights = pass.weights,
          .net_stride = pass.net_stride,
          .gradient = pass.gradient,
          .add_gradient = pass.add_gradient};
}

template <class Visit>
void Recurrent::for_each_output(const Pass& pass, const StepTile& steps, const Visit& visit) const {
  if (config_.scan.out.axes > 0)
    return visit(Extent{pass.nets, config_.outputs, pass.rows}, config_.scan.out, 0, steps);
  // Each direction's last outputs, which for the second are those of the first step.
  const Index width = config_.scan.in.width;
  const Index units = config_.cell.units;
  for (Index way = 0; way < config_.directions; ++way) {
    visit(Extent{pass.nets, units, pass.rows}, Volume{units}, way * units,
          StepTile{steps.at(way == 0 ? width - 1 : 0) + way * units, width * steps.stride,
                   steps.net_stride});
  }
}

const Tile& Recurrent::forward(const Ops& ops, const Pass& pass, const Tile& in) {
  const Index width = config_.scan.in.width;
  spans_.clear();
  for (Index net = 0; net < pass.nets; ++net) {
    // The rows of a batch are parallel as they are.
    for (Index row = 0; row < pass.rows; ++row)
      spans_.push_back({.net = net, .first = row * width, .count = width, .serial = true});
  }
  const SpanBatch batch = batch_for(pass);
  ops.to_steps({pass.nets, config_.inputs, pass.rows}, config_.scan.in, in,
               inputs_.resize(ops, pass.nets, batch.steps, config_.cell.inputs));
  cells_.forward(batch, inputs_.tile(),
                 outputs_.resize(ops, pass.nets, batch.steps, config_.scan.out.channels));
  for_each_output(pass, outputs_.tile(), [&](auto extent, auto layout, Index unit, auto steps) {
    ops.from_steps(extent, layout, steps, out_.from_unit(unit));
  });
  return out_;
}

const Delta& Recurrent::backward(const Ops& ops, const Pass& pass, const Delta& delta) {
  const Tile tile = written_out(ops, {pass.nets, config_.outputs, pass.rows}, delta, out_);
  const SpanBatch batch = batch_for(pass);
  deltas_.resize(ops, pass.nets, batch.steps, config_.scan.out.channels);
  if (config_.scan.out.axes == 0) deltas_.clear(ops);
  for_each_output(pass, deltas_.tile(), [&](auto extent, auto layout, Index unit, auto steps) {
    ops.to_steps(extent, layout, tile.from_unit(unit), steps);
  });
  const bool passes_back = result_.tile.data != nullptr;
  if (passes_back) {
    input_deltas_.resize(ops, pass.nets, batch.steps, config_.cell.inputs);
    input_deltas_.clear(ops);
  }
  cells_.backward(batch, inputs_.tile(), outputs_.tile(), deltas_.tile(), input_deltas_.tile());
  if (passes_back)
    ops.from_steps({pass.nets, config_.inputs, pass.rows}, config_.scan.in, input_deltas_.tile(),
                   result_.tile);
  return result_;
}

}  // namespace shoal
