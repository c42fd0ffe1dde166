#include "model/members/blend/importance.h"

#include <algorithm>
#include <cmath>

namespace shoal {

std::vector<float> importance_gains(const FoldedRows& rows, const Architecture& arch,
                                    std::span<const float> nets, double power) {
  const LayerConfig& first = arch.layers[0];
  const LayerConfig second = arch.layers.size() > 1 ? arch.layers[1] : LayerConfig();
  const std::vector<Index> sources = rows.encoding().sources();
  // The variance that a column sends through the first layer, by how much the second takes it up.
  std::vector<double> columns(rows.encoding().values());
  for (; !nets.empty(); nets = nets.subspan(arch.weights())) {
    for (Index unit = 0; unit < first.outputs; ++unit) {
      double onward = second.outputs == 0 ? 1 : 0;
      for (Index next = 0; next < second.outputs; ++next)
        onward += std::pow(nets[second.offset + next * second.inputs + unit], 2);
      for (Index input = 0; input < first.inputs; ++input)
        columns[sources[input]] +=
            onward * std::pow(nets[unit * first.inputs + input], 2) * rows.variances()[input];
    }
  }
  double squares = 0;
  for (double& column : columns) {
    constexpr double kTiny = 1e-12;
    column = std::pow(column + kTiny, power / 2);
    squares += column * column;
  }
  const double usual = std::sqrt(squares / static_cast<double>(columns.size()));
  constexpr double kLeastGain = 0.05;
  std::vector<float> gains(sources.size());
  std::ranges::transform(sources, gains.begin(), [&](Index source) {
    return static_cast<float>(std::max(kLeastGain, columns[source] / usual));
  });
  return gains;
}

}  // namespace shoal
