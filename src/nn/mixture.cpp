#include "nn/mixture.h"

#include <algorithm>
#include <cmath>

namespace shoal::mixture {

Answer answer(const float* outputs, Index stride, std::span<const float> candidates) {
  const Index count = std::ssize(candidates);
  float top = outputs[0];
  for (Index i = 1; i < count; ++i) top = std::max(top, outputs[i * stride]);
  float total = 0;
  float mixed = 0;
  for (Index i = 0; i < count; ++i) {
    const float odds = std::exp(outputs[i * stride] - top);
    total += odds;
    mixed += odds * candidates[i];
  }
  const auto own = [&](Index i) { return outputs[(count + i) * stride]; };
  // From that quantile to the next.
  const auto gap = [&](Index below) {
    const float x = own(1 + below) - 1;
    return std::max(x, 0.0F) + std::log(1 + std::exp(-std::abs(x)));
  };
  Answer all;
  all[kMedian] = mixed / total + own(0);
  for (Index i = kMedian; i > 0; --i) all[i - 1] = all[i] - gap(i - 1);
  for (Index i = kMedian; i + 1 < kQuantiles; ++i) all[i + 1] = all[i] + gap(i);
  all[kMean] = all[kMedian] + own(kQuantiles);
  return all;
}

}  // namespace shoal::mixture
