#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/index.h"
#include "base/names.h"

namespace shoal {

enum class EgActivation {
  linear,
  sigmoid,
  tanh,
  relu,
  elliott,
  elliott_symmetric,
  log,
  sin,
  gaussian,
  softmax,
  steepened_sigmoid,
  bipolar_steepened_sigmoid,
  clipped_linear,
  bipolar,
  step,
  ramp,
  competitive,
  smooth_relu,
};
/// A file has "Activation" before each.
constexpr Names<EgActivation, 18> kEgActivations{
    "Encog activation",
    {"Linear", "Sigmoid", "TANH", "ReLU", "Elliott", "ElliottSymmetric", "LOG", "SIN", "Gaussian",
     "SoftMax", "SteepenedSigmoid", "BipolarSteepenedSigmoid", "ClippedLinear", "BiPolar", "Step",
     "Ramp", "Competitive", "SmoothReLU"}};

/// `given`, cut or filled up with Encog's defaults to as many as `activation` has.
std::vector<double> eg_parameters(EgActivation activation, std::span<const double> given = {});

/// The one limit that makes Encog leave disabled connections alone, and the property that holds it.
constexpr double kEgConnectionLimit = 1e-10;
constexpr std::string_view kEgLimitProperty = "CONNECTION_LIMIT";

/// A run of the network's units, in the order of the file's `output`.
struct EgRun {
  Index first = 0;
  Index count = 0;

  bool operator==(const EgRun&) const = default;
};

struct EgLayer {
  Index units = 0;  ///< Without the bias unit and the context units.
  EgActivation activation = EgActivation::linear;
  std::vector<double> parameters{};  ///< All that the activation has, in the file's order.
  bool has_bias = false;             ///< A unit that feeds the next layer a constant:
  double bias = 0;                   ///< this one,
  double bias_after_reset = 0;       ///< until Encog resets the network.
  /// Into this layer: a row for each unit, over the units, bias and context of the layer before.
  std::vector<double> weights{};
  bool trains = true;             ///< Whether those lie between beginTraining and endTraining.
  std::vector<double> context{};  ///< The saved value of each context unit.
  /// The context units that this layer is declared to feed. See EgNetwork::copied().
  EgRun fills{};

  [[nodiscard]] Index contexts() const { return std::ssize(context); }
  [[nodiscard]] Index first_context() const { return units + (has_bias ? 1 : 0); }
  [[nodiscard]] Index feeds() const { return first_context() + contexts(); }
  /// The place in a row of the next layer's weights of unit `i`, not counting the bias unit.
  [[nodiscard]] Index column(Index i) const { return i < units ? i : i - units + first_context(); }
  bool operator==(const EgLayer&) const = default;
};

/// A BasicNetwork, with all that its file says and in its precision.
struct EgNetwork {
  std::vector<EgLayer> layers;  ///< The input layer first, unlike in the file.
  std::vector<std::pair<std::string, std::string>> properties{};  ///< In the file's order.
  /// Weights of less magnitude are disabled connections, which training must leave at zero.
  /// Either 0 or kEgConnectionLimit, whose property is then not among those above.
  double connection_limit = 0;

  /// Whether it has context units, so that a row's outputs depend on the rows before it.
  [[nodiscard]] bool is_recurrent() const;
  /// Where a layer's units begin in `output`, which has the output layer first. Layer -1
  /// gives the size of that.
  [[nodiscard]] Index start(Index layer) const;
  /// What a layer's `fills` really gets. Encog copies from the start of the *next* layer, as soon
  /// as that is computed, and runs on past its end. Only the output layer gives its own values.
  [[nodiscard]] EgRun copied(Index layer) const;

  bool operator==(const EgNetwork&) const = default;
};

}  // namespace shoal
