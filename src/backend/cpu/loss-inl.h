// Passes that hold a head's outputs against its targets.

#if defined(SHOAL_CPU_LOSS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_LOSS_INL_H
#undef SHOAL_CPU_LOSS_INL_H
#else
#define SHOAL_CPU_LOSS_INL_H
#endif

#include <array>
#include <limits>

#include "backend/cpu/simd-inl.h"
#include "nn/elementwise/losses-inl.h"
#include "nn/mixture.h"
#include "nn/ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// The weights of a vector of rows, with zero for those whose target is NaN.
HWY_INLINE Simd known_weights(const Truth& truth, Index row) {
  const Simd target = Simd::load(truth.targets.data + row);
  return select(equal(target, target), Simd::load(truth.weights.data + row), 0.0F);
}

/// The weighted sum of a one-output loss.
template <class Formula>
HWY_INLINE float pointwise_loss(const Formula loss, Index rows, const Tile outputs,
                                const Truth truth, const Tile delta) {
  Simd sum;
  for (Index row = 0; row < rows; row += kLanes) {
    const Simd y = Simd::load(outputs.data + row);
    const Simd target = Simd::load(truth.targets.data + row);
    const Simd weight = known_weights(truth, row);
    const auto counts = weight > 0.0F;
    sum = sum + select(counts, loss.value(y, target) * weight, 0.0F);
    select(counts, loss.derivative(y, target) * (weight * truth.scale), 0.0F)
        .store(delta.data + row);
  }
  return sum.sum();
}

/// The weighted sum of the cross-entropy of a softmax over the units.
HWY_INLINE float softmax_loss(const Extent extent, const Tile outputs, const Truth truth,
                              const Tile delta) {
  Simd sum;
  for (Index row = 0; row < extent.rows; row += kLanes) {
    const float* logits = outputs.data + row;
    float* deltas = delta.data + row;
    const Simd target = Simd::load(truth.targets.data + row);
    const Simd weight = known_weights(truth, row);
    Simd top = std::numeric_limits<float>::lowest();
    Simd chosen;
    for (Index unit = 0; unit < extent.units; ++unit) {
      const Simd logit = Simd::load(logits + unit * outputs.stride);
      top = max(top, logit);
      // Times zero, a logit that is not finite still reaches the loss.
      chosen = chosen + select(equal(target, static_cast<float>(unit)), logit, logit * 0.0F);
    }
    Simd total;
    for (Index unit = 0; unit < extent.units; ++unit) {
      const Simd odds = exp_negative(Simd::load(logits + unit * outputs.stride) - top);
      odds.store(deltas + unit * delta.stride);
      total = total + odds;
    }
    sum = sum + select(weight > 0.0F, (log_positive(total) + (top - chosen)) * weight, 0.0F);
    const Simd scale = weight * truth.scale;
    const Simd per_odds = scale / total;
    for (Index unit = 0; unit < extent.units; ++unit) {
      float* own = deltas + unit * delta.stride;
      const Simd hit = select(equal(target, static_cast<float>(unit)), scale, 0.0F);
      (Simd::load(own) * per_odds - hit).store(own);
    }
  }
  return sum.sum();
}

/// The weighted sum of the loss that mixture.h describes.
HWY_INLINE float mixture_loss(const Extent extent, const Tile outputs, const Truth truth,
                              const Tile delta) {
  using mixture::kLevels;
  using mixture::kMedian;
  using mixture::kQuantiles;
  const Index count = extent.units - mixture::kOwnOutputs;
  const formula::Huber huber{mixture::kMeanHuberDelta};
  Simd sum;
  for (Index row = 0; row < extent.rows; row += kLanes) {
    const auto at = [row](const Tile& tile, Index unit) { return tile.from_unit(unit).data + row; };
    const Simd known = known_weights(truth, row);
    const Simd target = select(known > 0.0F, Simd::load(truth.targets.data + row), 0.0F);
    const Simd scale = known * truth.scale;
    Simd top = std::numeric_limits<float>::lowest();
    Simd unsound;
    for (Index unit = 0; unit < count; ++unit) {
      top = max(top, Simd::load(at(outputs, unit)));
      unsound = fma(Simd::load(at(outputs, unit)), 0.0F, unsound);
    }
    Simd total;
    Simd mixed;
    for (Index unit = 0; unit < count; ++unit) {
      const Simd odds = exp_negative(Simd::load(at(outputs, unit)) - top);
      odds.store(at(delta, unit));
      total = total + odds;
      mixed = fma(odds, Simd::load(at(truth.targets, unit - count)), mixed);
    }
    mixed = mixed / total;
    const Simd median = mixed + Simd::load(at(outputs, count));

    const Simd mean = median + Simd::load(at(outputs, count + kQuantiles));
    Simd loss = fma(huber.value(mean, target), mixture::kMeanShare, unsound);
    Simd by_median = huber.derivative(mean, target) * mixture::kMeanShare;
    (by_median * scale).store(at(delta, count + kQuantiles));
    // Adds one quantile's loss, and gives its derivative.
    const auto pinball = [&](Index place, Simd quantile) HWY_ATTR {
      const Simd slope =
          (select(quantile > target, 1.0F, 0.0F) - kLevels[place]) * (1.0F / kQuantiles);
      loss = fma(slope, quantile - target, loss);
      return slope;
    };
    by_median = by_median + pinball(kMedian, median);
    for (const Index side : {-1, 1}) {
      // The gap that leads to the quantile so many places from the median.
      const auto gap = [&](Index far) { return count + kMedian + (side > 0 ? far : 1 - far); };
      Simd quantile = median;
      for (Index far = 1; far <= kMedian; ++far) {
        const Simd width = formula::Softplus::value(Simd::load(at(outputs, gap(far))) - 1.0F);
        quantile = fma(width, static_cast<float>(side), quantile);
        pinball(kMedian + side * far, quantile).store(at(delta, gap(far)));
      }
      Simd outer;
      for (Index far = kMedian; far >= 1; --far) {
        outer = outer + Simd::load(at(delta, gap(far)));
        const Simd slope = formula::Sigmoid::precise(Simd::load(at(outputs, gap(far))) - 1.0F);
        (outer * slope * scale * static_cast<float>(side)).store(at(delta, gap(far)));
      }
      by_median = by_median + outer;
    }
    sum = sum + select(known > 0.0F, loss * known, 0.0F);
    (by_median * scale).store(at(delta, count));
    const Simd per_odds = by_median * scale / total;
    for (Index unit = 0; unit < count; ++unit) {
      const Simd lead = Simd::load(at(truth.targets, unit - count)) - mixed;
      (Simd::load(at(delta, unit)) * per_odds * lead).store(at(delta, unit));
    }
  }
  return sum.sum();
}

