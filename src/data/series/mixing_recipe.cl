// MixingRows as a RowRecipe, after plain_forecasts.cl. mixing_recipe.cpp compiles the structs as C++
// too, and defines the constants.

// The origins follow it, then the steps, their further inputs, and the high and any low parts of the
// values.
struct MixingPlan {
  int origins, rows, further, values, has_lows, trains;
};

struct MixingOrigin {
  int first, count, season, reference;
};

// A MixingExamples::Row.
struct MixingStep {
  int origin, ahead;
  float truth, weight;
};

#ifdef KERNEL

// Each function does what its namesake in mixing_rows.cpp does.

FUNCTION float recent_change(struct Recipe recipe, struct Past past, int lag) {
  if (past.count <= lag + (lag > 1 ? 2 : 0)) return INFINITY;
  float sum = 0, weight = 0, plain_sum = 0;
  for (int step = lag; step < past.count; ++step) {
    const float change = fabs(VALUE(step) - VALUE(step - lag));
    sum = CHANGE_DECAY * sum + change;
    weight = CHANGE_DECAY * weight + 1;
    plain_sum += change;
  }
  return fmax(sum / weight, plain_sum / (float)(2 * (past.count - lag)));
}

FUNCTION void write_errors(struct Recipe recipe, struct Past past, int first) {
  const float level = exp(LEVEL(FIRST_LOG_VIEW * EACH_VIEW + 2));
  for (int i = 0; i < 2 * SMOOTHERS; ++i) {
    const float decay = i < SMOOTHERS ? RECENT_DECAY : LASTING_DECAY;
    const float weight = (1 - pow(decay, (float)(past.count - 1))) / (1 - decay);
    const float factor = (weight > 0 ? 1 / (weight * CHANGE) : 0.0f) * (i % SMOOTHERS >= FIRST_LOG_VIEW * EACH_VIEW ? level : 1.0f);
    HISTORY_INPUT(first + i) = log(ERROR(i) * factor + LEAST_ERROR);
  }
}

FUNCTION void write_summaries(struct Recipe recipe, struct Past past, int first) {
  const float count = (float)past.count, season = (float)past.season;
  float rises = 0, falls = 0, zeros = 0;
  for (int step = 0; step < past.count; ++step) {
    rises += step > 0 && VALUE(step) > VALUE(step - 1) ? 1.0f : 0.0f;
    falls += step > 0 && VALUE(step) < VALUE(step - 1) ? 1.0f : 0.0f;
    zeros += VALUE(step) == 0 ? 1.0f : 0.0f;
  }
  HISTORY_INPUT(first++) = log(CHANGE) / 3;
  HISTORY_INPUT(first++) = log(fmin(count, 1000.0f)) - 3.5f;
  HISTORY_INPUT(first++) = 1 / count;
  HISTORY_INPUT(first++) = log(limited(count / season, 0.5f, 16.0f)) - 1.5f;
  HISTORY_INPUT(first++) = log(fmin(season, 168.0f)) / 2;
  HISTORY_INPUT(first++) = season > 1 ? 1.0f : 0.0f;
  HISTORY_INPUT(first++) = LOW >= 0 ? 1.0f : 0.0f;
  HISTORY_INPUT(first++) = zeros / count;
  HISTORY_INPUT(first++) = VALUE(past.count - 1) == 0 ? 1.0f : 0.0f;
  HISTORY_INPUT(first++) = rises / count;
  HISTORY_INPUT(first++) = falls / count;
}

FUNCTION void write_history(struct Recipe recipe, struct Past past) {
  read_values(recipe, past);
  const int last = past.count - 1;
  CHANGE = LOW == HIGH ? UNSEEN_CHANGE / (float)past.count
                       : fmax(LEAST_CHANGE, fmin(recent_change(recipe, past, 1), recent_change(recipe, past, past.season)));
  for (int age = 1; age <= LATEST; ++age) HISTORY_INPUT(age - 1) = VALUE(last - LESSER(age, last)) - VALUE(last);
  for (int view = 0; view < VIEWS; ++view) {
    smooth_view(recipe, past, view);
    for (int block = 0; block < BLOCKS && view == FIRST_LOG_VIEW; ++block) {
      const int begin = block_age(block), end = LESSER(block_age(block + 1), past.count);
      float sum = 0;
      for (int age = begin; age < end; ++age) sum += exp(VIEW(last - age)) - exp(VIEW(last));
      HISTORY_INPUT(LATEST + block) = end > begin ? sum / (float)(end - begin) : 0.0f;
    }
  }
  for (int i = 0; i < LATEST + BLOCKS; ++i) HISTORY_INPUT(i) = asinh(HISTORY_INPUT(i) / CHANGE) / 2;
  write_errors(recipe, past, LATEST + BLOCKS);
  write_summaries(recipe, past, LATEST + BLOCKS + 2 * SMOOTHERS);
}

