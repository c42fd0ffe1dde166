#include "model/export/onnx_vectors.h"

#include <cmath>
#include <numbers>

namespace shoal::onnx {
namespace {

Tensor shape_of(const Tensor& x) {
  return op(Type::i64, "Shape", {x});
}

}  // namespace

Tensor vector_of(const Tensor& beside, const std::vector<double>& values) {
  return beside.graph->constant(Type::f64, values, {std::ssize(values)});
}

Tensor flat(const Tensor& x) {
  return reshape(x, {-1});
}

Tensor column(const Tensor& x) {
  return reshape(x, {-1, 1});
}

Tensor as_float(const Tensor& x) {
  return cast(cast(x, Type::f32), Type::f64);
}

Tensor length(const Tensor& x) {
  return cast(slice(shape_of(x), 0, 0, 1), Type::f64);
}

Tensor range(const Tensor& end) {
  return op("Range", {Operand(0).beside(end), reshape(end, {}), Operand(1).beside(end)});
}

Tensor range(const Tensor& beside, Index end) {
  return range(vector_of(beside, {static_cast<double>(end)}));
}

Tensor part(const Tensor& x, const Tensor& begin, const Tensor& end) {
  return op("Slice", {x, cast(begin, Type::i64), cast(end, Type::i64), x.graph->wholes({0})});
}

Tensor head(const Tensor& x, const Tensor& end) {
  return part(x, vector_of(x, {0}), end);
}

Tensor at(const Tensor& x, const Tensor& places) {
  const Tensor last = reshape(slice(shape_of(x), 0, 0, 1) - 1, {});
  return op("Gather", {x, op("Clip", {cast(places, Type::i64), Operand(0).beside(last), last})});
}

Tensor at(const Tensor& x, const Tensor& places, const Operand& otherwise) {
  return where(both(less(-1, places), less(places, length(x))), at(x, places), otherwise);
}

Tensor known_or(const Tensor& x, const Operand& otherwise) {
  return where(is_nan(x), otherwise, x);
}

Tensor first_known(const Tensor& x) {
  const Tensor size = length(x);
  return lowest(where(is_nan(x), size, range(size)), 0);
}

Tensor end_of_known(const Tensor& x) {
  return highest(where(is_nan(x), 0, range(length(x)) + 1), 0);
}

Tensor copied_from(const Tensor& x, const Tensor& sources) {
  // Each round doubles the number of copies that a place looks through.
  const Tensors last = loop(
      {at_least(sources, 0)},
      [](const Tensors& now) { return any(less(at(now[0], now[0]), now[0]), 0); },
      [](const Tensors& now) { return Tensors{at(now[0], now[0])}; });
  return at(x, last[0]);
}

Tensor carried(const Tensor& x, Index columns) {
  return scan(vector_of(x, std::vector<double>(columns)), {reshape(x, {-1, columns})},
              [](const Tensor& before, const Tensors& now) { return known_or(now[0], before); });
}

Tensor running_max(const Tensor& x, Index columns) {
  return scan(vector_of(x, std::vector(columns, -HUGE_VAL)), {reshape(x, {-1, columns})},
              [](const Tensor& before, const Tensors& now) { return at_least(now[0], before); });
}

Tensor sorted(const Tensor& x) {
  return x.graph
      ->node("TopK", {known_or(x, HUGE_VAL), slice(shape_of(x), 0, -1)},
             {Attribute::whole("largest", 0)}, 2)
      .front();
}

Tensor known_median(const Tensor& x) {
  const Tensor rising = sorted(x);
  const Tensor known = count(negated(is_nan(x)), -1);
  const auto half_way = [&](const Tensor& end) {
    return op("GatherElements", {rising, cast(floor(at_least(end, 0) / 2), Type::i64)},
              {Attribute::whole("axis", -1)});
  };
  return where(equal(known, 0), kNoValue, (half_way(known - 1) + half_way(known)) / 2);
}

Tensor count_below(const Tensor& all, const Tensor& values) {
  // A binary search, whose state is the counts so far and the stride.
  const Tensor longest = floor(pow(2, floor(log(length(all)) / std::numbers::ln2) + 1) + 0.5);
  const Tensor zeros = cast(op(Type::f32, "ConstantOfShape", {shape_of(values)}), Type::f64);
  return loop(
             {zeros, longest}, [](const Tensors& now) { return less(0.5, now[1]); },
             [&](const Tensors& now) {
               const Tensor next = now[0] + now[1];
               return Tensors{where(less(at(all, next - 1, HUGE_VAL), values), next, now[0]),
                              now[1] / 2};
             })
      .front();
}

}  // namespace shoal::onnx
