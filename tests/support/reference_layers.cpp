#include "support/reference_layers.h"

#include <cmath>

#include "support/reference_cells.h"

namespace shoal::test {
namespace {

/// Calls visit(input, tap) for each tap of an output's window that lies on `channel`'s inputs.
template <class Visit>
void for_each_tap(const Scan& scan, Index output, Index channel, const Visit& visit) {
  const Volume& in = scan.in;
  const Index row = output / scan.out.width % scan.out.height;
  const Index column = output % scan.out.width;
  for (Index i = 0; i < scan.down.taps; ++i) {
    for (Index j = 0; j < scan.across.taps; ++j) {
      const Index y = row * scan.down.stride + i * scan.down.dilation - scan.down.before;
      const Index x = column * scan.across.stride + j * scan.across.dilation - scan.across.before;
      if (y < 0 || y >= in.height || x < 0 || x >= in.width) continue;
      visit(in.channels_last ? (y * in.width + x) * in.channels + channel
                             : (channel * in.height + y) * in.width + x,
            i * scan.across.taps + j);
    }
  }
}

/// Calls visit(input, weight) for each product in an output of a dense or convolution layer, and
/// returns the place of its bias.
template <class Visit>
Index for_each_product(const LayerConfig& layer, Index output, const Visit& visit) {
  if (layer.kind == LayerKind::dense) {
    for (Index i = 0; i < layer.inputs; ++i) visit(i, layer.offset + output * layer.inputs + i);
    return layer.bias_offset() + output;
  }
  const Scan& scan = layer.scan;
  const Index filter = output / scan.out.places();
  for (Index channel = 0; channel < scan.in.channels; ++channel) {
    const Index first = layer.offset + (filter * scan.in.channels + channel) * scan.taps();
    for_each_tap(scan, output, channel, [&](Index input, Index tap) { visit(input, first + tap); });
  }
  return layer.bias_offset() + filter;
}

/// Calls visit(input, factor) for each input that a pooled output is a sum of.
template <class Visit>
void for_each_share(const LayerConfig& layer, const Vector& in, Index output, const Visit& visit) {
  const Scan& scan = layer.scan;
  Index largest = -1;
  for_each_tap(scan, output, output / scan.out.places(), [&](Index input, Index /*tap*/) {
    if (layer.kind == LayerKind::average_pool) visit(input, 1 / static_cast<double>(scan.taps()));
    if (largest < 0 || in[input] > in[largest]) largest = input;
  });
  if (layer.kind == LayerKind::max_pool) visit(largest, 1.0);
}

/// Standardises `values`, and returns their deviation.
double standardise(Vector& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value / count;
  double variance = 1e-5;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  for (double& value : values) value = (value - mean) / std::sqrt(variance);
  return std::sqrt(variance);
}

/// For a recurrent layer on a window: which of its inputs is the `i`th of the steps' own,
Index window_input(const Volume& in, Index i) {
  return i / in.channels * in.place_step() + i % in.channels * in.channel_step();
}

/// and which of the steps' outputs is its `o`th.
Index window_output(const LayerConfig& layer, Index o) {
  const bool is_last = layer.scan.out.axes == 0 && o < layer.cell.units;
  return is_last ? (layer.scan.in.width - 1) * layer.outputs + o : o;
}

Vector window_steps(const LayerConfig& layer, const Vector& in) {
  Vector steps(layer.inputs);
  for (Index i = 0; i < layer.inputs; ++i) steps[i] = in[window_input(layer.scan.in, i)];
  return steps;
}

Vector window_sums(const LayerConfig& layer, const Vector& weights, const Vector& in) {
  const Vector steps = reference_cells(layer, weights, window_steps(layer, in));
  Vector sums(layer.outputs);
  for (Index o = 0; o < layer.outputs; ++o) sums[o] = steps[window_output(layer, o)];
  return sums;
}

Vector window_carry_back(const LayerConfig& layer, const Vector& weights, const Vector& in,
                         const Vector& delta, Vector& gradient) {
  Vector deltas(layer.cell_steps() * layer.cell.units);
  for (Index o = 0; o < layer.outputs; ++o) deltas[window_output(layer, o)] = delta[o];
  const Vector steps =
      reference_cells_back(layer, weights, window_steps(layer, in), deltas, gradient);
  Vector below(layer.inputs);
  for (Index i = 0; i < layer.inputs; ++i) below[window_input(layer.scan.in, i)] = steps[i];
  return below;
}

}  // namespace

Vector reference_sums(const LayerConfig& layer, const Vector& weights, const Vector& in) {
  if (layer.kind == LayerKind::dropout) return in;
  if (layer.kind == LayerKind::recurrent) return window_sums(layer, weights, in);
  Vector standard = in;
  if (layer.kind == LayerKind::layer_norm) standardise(standard);
  Vector sums(layer.outputs);
  for (Index o = 0; o < layer.outputs; ++o) {
    double& sum = sums[o];
    if (layer.kind == LayerKind::layer_norm) {
      sum = standard[o] * weights[layer.offset + o] + weights[layer.bias_offset() + o];
    } else if (is_pooling(layer.kind)) {
      for_each_share(layer, in, o, [&](Index i, double factor) { sum += factor * in[i]; });
    } else {
      const Index bias =
          for_each_product(layer, o, [&](Index i, Index w) { sum += weights[w] * in[i]; });
      sum += weights[bias];
    }
  }
  return sums;
}

Vector reference_carry_back(const LayerConfig& layer, const Vector& weights, const Vector& in,
                            const Vector& delta, Vector& gradient) {
  if (layer.kind == LayerKind::dropout) return delta;
  if (layer.kind == LayerKind::recurrent)
    return window_carry_back(layer, weights, in, delta, gradient);
  Vector standard = in;
  const double deviation = layer.kind == LayerKind::layer_norm ? standardise(standard) : 1;
  Vector below(layer.inputs);
  for (Index o = 0; o < layer.outputs; ++o) {
    const double d = delta[o];
    if (layer.kind == LayerKind::layer_norm) {
      gradient[layer.offset + o] += d * standard[o];
      gradient[layer.bias_offset() + o] += d;
      for (Index i = 0; i < layer.inputs; ++i) {
        const double shared = (1 + standard[o] * standard[i]) / static_cast<double>(layer.inputs);
        below[i] += d * weights[layer.offset + o] * ((i == o ? 1 : 0) - shared) / deviation;
      }
    } else if (is_pooling(layer.kind)) {
      for_each_share(layer, in, o, [&](Index i, double factor) { below[i] += factor * d; });
    } else {
      const Index bias = for_each_product(layer, o, [&](Index i, Index w) {
        gradient[w] += d * in[i];
        below[i] += d * weights[w];
      });
      gradient[bias] += d;
    }
  }
  return below;
}

}  // namespace shoal::test
