#include "backend/cpu/episodes.h"

#include <algorithm>

#include "optim/vectors.h"

namespace shoal {
namespace {

/// A tile of so many stays in the nearest cache.
constexpr Index kMostTileEpisodes = 64;

}  // namespace

Episodes::Episodes(const Architecture& arch, Index nets, Index count, ThreadPool& pool)
    : arch_(arch),
      pool_(pool),
      nets_(nets),
      count_(count),
      stride_(round_up(ceil_div(count, ceil_div(count, kMostTileEpisodes)), kVectorPad)),
      tiles_(ceil_div(count, stride_)),
      carried_(arch.carried()) {
  const double bytes =
      static_cast<double>(nets * tiles_ * stride_) * static_cast<double>(carried_) * sizeof(float);
  if (constexpr double kSurelyFits = 1e8; bytes > kSurelyFits && bytes > usable_memory())
    fail("the states of {} episodes need {:.3g} GB of memory, which cannot be had; run fewer",
         nets * count, bytes / 1e9);
  Index widest = arch.step_inputs();
  Index sums = 0;
  Index spare = 2;
  for (const LayerConfig& layer : arch.layers) {
    kernels_.push_back(CellKernels::of(layer.cell.kind));
    widest = std::max(widest, layer.outputs);
    sums = std::max(sums, layer.cell.sums());
    spare = std::max({spare, 2 * sums, layer.inputs});
  }
  states_.resize(nets * tiles_ * carried_ * stride_);
  zeros_.resize(sums * stride_);
  workspaces_.resize(pool.size(),
                     {Floats(widest * stride_), Floats(widest * stride_), Floats(spare * stride_)});
}

void Episodes::step(std::span<const float> weights, std::span<const float> inputs,
                    std::span<float> outputs) {
  // A multiply-add costs far less than the touch of a float that for_items() counts in.
  const Index work = arch_.forward_work() * stride_ / 4;
  for_items(pool_, nets_ * tiles_, work, [&](Index tile) {
    const Index net = tile / tiles_;
    const Index first = net * count_ + tile % tiles_ * stride_;
    step_tile(tile, &weights[net * arch_.weights()], &inputs[first * arch_.step_inputs()],
              &outputs[first * arch_.outputs()]);
  });
}

void Episodes::step_tile(Index tile, const float* weights, const float* inputs, float* outputs) {
  Workspace& own = workspaces_[pool_.worker()];
  const Index rows = std::min(stride_, count_ - tile % tiles_ * stride_);
  Tile in{own.in.data(), stride_};
  Tile out{own.out.data(), stride_};
  const Tile spare{own.spare.data(), stride_};
  Tile state{&states_[tile * carried_ * stride_], stride_};

  const Index width = arch_.step_inputs();
  for (Index unit = 0; unit < width; ++unit) {
    float* const to = in.from_unit(unit).data;
    for (Index row = 0; row < rows; ++row) to[row] = inputs[row * width + unit];
    std::fill(to + rows, to + stride_, 0.0F);
  }
  for (std::size_t i = 0; i < arch_.layers.size(); ++i) {
    const LayerConfig& layer = arch_.layers[i];
    if (layer.kind == LayerKind::dropout) continue;
    const LayerStep step{layer, weights + layer.offset, rows, in, out, spare, state};
    const Extent extent{1, layer.outputs, rows};
    const Matrix matrix{step.weights, layer.fan_in(), 1, 0, weights + layer.bias_offset()};
    if (layer.kind == LayerKind::recurrent) {
      step_cells(step, kernels_[i]);
    } else if (layer.kind == LayerKind::layer_norm) {
      ops_.normalize(extent, matrix, in, spare, out);
    } else {
      ops_.product(extent, layer.fan_in(), matrix, layer.along.taps > 1 ? step_taps(step) : in,
                   out);
    }
    if (layer.activation.kind != Activation::linear)
      ops_.activate(extent, layer.activation, out, out);
    state = state.from_unit(layer.carried());
    std::swap(in, out);
  }
  const Index units = arch_.outputs();
  for (Index row = 0; row < rows; ++row) {
    for (Index unit = 0; unit < units; ++unit)
      outputs[row * units + unit] = in.from_unit(unit).data[row];
  }
}

void Episodes::step_cells(const LayerStep& step, const CellKernels& kernels) const {
  const CellConfig& cell = step.layer.cell;
  const Extent sums{1, cell.sums(), step.rows};
  const float* const biases = step.weights + cell.bias_offset();
  const Tile loop = step.spare.from_unit(cell.sums());
  ops_.product(sums, cell.inputs, {step.weights, cell.inputs, 1, 0, biases}, step.in, step.spare);
  if (cell.has_feedback()) {
    ops_.product(sums, cell.units,
                 {step.weights + cell.feedback_offset(), cell.units, 1, 0, biases + cell.sums()},
                 step.state, loop);
  }
  // The formula treats every unit alike, so a whole tile can pass for one wide step.
  const Index floats = cell.units * stride_;
  kernels.forward({.seqs = 1,
                   .units = floats,
                   .width = floats,
                   .in = step.spare.data,
                   .loop = loop.data,
                   .biases = zeros_.data(),
                   .late_bias = zeros_.data(),
                   .state = step.state.data,
                   .outputs = &step.out.data});
}

Tile Episodes::step_taps(const LayerStep& step) const {
  const Slide& along = step.layer.along;
  const Index channels = step.layer.scan.in.channels;
  for (Index tap = 0; tap < along.taps; ++tap) {
    const Tile seen =
        tap + 1 < along.taps ? step.state.from_unit(tap * along.dilation * channels) : step.in;
    for (Index channel = 0; channel < channels; ++channel) {
      std::copy_n(seen.from_unit(channel).data, stride_,
                  step.spare.from_unit(channel * along.taps + tap).data);
    }
  }
  float* const latest = std::copy(step.state.from_unit(channels).data,
                                  step.state.from_unit(step.layer.carried()).data, step.state.data);
  std::copy_n(step.in.data, channels * stride_, latest);
  return step.spare;
}

Index Episodes::place_of(Index episode) const {
  const Index own = episode % count_;
  return (episode / count_ * tiles_ + own / stride_) * carried_ * stride_ + own % stride_;
}

void Episodes::reset(Index episode) {
  const Index first = place_of(episode);
  for (Index unit = 0; unit < carried_; ++unit) states_[first + unit * stride_] = 0;
}

std::vector<float> Episodes::states() const {
  std::vector<float> all(nets_ * count_ * carried_);
  for (Index i = 0; i < std::ssize(all); ++i)
    all[i] = states_[place_of(i / carried_) + i % carried_ * stride_];
  return all;
}

void Episodes::set_states(std::span<const float> states) {
  for (Index i = 0; i < std::ssize(states); ++i)
    states_[place_of(i / carried_) + i % carried_ * stride_] = states[i];
}

}  // namespace shoal
