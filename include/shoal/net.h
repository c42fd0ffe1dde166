#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "shoal/matrix.h"

namespace shoal {

struct NetOptions {
  std::string device = "cpu";
  std::uint64_t seed = 0;       ///< Of the first weights, and of dropout.
  bool input_gradient = false;  ///< Whether backward() also works that out.
};

/// One net, for a training loop of your own. Each sample is a column, and all stays on its device.
///
/// Any thread may call it, but only one at a time. A call with wrong sizes, with a matrix of
/// another device, or out of turn is a UsageError and changes nothing.
class SHOAL_API Net {
 public:
  /// `hidden` is written as --net is. A linear layer of `outputs` units follows it.
  Net(std::int64_t inputs, std::string_view hidden, std::int64_t outputs,
      const NetOptions& options = {});
  /// For sequences of {channels, length} or images of {channels, height, width}. Down a column, the
  /// last of those varies fastest.
  Net(const std::vector<std::int64_t>& shape, std::string_view hidden, std::int64_t outputs,
      const NetOptions& options = {});
  Net(Net&& other) noexcept;
  Net& operator=(Net&& other) noexcept;
  ~Net();

  /// One column: each layer's matrix in row-major order, then its biases.
  [[nodiscard]] MatView<float> weights();
  [[nodiscard]] MatExpr<float> weights() const;

  /// The outputs, without dropout. It keeps nothing for backward().
  [[nodiscard]] fmat predict(const MatExpr<float>& inputs);
  /// The outputs in training, where each call drops other units.
  [[nodiscard]] fmat forward(const MatExpr<float>& inputs);
  /// Follows forward(), once. Takes the loss's gradient by those outputs.
  void backward(const MatExpr<float>& output_gradient);

  /// That by the weights, summed over the samples. Each backward() overwrites it.
  [[nodiscard]] MatExpr<float> gradient() const;
  /// That by the inputs, from the latest backward(). It needs NetOptions::input_gradient.
  [[nodiscard]] MatExpr<float> input_gradient() const;

 private:
  struct State;
  [[nodiscard]] State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace shoal