FUNCTION void write_step(struct Recipe recipe, struct Past past, int ahead, GLOBAL float* inputs,
                         GLOBAL float* candidates, float* centre, float* unit) {
  write_forecasts(recipe, past, ahead, inputs);
  *centre = median_at(inputs, CANDIDATES);
  for (int i = 0; i < CANDIDATES; ++i) candidates[i] = fabs(inputs[i] - *centre);
  *unit = CHANGE + median_at(candidates, CANDIDATES);
  int next = CANDIDATES;
  float zeros = 0;
  for (int back = 0; back < 5; ++back) {
    const float same = same_phase(recipe, past, ahead, back);
    zeros += same == 0 ? 1.0f : 0.0f;
    if (back > 0) inputs[next++] = same;
  }
  inputs[next++] = VALUE(past.count - 1);
  inputs[next++] = LOW;
  inputs[next++] = HIGH;
  inputs[next++] = 0;
  for (int i = 0; i < next; ++i) {
    const float distance = limited((inputs[i] - *centre) / *unit, -FARTHEST, FARTHEST);
    if (i < CANDIDATES) candidates[i] = distance;
    inputs[i] = asinh(distance);
  }
  const float steps = (float)(ahead + 1);
  inputs[next++] = log(fmin(steps, 168.0f)) - 2;
  inputs[next++] = 1 / steps;
  inputs[next++] = log(fmin(steps / (float)past.season, 64.0f)) / 2;
  inputs[next++] = log(*unit / CHANGE);
  inputs[next++] = zeros / 5;
}

FUNCTION void make_mixing_row(struct Recipe recipe, int row, bool is_first, GLOBAL float* record) {
  GLOBAL const struct MixingPlan* plan = (GLOBAL const struct MixingPlan*)recipe.words;
  GLOBAL const struct MixingOrigin* origins = (GLOBAL const struct MixingOrigin*)(plan + 1);
  GLOBAL const struct MixingStep* steps = (GLOBAL const struct MixingStep*)(origins + plan->origins);
  GLOBAL const float* further = (GLOBAL const float*)(steps + plan->rows);
  GLOBAL const float* highs = further + plan->rows * plan->further;
  const struct MixingStep step = steps[row];
  const struct MixingOrigin origin = origins[step.origin];
  const struct Past past = {highs + origin.first, plan->has_lows ? highs + plan->values + origin.first : 0,
                            origin.count, origin.season, origin.reference};
  // As bits alone, the number would be a subnormal float, which a card may take for 0.
  const float mark = as_float(0x40000000u + (u32)step.origin);
  if (is_first || LAST_ORIGIN != mark) write_history(recipe, past);
  LAST_ORIGIN = mark;

  for (int i = 0; i < HISTORY_INPUTS; ++i) *record++ = HISTORY_INPUT(i);
  for (int i = 0; i < plan->further; ++i) record[STEP_INPUTS + i] = further[row * plan->further + i];
  GLOBAL float* candidates = record + STEP_INPUTS + plan->further;
  float centre, unit;
  write_step(recipe, past, step.ahead, record, candidates, &centre, &unit);
  centre = LOW == HIGH ? 0.0f : fma(SIZE, centre, BASE);
  unit = LOW == HIGH && past.count >= CONSTANT_STEPS ? 0.0f : SIZE * unit;
  candidates[CANDIDATES] = !plan->trains ? centre : unit > 0 ? limited((step.truth - centre) / unit, -100.0f, 100.0f) : NAN;
  candidates[CANDIDATES + 1] = plan->trains ? step.weight : unit;
}

#endif
