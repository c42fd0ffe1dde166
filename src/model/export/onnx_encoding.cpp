#include "model/export/onnx_encoding.h"

#include <algorithm>

#include "data/table/table_encoding.h"

namespace shoal::onnx {
namespace {

Tensor first_sums(const Portable& model, const Encoded& table) {
  Graph& graph = *table.dense.graph;
  const Index units = model.inputs;
  const std::span all(model.first_sums);
  const Tensor sums = op("Gemm",
                         {table.dense,
                          graph.constant(Type::f64, all.first(all.size() - units),
                                         {units, std::ssize(model.input_columns.numbers)}),
                          graph.constant(Type::f64, all.last(units), {units})},
                         {Attribute::whole("transB", 1)});
  return cast(clip(sums, -1e38, 1e38), Type::f32);
}

Tensor compressed_tails(const Tensor& x) {
  constexpr double kLimit = TableEncoding::kLinearWithin;
  const Tensor size = abs(x);
  return where(less(kLimit, size), op("Sign", {x}) * (log(size - (kLimit - 1)) + kLimit), x);
}

/// The place of each `x` among `keys`, or -1. It is a binary search, with nodes for each halving.
Tensor place_among(const Tensor& x, std::span<const double> keys) {
  const Tensor all = x.graph->constant(Type::f64, keys, {std::ssize(keys)});
  Tensor place = x.graph->wholes({0});
  for (Index left = std::ssize(keys); left > 1; left -= left / 2) {
    const Tensor middle = place + x.graph->wholes({left / 2});
    place = where(less(x, op("Gather", {all, middle})), place, middle);
  }
  return where(equal(x, op("Gather", {all, place})), place, -1);
}

Tensor target_means(const Portable& model, const Portable::Means& means, const Encoded& table) {
  const Index category = means.source - std::ssize(model.scales);
  const Tensor place = category >= 0
                           ? table.levels[category]
                           : place_among(gather(table.dense, 1, {means.source}), means.keys);
  // A place of -1 counts from the end, where it finds zeros.
  std::vector<float> rows = means.rows;
  rows.resize(rows.size() + model.mean_width);
  const Dims shape{std::ssize(rows) / model.mean_width, model.mean_width};
  return op("Gather", {place.graph->constant(rows, shape), reshape(place, {-1})});
}

Tensor ramp_inputs(const Tensor& scaled, std::span<const Portable::Ramp> ramps) {
  using Ramp = Portable::Ramp;
  Dims sources(ramps.size());
  std::ranges::transform(ramps, sources.begin(), &Ramp::source);
  const auto each = [&](float Ramp::*field) {
    std::vector<double> values(ramps.size());
    std::ranges::transform(ramps, values.begin(), field);
    return values;
  };
  const Tensor rise = (gather(scaled, 1, sources) - each(&Ramp::start)) / each(&Ramp::width);
  return clamp(rise, each(&Ramp::low), each(&Ramp::high));
}

}  // namespace

Tensor net_inputs(const Portable& model, const Encoded& table) {
  if (!model.first_sums.empty()) return first_sums(model, table);
  Tensors parts;
  Tensor scaled;
  if (table.dense) {
    const Tensor known = standardised(bounded(table.dense, model.bounds), model.scales);
    scaled = cast(where(is_nan(table.dense), 0, known), Type::f32);
    parts.push_back(model.compresses ? compressed_tails(scaled) : scaled);
  }
  for (const Portable::Means& means : model.means)
    parts.push_back(target_means(model, means, table));
  parts.push_back(table.one_hot);
  if (!model.ramps.empty()) parts.push_back(ramp_inputs(scaled, model.ramps));
  Tensor row = concat(parts, 1);
  const Index lags = model.lags();
  if (lags == 1) return row;
  return reshape(windows_of(row, lags, lags - 1, 1), {-1, model.arch().inputs()});
}

Tensor bounded(const Tensor& x, std::span<const Bounds> bounds) {
  if (!excludes_any(bounds)) return x;
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Bounds& own : bounds) {
    lows.push_back(own.low);
    highs.push_back(own.high);
  }
  return clamp(x, lows, highs);
}

}  // namespace shoal::onnx
