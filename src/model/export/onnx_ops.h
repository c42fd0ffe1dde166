#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "model/export/onnx_graph.h"

// ONNX's operators as functions, each of which adds nodes to its operands' graph.

namespace shoal::onnx {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();
/// For slice(): to the end.
constexpr Index kEnd = std::numeric_limits<Index>::max();

/// A tensor, or a constant that takes the type of the tensor beside it: one number, or one for each
/// place of the last axis.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}
  Operand(double value) : values_{value} {}
  Operand(std::vector<double> values) : values_(std::move(values)) {}

  /// At least one of the two must be a tensor.
  [[nodiscard]] Tensor beside(const Operand& other) const;

 private:
  Tensor tensor_;
  std::vector<double> values_;
};

/// An operator with one output, of its first input's type.
Tensor op(std::string_view name, const std::vector<Tensor>& inputs,
          const Attributes& attributes = {});
/// The same with an output of `type`.
Tensor op(Type type, std::string_view name, const std::vector<Tensor>& inputs,
          const Attributes& attributes = {});

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor less(const Operand& a, const Operand& b);
Tensor equal(const Operand& a, const Operand& b);
Tensor is_nan(const Tensor& x);
/// Whether it is NaN or beyond `limit` in size.
Tensor is_beyond(const Tensor& x, double limit);
Tensor either(const Tensor& a, const Tensor& b);
Tensor both(const Tensor& a, const Tensor& b);
Tensor negated(const Tensor& flags);
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);
Tensor clip(const Tensor& x, double least, double most);
/// These three give NaN where the first operand is NaN.
Tensor at_least(const Tensor& x, const Operand& least);
Tensor at_most(const Tensor& x, const Operand& most);
Tensor clamp(const Tensor& x, const Operand& least, const Operand& most);
Tensor abs(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor pow(const Operand& base, const Operand& exponent);
Tensor floor(const Tensor& x);
/// It has the sign of `divisor`.
Tensor mod(const Tensor& x, double divisor);
Tensor cast(const Tensor& x, Type type);

Tensor reshape(const Tensor& x, const Dims& dims);
Tensor transpose(const Tensor& x, const Dims& order);
/// Negative places count from the end.
Tensor slice(const Tensor& x, Index axis, Index begin, Index end = kEnd);
Tensor gather(const Tensor& x, Index axis, const Dims& places);
/// Of the parts that are not empty.
Tensor concat(std::vector<Tensor> parts, Index axis);

// These keep the axis, with a size of 1.
Tensor sum(const Tensor& x, Index axis);
Tensor mean(const Tensor& x, Index axis);
Tensor lowest(const Tensor& x, Index axis);
Tensor highest(const Tensor& x, Index axis);
/// In double.
Tensor count(const Tensor& flags, Index axis);
Tensor any(const Tensor& flags, Index axis);

Tensor running_sum(const Tensor& x, Index axis);
Tensor mean(const std::vector<Tensor>& all);

/// A constant with a flag for each place of the last axis.
Tensor flags(Graph& graph, const std::vector<bool>& mask);
/// `x`, with change() in the places of the last axis that `mask` marks. It adds no node if none is.
Tensor replace(const Tensor& x, const std::vector<bool>& mask,
               const std::function<Tensor()>& change);

/// Gives the next state from the state and from one place on each input's first axis. It may use no
/// other tensors.
using Advance = std::function<Tensor(const Tensor& state, const std::vector<Tensor>& inputs)>;
/// The state after each place.
Tensor scan(const Tensor& first, std::vector<Tensor> inputs, const Advance& advance,
            bool backward = false);

using Tensors = std::vector<Tensor>;
/// The state after advance() has been applied for as long as goes_on() gives a true flag. Both may
/// use other tensors.
Tensors loop(const Tensors& first, const std::function<Tensor(const Tensors&)>& goes_on,
             const std::function<Tensors(const Tensors&)>& advance);

}  // namespace shoal::onnx
