#include "model/members/encog/encog_precision.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/append.h"
#include "base/random.h"

namespace shoal {
namespace {

/// It reorders `values`.
double quantile_of(std::vector<double>& values, double share) {
  const auto at = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

/// Rows with room for `width` inputs, and no targets to speak of.
TableRows blank_rows(const Architecture& arch, Index width, Index count) {
  const TableRows::Shape shape{.dense = width, .targets = arch.targets()};
  TableRows rows(shape, count);
  std::fill_n(rows.record(0), count * shape.fields(), 0.0F);
  return rows;
}

/// For each input, the size up to which its terms in the first sums lose next to nothing.
std::vector<double> safe_sizes(const EgNetwork& network) {
  constexpr double kLargestTerm = 32;
  const EgLayer& from = network.layers[0];
  const std::vector<double>& weights = network.layers[1].weights;
  std::vector<double> sizes(from.feeds(), 1e9);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    double& size = sizes[i % sizes.size()];
    if (weights[i] != 0) size = std::min(size, kLargestTerm / std::abs(weights[i]));
  }
  return sizes;
}

}  // namespace

std::vector<Scale> encog_training_scales(const Encoder& encoder, Index inputs, bool centres) {
  constexpr double kFar = 16;    // An offset of so many spreads costs four bits.
  constexpr double kWide = 1e4;  // Beyond this, some values may be too large for a tile.
  const Index rows = encoder.frame().rows;
  const Index count = std::min<Index>(rows, 1024);
  const Permutation order(rows, 0, 0);
  std::vector<Index> sample(count);
  order.read(0, count, sample.data());
  std::vector<double> values(inputs);
  std::vector<std::vector<double>> columns(inputs);
  for (const Index row : sample) {
    encoder.read_inputs(row, values);
    for (Index i = 0; i < inputs; ++i) columns[i].push_back(values[i]);
  }
  std::vector<Scale> scales;
  for (std::vector<double>& column : columns) {
    // Quantiles, so that a few placeholders among timestamps do not spoil the rest.
    const double middle = quantile_of(column, 0.5);
    const double spread = (quantile_of(column, 0.95) - quantile_of(column, 0.05)) / 3;
    const bool far = std::abs(middle) > kFar * std::max(1.0, spread);
    const double size = std::max(spread, far && !centres ? std::abs(middle) / kWide : 0);
    scales.push_back({far && centres ? middle : 0, size > kWide ? std::exp2(std::ilogb(size)) : 1});
  }
  return scales;
}

void evaluate_encog(Device& device, const EgNetwork& network, const Architecture& arch,
                    std::span<const float> weights, const Encoder& encoder,
                    std::span<const Index> rows, std::span<float> outputs) {
  const Index count = std::ssize(rows);
  const Index inputs = arch.inputs();
  const std::vector<double> sizes = safe_sizes(network);
  std::vector<double> values(inputs);
  TableRows plain = blank_rows(arch, inputs, count);
  bool is_safe = true;
  for (Index row = 0; row < count && is_safe; ++row) {
    encoder.read_inputs(rows[row], values);
    for (Index i = 0; i < inputs && is_safe; ++i) {
      is_safe = std::abs(values[i]) <= sizes[i];
      if (is_safe) plain.record(row)[i] = static_cast<float>(values[i]);
    }
  }
  if (is_safe) {
    device.evaluate(arch, weights, plain, outputs);
    return;
  }

  const EgLayer& from = network.layers[0];
  const EgLayer& to = network.layers[1];
  TableRows sums = blank_rows(arch, to.units, count);
  values.resize(from.feeds(), from.bias);
  for (Index row = 0; row < count; ++row) {
    encoder.read_inputs(rows[row], std::span(values).first(inputs));
    for (Index unit = 0; unit < to.units; ++unit) {
      const double sum = std::inner_product(values.begin(), values.end(),
                                            to.weights.begin() + unit * from.feeds(), 0.0);
      sums.record(row)[unit] = nearest_float(sum);
    }
  }
  // The first layer then passes those sums on to its activation.
  Architecture rest{.layers = arch.layers, .heads = arch.heads};
  rest.layers.front().inputs = to.units;
  for (std::size_t l = 1; l < rest.layers.size(); ++l)
    rest.layers[l].offset = rest.layers[l - 1].end();
  std::vector<float> own(rest.layers.front().end());
  for (Index unit = 0; unit < to.units; ++unit) own[unit * to.units + unit] = 1;
  append(own, weights.subspan(arch.layers.front().end()));
  device.evaluate(rest, own, sums, outputs);
}

}  // namespace shoal
