#include "train/penalised_loss.h"

namespace shoal {

double PenalisedLoss::loss(std::span<const float> weights) {
  count_(arch_.forward_work());
  return device_.evaluate(arch_, weights, rows_, {}).front() + penalty(weights);
}

double PenalisedLoss::gradient(std::span<const float> weights, std::span<float> gradient) {
  count_(arch_.training_work());
  const double loss = device_.gradient(arch_, weights, rows_, gradient);
  for (std::size_t i = 0; i < weights.size(); ++i)
    gradient[i] += penalty_.strengths[i] * (weights[i] - penalty_.centers[i]);
  return loss + penalty(weights);
}

void PenalisedLoss::curvature(std::span<const float> weights, std::span<double> matrix) {
  const Index count = arch_.weights();
  count_(arch_.outputs() * count * (count + 1) / 2);
  device_.curvature(arch_, weights, rows_, matrix);
  for (Index i = 0; i < count; ++i) matrix[i * count + i] += penalty_.strengths[i];
}

double PenalisedLoss::penalty(std::span<const float> weights) const {
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const float distance = weights[i] - penalty_.centers[i];
    sum += 0.5 * penalty_.strengths[i] * distance * distance;
  }
  return sum;
}

}  // namespace shoal