/// Ops::mixture_answers() for one net.
HWY_INLINE void mixture_answer_tile(const Extent extent, const Tile outputs, const Truth truth,
                                    const Tile out) {
  using mixture::kMedian;
  const Index count = extent.units - mixture::kOwnOutputs;
  for (Index row = 0; row < extent.rows; row += kLanes) {
    const auto at = [row](const Tile& tile, Index unit)
                        HWY_ATTR { return Simd::load(tile.from_unit(unit).data + row); };
    const auto write = [&](Index place, Simd value) HWY_ATTR {
      fma(value, at(truth.weights, 0), at(truth.targets, 0)).store(out.from_unit(place).data + row);
    };
    Simd top = std::numeric_limits<float>::lowest();
    Simd mixed;
    for (Index unit = 0; unit < count; ++unit) {
      top = max(top, at(outputs, unit));
      mixed = fma(at(outputs, unit), 0.0F, mixed);  // A logit that is not finite must show.
    }
    Simd total;
    for (Index unit = 0; unit < count; ++unit) {
      const Simd odds = exp_negative(at(outputs, unit) - top);
      total = total + odds;
      mixed = fma(odds, at(truth.targets, unit - count), mixed);
    }
    const Simd median = mixed / total + at(outputs, count);
    write(kMedian, median);
    write(mixture::kMean, median + at(outputs, count + mixture::kQuantiles));
    for (const Index side : {-1, 1}) {
      Simd quantile = median;
      for (Index far = 1; far <= kMedian; ++far) {
        const Simd gap = at(outputs, count + kMedian + (side > 0 ? far : 1 - far));
        quantile = fma(formula::Softplus::value(gap - 1.0F), static_cast<float>(side), quantile);
        write(kMedian + side * far, quantile);
      }
    }
  }
}

/// The weight of the rows whose largest logit, or the first of equals, is not their class's.
HWY_INLINE float wrong_classes(const Extent extent, const Tile outputs, const Truth truth) {
  Simd sum;
  for (Index row = 0; row < extent.rows; row += kLanes) {
    Simd top = std::numeric_limits<float>::lowest();
    Simd chosen;
    Simd unsound;
    for (Index unit = 0; unit < extent.units; ++unit) {
      const Simd logit = Simd::load(outputs.from_unit(unit).data + row);
      chosen = select(logit > top, static_cast<float>(unit), chosen);
      top = max(top, logit);
      unsound = fma(logit, 0.0F, unsound);
    }
    const Simd weight = known_weights(truth, row);
    const Simd miss = select(equal(chosen, Simd::load(truth.targets.data + row)), 0.0F, weight);
    sum = sum + select(weight > 0.0F, miss + unsound, 0.0F);
  }
  return sum.sum();
}

/// The weighted sums of 1, of position times target, and of the square of that.
HWY_INLINE std::array<float, 3> return_sums(Index rows, const Tile positions, const Truth truth) {
  Simd weights;
  Simd returns;
  Simd squares;
  for (Index row = 0; row < rows; row += kLanes) {
    const Simd weight = known_weights(truth, row);
    const Simd gain =
        select(weight > 0.0F,
               Simd::load(positions.data + row) * Simd::load(truth.targets.data + row), 0.0F);
    weights = weights + weight;
    returns = fma(gain, weight, returns);
    squares = fma(gain * gain, weight, squares);
  }
  return {weights.sum(), returns.sum(), squares.sum()};
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
