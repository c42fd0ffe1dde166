#include "model/table/answers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal {
namespace {

/// Adds one net's answers for one target and row. Its outputs lie `stride` apart.
void add_answers(const Target& target, Loss loss, Scale scale, const float* outputs, Index stride,
                 double share, double* answers) {
  if (loss == Loss::sharpe) {
    answers[0] += share * outputs[0];
  } else if (target.classes.empty()) {
    const double output =
        has_log_link(loss) ? std::exp(static_cast<double>(outputs[0])) : outputs[0];
    const PointTransform warp{target.transform.value_or(Transform::none)};
    answers[0] += share * warp.undo(scale.center + scale.spread * output);
  } else if (target.outputs() == 1) {
    answers[0] += share / (1 + std::exp(static_cast<double>(outputs[0])));
    answers[1] += share / (1 + std::exp(-static_cast<double>(outputs[0])));
  } else {
    const auto logit = [&](Index i) { return static_cast<double>(outputs[i * stride]); };
    double top = logit(0);
    for (Index i = 1; i < target.outputs(); ++i) top = std::max(top, logit(i));
    double total = 0;
    for (Index i = 0; i < target.outputs(); ++i) total += std::exp(logit(i) - top);
    for (Index i = 0; i < target.outputs(); ++i)
      answers[i] += share * std::exp(logit(i) - top) / total;
  }
}

}  // namespace

void write_answers(const Schema& schema, const Architecture& arch, const Scaling& scaling,
                   std::span<const float> outputs, std::span<double> answers) {
  const Index width = schema.answers();
  const Index count = std::ssize(answers) / width;
  const Index nets = std::ssize(outputs) / (arch.outputs() * count);
  std::ranges::fill(answers, 0);
  Index output = 0;
  Index column = 0;
  for (Index t = 0; t < arch.targets(); ++t) {
    const Target& target = schema.targets[t];
    const bool trained = !std::isnan(scaling.baseline[column]);
    for (Index row = 0; row < count; ++row) {
      const std::span own(&answers[row * width + column], target.answers());
      for (Index net = 0; net < nets; ++net) {
        add_answers(target, arch.heads[t].loss, scaling.targets[t],
                    &outputs[(net * arch.outputs() + output) * count + row], count,
                    1 / static_cast<double>(nets), own.data());
      }
      if (!trained || !std::isfinite(std::reduce(own.begin(), own.end())))
        std::ranges::fill(own, std::nan(""));
    }
    output += target.outputs();
    column += target.answers();
  }
}

}  // namespace shoal
