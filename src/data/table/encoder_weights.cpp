// How much each of the Encoder's rows counts in training.

#include "data/table/encoder.h"

namespace shoal {

void Encoder::weigh_classes(std::span<const Index> rows, std::span<const double> shares,
                            float* weights, Index stride) const {
  if (use_ != Use::train || !schema_.weighs_classes()) return;
  std::vector<std::vector<double>> factors;
  for (const Target& own : schema_.targets) {
    factors.push_back(own.class_factors(shares.first(own.answers())));
    shares = shares.subspan(own.answers());
  }
  for (Index i = 0; i < std::ssize(rows); ++i) {
    double sum = 0;
    for (Index t = 0; t < shape_.targets; ++t) {
      const double label = target(t, rows[i]);
      sum += label >= 0 && !factors[t].empty() ? factors[t][static_cast<Index>(label)] : 1;
    }
    weights[i * stride] *= static_cast<float>(sum / static_cast<double>(shape_.targets));
  }
}

std::vector<float> Encoder::training_weights(std::span<const Index> rows,
                                             const Scaling& scaling) const {
  std::vector<float> weights(rows.size(), 1);
  if (weight_) weight_->write(rows, {0, mean_weight(rows)}, 0, weights.data(), 1);
  weigh_classes(rows, scaling.baseline, weights.data(), 1);
  return weights;
}

}  // namespace shoal
