// One row's answers and loss, as nn/mixture.h describes them. mixture_source() defines its constants.

#define MEDIAN (QUANTILES / 2)

// The derivative of one quantile's share of the pinball loss.
FUNCTION float pinball_slope(float level, float quantile, float target) {
  return ((quantile > target ? 1.0f : 0.0f) - level) * (1.0f / QUANTILES);
}

FUNCTION float gap_of(float output) {
  const float x = output - 1.0f;
  return fmax(x, 0.0f) + log(1.0f + exp(-fabs(x))) + x * 0.0f;
}

// Ops::mixture_answers(). The candidates are the units just before `centre`.
FUNCTION void mixture_answer(int units, GLOBAL const float* outputs, i64 stride, GLOBAL const float* centre,
                             i64 centre_stride, float unit_size, GLOBAL float* out, i64 out_stride) {
  const int count = units - QUANTILES - 1;
  float top = -FLT_MAX;
  for (int unit = 0; unit < count; ++unit) top = fmax(top, outputs[unit * stride]);
  float total = 0;
  float mixed = 0;
  for (int unit = 0; unit < count; ++unit) {
    const float odds = exp(outputs[unit * stride] - top);
    total += odds;
    mixed += odds * centre[(unit - count) * centre_stride];
  }
  const float median = mixed / total + outputs[count * stride];
  out[MEDIAN * out_stride] = fma(median, unit_size, *centre);
  out[QUANTILES * out_stride] = fma(median + outputs[(count + QUANTILES) * stride], unit_size, *centre);
  for (int side = -1; side <= 1; side += 2) {
    float quantile = median;
    for (int far = 1; far <= MEDIAN; ++far) {
      quantile += side * gap_of(outputs[(count + MEDIAN + (side > 0 ? far : 1 - far)) * stride]);
      out[(MEDIAN + side * far) * out_stride] = fma(quantile, unit_size, *centre);
    }
  }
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
      quantile += side * gap_of(outputs[(first + side * far) * stride]);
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
