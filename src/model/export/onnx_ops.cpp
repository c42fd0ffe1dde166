#include "model/export/onnx_ops.h"

#include <algorithm>

namespace shoal::onnx {
namespace {

Tensor binary(std::string_view name, const Operand& a, const Operand& b) {
  return op(name, {a.beside(b), b.beside(a)});
}

Tensor typed(Tensor x, Type type) {
  x.type = type;
  return x;
}

}  // namespace

Tensor Operand::beside(const Operand& other) const {
  if (tensor_) return tensor_;
  const bool is_one = std::ranges::adjacent_find(values_, std::not_equal_to()) == values_.end();
  return other.tensor_.graph->constant(other.tensor_.type,
                                       std::span(values_).first(is_one ? 1 : values_.size()),
                                       is_one ? Dims{} : Dims{std::ssize(values_)});
}

Tensor op(std::string_view name, const std::vector<Tensor>& inputs, const Attributes& attributes) {
  return Graph::of(inputs).node(name, inputs, attributes, 1).front();
}

Tensor op(Type type, std::string_view name, const std::vector<Tensor>& inputs,
          const Attributes& attributes) {
  return typed(op(name, inputs, attributes), type);
}

Tensor operator+(const Operand& a, const Operand& b) {
  return binary("Add", a, b);
}

Tensor operator-(const Operand& a, const Operand& b) {
  return binary("Sub", a, b);
}

Tensor operator*(const Operand& a, const Operand& b) {
  return binary("Mul", a, b);
}

Tensor operator/(const Operand& a, const Operand& b) {
  return binary("Div", a, b);
}

Tensor less(const Operand& a, const Operand& b) {
  return typed(binary("Less", a, b), Type::flag);
}

Tensor equal(const Operand& a, const Operand& b) {
  return typed(binary("Equal", a, b), Type::flag);
}

Tensor is_nan(const Tensor& x) {
  return op(Type::flag, "IsNaN", {x});
}

Tensor is_beyond(const Tensor& x, double limit) {
  return either(is_nan(x), less(limit, op("Abs", {x})));
}

Tensor either(const Tensor& a, const Tensor& b) {
  return op("Or", {a, b});
}

Tensor both(const Tensor& a, const Tensor& b) {
  return op("And", {a, b});
}

Tensor negated(const Tensor& flags) {
  return op("Not", {flags});
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  const Tensor first = a.beside(b);
  return op(first.type, "Where", {condition, first, b.beside(a)});
}

Tensor clip(const Tensor& x, double least, double most) {
  return op("Clip", {x, Operand(least).beside(x), Operand(most).beside(x)});
}

Tensor at_least(const Tensor& x, const Operand& least) {
  return where(less(x, least), least, x);
}

Tensor at_most(const Tensor& x, const Operand& most) {
  return where(less(most, x), most, x);
}

Tensor clamp(const Tensor& x, const Operand& least, const Operand& most) {
  return at_most(at_least(x, least), most);
}

Tensor abs(const Tensor& x) {
  return op("Abs", {x});
}

Tensor exp(const Tensor& x) {
  return op("Exp", {x});
}

Tensor log(const Tensor& x) {
  return op("Log", {x});
}

/// ONNX Runtime's own takes only floats.
Tensor asinh(const Tensor& x) {
  return op("Sign", {x}) * log(abs(x) + op("Sqrt", {x * x + 1}));
}

Tensor pow(const Operand& base, const Operand& exponent) {
  return binary("Pow", base, exponent);
}

Tensor floor(const Tensor& x) {
  return op("Floor", {x});
}

Tensor mod(const Tensor& x, double divisor) {
  return x - floor(x / divisor) * divisor;
}

Tensor cast(const Tensor& x, Type type) {
  return op(type, "Cast", {x}, {Attribute::whole("to", static_cast<Index>(type))});
}

Tensor reshape(const Tensor& x, const Dims& dims) {
  return op("Reshape", {x, x.graph->wholes(dims)});
}

Tensor transpose(const Tensor& x, const Dims& order) {
  return op("Transpose", {x}, {Attribute::wholes("perm", order)});
}

Tensor slice(const Tensor& x, Index axis, Index begin, Index end) {
  return op("Slice",
            {x, x.graph->wholes({begin}), x.graph->wholes({end}), x.graph->wholes({axis})});
}

Tensor gather(const Tensor& x, Index axis, const Dims& places) {
  return op("Gather", {x, x.graph->wholes(places)}, {Attribute::whole("axis", axis)});
}

Tensor concat(std::vector<Tensor> parts, Index axis) {
  std::erase_if(parts, [](const Tensor& part) { return !part; });
  if (parts.empty()) return {};
  return parts.size() == 1 ? parts.front() : op("Concat", parts, {Attribute::whole("axis", axis)});
}

Tensor sum(const Tensor& x, Index axis) {
  return op("ReduceSum", {x, x.graph->wholes({axis})});
}

Tensor mean(const Tensor& x, Index axis) {
  return op("ReduceMean", {x}, {Attribute::wholes("axes", {axis})});
}

Tensor lowest(const Tensor& x, Index axis) {
  return op("ReduceMin", {x}, {Attribute::wholes("axes", {axis})});
}

Tensor highest(const Tensor& x, Index axis) {
  return op("ReduceMax", {x}, {Attribute::wholes("axes", {axis})});
}

Tensor count(const Tensor& flags, Index axis) {
  return sum(cast(flags, Type::f64), axis);
}

Tensor any(const Tensor& flags, Index axis) {
  return less(0, sum(cast(flags, Type::f32), axis));
}

Tensor running_sum(const Tensor& x, Index axis) {
  return op("CumSum",
            {x, x.graph->constant(Type::i64, std::vector{static_cast<double>(axis)}, {})});
}

Tensor mean(const std::vector<Tensor>& all) {
  Tensor total = all.front();
  for (const Tensor& one : std::span(all).subspan(1)) total = total + one;
  return all.size() == 1 ? total : total / static_cast<double>(all.size());
}

Tensor flags(Graph& graph, const std::vector<bool>& mask) {
  return graph.constant(Type::flag, std::vector<double>(mask.begin(), mask.end()),
                        {std::ssize(mask)});
}

Tensor replace(const Tensor& x, const std::vector<bool>& mask,
               const std::function<Tensor()>& change) {
  const Index marked = std::count(mask.begin(), mask.end(), true);
  if (marked == 0) return x;
  return marked == std::ssize(mask) ? change() : where(flags(*x.graph, mask), change(), x);
}

Tensor scan(const Tensor& first, std::vector<Tensor> inputs, const Advance& advance,
            bool backward) {
  inputs.insert(inputs.begin(), first);
  Graph& outer = Graph::of(inputs);
  Graph body(&outer);
  std::vector<Tensor> own;
  own.reserve(inputs.size());
  for (const Tensor& input : inputs) own.push_back(body.input(body.fresh_name(), input.type));
  const Tensor next = advance(own.front(), {own.begin() + 1, own.end()});
  body.output(body.fresh_name(), next);
  body.output(body.fresh_name(), next);

  Attributes attributes{Attribute::graph("body", body),
                        Attribute::whole("num_scan_inputs", std::ssize(inputs) - 1)};
  if (backward) {
    attributes.push_back(Attribute::wholes("scan_input_directions", Dims(inputs.size() - 1, 1)));
    attributes.push_back(Attribute::wholes("scan_output_directions", {1}));
  }
  return outer.node("Scan", inputs, attributes, 2).back();
}

Tensors loop(const Tensors& first, const std::function<Tensor(const Tensors&)>& goes_on,
             const std::function<Tensors(const Tensors&)>& advance) {
  Tensors inputs{first.front().graph->wholes({kEnd}), reshape(goes_on(first), {1})};
  inputs.insert(inputs.end(), first.begin(), first.end());
  Graph& outer = Graph::of(inputs);
  Graph body(&outer);
  body.input(body.fresh_name(), Type::i64, {1});
  body.input(body.fresh_name(), Type::flag, {1});
  Tensors state;
  for (const Tensor& one : first) state.push_back(body.input(body.fresh_name(), one.type));
  state = advance(state);
  body.output(body.fresh_name(), reshape(goes_on(state), {1}), {1});
  for (const Tensor& one : state) body.output(body.fresh_name(), one);

  Tensors last = outer.node("Loop", inputs, {Attribute::graph("body", body)}, std::ssize(first));
  for (std::size_t i = 0; i < last.size(); ++i) last[i].type = first[i].type;
  return last;
}

}  // namespace shoal::onnx
