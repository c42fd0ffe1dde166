// One row's part in the loss that nn/mixture.h describes. mixture_source() defines its constants.

#define MEDIAN (QUANTILES / 2)

// The derivative of one quantile's share of the pinball loss.
FUNCTION float pinball_slope(float level, float quantile, float target) {
  return ((quantile > target ? 1.0f : 0.0f) - level) * (1.0f / QUANTILES);
}

// The candidates are the units just before `target`. Adds to sums[0].
FUNCTION void mixture_loss(int units, GLOBAL const float* outputs, i64 stride, GLOBAL float* deltas,
                           i64 delta_stride, GLOBAL const float* target, i64 target_stride,
                           float weight, float scale, float* sums) {
  const float levels[QUANTILES] = {QUANTILE_LEVELS};
  const int count = units - QUANTILES - 1;
  GLOBAL const float* candidates = target - count * target_stride;
  const float truth = *target;
  if (truth != truth || !(weight > 0)) {
    for (int unit = 0; unit < units; ++unit) deltas[unit * delta_stride] = 0.0f;
    return;
  }
  const float whole = weight * scale;
  float top = -FLT_MAX;
  float loss = 0;
  for (int unit = 0; unit < count; ++unit) {
    const float logit = outputs[unit * stride];
    if (logit > top) top = logit;
    loss += logit * 0.0f;  // A logit that is not finite must reach the loss.
  }
  float total = 0;
  float mixed = 0;
  for (int unit = 0; unit < count; ++unit) {
    const float odds = exp(outputs[unit * stride] - top);
    deltas[unit * delta_stride] = odds;
    total += odds;
    mixed += odds * candidates[unit * target_stride];
  }
  mixed = QUOTIENT(mixed, total);
  const float median = mixed + outputs[count * stride];

  const float miss = median + outputs[(count + QUANTILES) * stride] - truth;
  const float kept = fmax(-MEAN_DELTA, fmin(MEAN_DELTA, miss));
  loss += MEAN_SHARE * kept * (miss - 0.5f * kept);
  deltas[(count + QUANTILES) * delta_stride] = MEAN_SHARE * kept * whole;
  float by_median = pinball_slope(levels[MEDIAN], median, truth);
  loss += by_median * (median - truth);
  by_median += MEAN_SHARE * kept;
  for (int side = -1; side <= 1; side += 2) {
    // The gap that leads to the quantile so many places from the median is first + side x far.
    const int first = count + MEDIAN + (side > 0 ? 0 : 1);
    float quantile = median;
    for (int far = 1; far <= MEDIAN; ++far) {
      const float x = outputs[(first + side * far) * stride] - 1.0f;
      quantile += side * (fmax(x, 0.0f) + log(1.0f + exp(-fabs(x))) + x * 0.0f);
      const float slope = pinball_slope(levels[MEDIAN + side * far], quantile, truth);
      loss += slope * (quantile - truth);
      deltas[(first + side * far) * delta_stride] = slope;
    }
    float outer = 0;
    for (int far = MEDIAN; far >= 1; --far) {
      const float x = outputs[(first + side * far) * stride] - 1.0f;
      const float small = exp(-fabs(x));
      GLOBAL float* delta = deltas + (first + side * far) * delta_stride;
      outer += *delta;
      *delta = side * outer * whole * QUOTIENT(x < 0.0f ? small : 1.0f, 1.0f + small);
    }
    by_median += outer;
  }
  sums[0] += loss * weight;
  deltas[count * delta_stride] = by_median * whole;
  const float per_odds = QUOTIENT(by_median * whole, total);
  for (int unit = 0; unit < count; ++unit)
    deltas[unit * delta_stride] *= per_odds * (candidates[unit * target_stride] - mixed);
}
