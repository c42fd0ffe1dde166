// One row's part in a head's loss. SPACE is the memory that its outputs are in.

// The kinds that loss_kind() in gpu/formula_source.h gives.
#define LOSS_OF_ONE_OUTPUT 0
#define LOSS_SOFTMAX 1
#define LOSS_WRONG_CLASS 2
#define LOSS_RETURNS 3
#define LOSS_MIXTURE 4  // It has a function of its own, in mixture.cl.

// Adds to sums[0], or for returns to three of them. `deltas` may be `outputs`.
FUNCTION void row_loss(int kind, int number, int units, SPACE const float* outputs, i64 stride,
                       SPACE float* deltas, i64 delta_stride, float target, float weight,
                       float scale, float* sums) {
  if (target != target) weight = 0;
  const bool counts = weight > 0;
  if (kind == LOSS_OF_ONE_OUTPUT) {
    const float y = outputs[0];
    sums[0] += counts ? loss_value(number, y, target) * weight : 0.0f;
    deltas[0] = counts ? loss_derivative(number, y, target) * (weight * scale) : 0.0f;
    return;
  }
  if (kind == LOSS_RETURNS) {
    const float gain = counts ? outputs[0] * target : 0.0f;
    sums[0] += weight;
    sums[1] += gain * weight;
    sums[2] += gain * gain * weight;
    return;
  }
  float top = -FLT_MAX;
  float unsound = 0;  // A logit that is not finite must reach the loss.
  float chosen = 0;
  int best = 0;
  for (int unit = 0; unit < units; ++unit) {
    const float logit = outputs[unit * stride];
    if (logit > top) best = unit;
    if (logit > top) top = logit;
    if ((float)unit == target) chosen = logit;
    unsound += logit * 0.0f;
  }
  if (kind == LOSS_WRONG_CLASS) {
    sums[0] += counts ? ((float)best == target ? 0.0f : weight) + unsound : 0.0f;
    return;
  }
  float total = 0;
  for (int unit = 0; unit < units; ++unit) {
    const float odds = exp(outputs[unit * stride] - top);
    deltas[unit * delta_stride] = odds;
    total += odds;
  }
  sums[0] += counts ? (log(total) + (top - chosen) + unsound) * weight : 0.0f;
  const float whole = weight * scale;
  const float per_odds = QUOTIENT(whole, total);
  for (int unit = 0; unit < units; ++unit) {
    SPACE float* delta = deltas + unit * delta_stride;
    *delta = counts ? *delta * per_odds - ((float)unit == target ? whole : 0.0f) : 0.0f;
  }
}
