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

// The candidates are the units just before `target`. Adds to sums[0]. It never reads `deltas`, so that
// no load waits for a store.
FUNCTION void mixture_loss(int units, GLOBAL const float* RESTRICT outputs, i64 stride,
                           GLOBAL float* RESTRICT deltas, i64 delta_stride, GLOBAL const float* RESTRICT target,
                           i64 target_stride, float weight, float scale, float* sums) {
  const float levels[QUANTILES] = {QUANTILE_LEVELS};
  const int count = units - QUANTILES - 1;
  GLOBAL const float* candidates = target - count * target_stride;
  const float truth = *target;
  if (truth != truth || !(weight > 0)) {
    for (int unit = 0; unit < units; ++unit) deltas[unit * delta_stride] = 0.0f;
    return;
  }
  const float whole = weight * scale;
  float own[QUANTILES + 1];  // The outputs after the logits.
  UNROLL for (int i = 0; i <= QUANTILES; ++i) own[i] = outputs[(count + i) * stride];
  float top = -FLT_MAX;
  float loss = 0;
  UNROLL_BY_8 for (int unit = 0; unit < count; ++unit) {
    const float logit = outputs[unit * stride];
    if (logit > top) top = logit;
    loss += logit * 0.0f;  // A logit that is not finite must reach the loss.
  }
  float total = 0;
  float mixed = 0;
  UNROLL_BY_8 for (int unit = 0; unit < count; ++unit) {
    const float odds = exp(outputs[unit * stride] - top);
    total += odds;
    mixed += odds * candidates[unit * target_stride];
  }
  mixed = QUOTIENT(mixed, total);
  const float median = mixed + own[0];

  const float miss = median + own[QUANTILES] - truth;
  const float kept = fmax(-MEAN_DELTA, fmin(MEAN_DELTA, miss));
  loss += MEAN_SHARE * kept * (miss - 0.5f * kept);
  deltas[(count + QUANTILES) * delta_stride] = MEAN_SHARE * kept * whole;
  float by_median = pinball_slope(levels[MEDIAN], median, truth);
  loss += by_median * (median - truth);
  by_median += MEAN_SHARE * kept;
  UNROLL for (int side = -1; side <= 1; side += 2) {
    // The gap that leads to the quantile so many places from the median is first + side x far.
    const int first = MEDIAN + (side > 0 ? 0 : 1);
    float quantile = median, slopes[MEDIAN + 1];
    UNROLL for (int far = 1; far <= MEDIAN; ++far) {
      quantile += side * gap_of(own[first + side * far]);
      slopes[far] = pinball_slope(levels[MEDIAN + side * far], quantile, truth);
      loss += slopes[far] * (quantile - truth);
    }
    float outer = 0;
    UNROLL for (int far = MEDIAN; far >= 1; --far) {
      const float x = own[first + side * far] - 1.0f;
      const float small = exp(-fabs(x));
      outer += slopes[far];
      deltas[(count + first + side * far) * delta_stride] =
          side * outer * whole * QUOTIENT(x < 0.0f ? small : 1.0f, 1.0f + small);
    }
    by_median += outer;
  }
  sums[0] += loss * weight;
  deltas[count * delta_stride] = by_median * whole;
  const float per_odds = QUOTIENT(by_median * whole, total);
  UNROLL_BY_8 for (int unit = 0; unit < count; ++unit) {
    const float odds = exp(outputs[unit * stride] - top);
    deltas[unit * delta_stride] = odds * (per_odds * (candidates[unit * target_stride] - mixed));
  }
}
