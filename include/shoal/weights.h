// A model's nets as plain weights, to bring them in from another framework or to take them there.
// Weights are in the order of PyTorch's parameters(); see docs/reference/model-file.md.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "shoal/model.h"

namespace shoal {

/// What a net that was trained elsewhere consists of.
struct NetLayout {
  /// Of one row: {inputs}, {channels, length} or {channels, height, width}. With one size, a
  /// recurrent net takes the rows as the steps of a series.
  std::vector<std::int64_t> shape;
  bool channels_last = false;  ///< The channels are the last of those sizes instead.
  std::string net = "none";    ///< The hidden layers, as --net spells them.
  std::int64_t outputs = 1;    ///< Of the linear layer that follows them.
  /// If there are any, the outputs are their logits. Two classes have one, for the second.
  std::vector<std::string> classes{};
};

/// A model that takes its columns by position, and as they are. Throws a UsageError unless there is
/// a finite value for each of the net's weights.
[[nodiscard]] SHOAL_API Model model_from_weights(const NetLayout& layout,
                                                 std::span<const float> weights);

struct ModelWeights {
  /// JSON with the nets' layers, and all that comes before and after them. Its keys are in
  /// docs/reference/weights.md.
  std::string description;
  std::vector<float> values;  ///< Of one net after another.
};

/// The one option is `id`, which a fleet needs. Throws for a forecaster, a model of recordings, and
/// an Encog network.
[[nodiscard]] SHOAL_API ModelWeights weights_of(const Model& model, const Options& options = {});

/// The model with other values in the place of those. It keeps its columns and scales, but not the
/// scores that those nets had earned. Also throws for a blend.
[[nodiscard]] SHOAL_API Model with_weights(const Model& model, std::span<const float> weights,
                                           const Options& options = {});

}  // namespace shoal
