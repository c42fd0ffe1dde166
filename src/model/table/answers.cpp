#include "model/table/answers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal {
namespace {

/// Adds one net's answers for one target and row. Its outputs lie `stride` apart.
void add_answers(const Target& target, const TargetDecoder& decoder, const float* outputs,
                 Index stride, double share, double* answers) {
  if (target.classes.empty()) {
    const double y = decoder.exponential ? std::exp(static_cast<double>(outputs[0])) : outputs[0];
    answers[0] += share * decoder.transform.undo(decoder.bounds.clamp(decoder.scale.center +
                                                                      decoder.scale.spread * y));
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

TargetDecoder::TargetDecoder(const Schema& schema, Loss loss, const Scaling& scaling, Index t,
                             Index first_answer)
    : trained(!std::isnan(scaling.baseline[first_answer])), exponential(has_log_link(loss)) {
  if (loss == Loss::sharpe || !trained) return;
  scale = scale_for(loss, scaling.targets[t]);
  if (!scaling.target_bounds.empty()) bounds = scaling.target_bounds[t];
  transform = {schema.targets[t].transform.value_or(Transform::none)};
}

void write_answers(const Schema& schema, std::span<const NetShare> shares, const Scaling& scaling,
                   std::span<const float> outputs, std::span<double> answers) {
  const Index width = schema.answers();
  const Index count = std::ssize(answers) / width;
  Index net_size = 0;
  for (const Target& target : schema.targets) net_size += target.outputs() * count;
  std::ranges::fill(answers, 0);
  Index output = 0;
  Index column = 0;
  for (Index t = 0; t < std::ssize(schema.targets); ++t) {
    const Target& target = schema.targets[t];
    Index net = 0;
    for (const auto& [loss, nets, share] : shares) {
      const TargetDecoder decoder(schema, loss, scaling, t, column);
      for (const Index end = net + nets; net < end; ++net) {
        for (Index row = 0; row < count && share > 0; ++row) {
          add_answers(target, decoder, &outputs[net * net_size + output * count + row], count,
                      share / static_cast<double>(nets), &answers[row * width + column]);
        }
      }
    }
    for (Index row = 0; row < count; ++row) {
      const std::span own(&answers[row * width + column], target.answers());
      if (std::isnan(scaling.baseline[column]) ||
          !std::isfinite(std::reduce(own.begin(), own.end())))
        std::ranges::fill(own, std::nan(""));
    }
    output += target.outputs();
    column += target.answers();
  }
}

}  // namespace shoal
