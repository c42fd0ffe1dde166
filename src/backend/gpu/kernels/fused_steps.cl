// The kernels that take a net's steps and score it. They follow fused.cl.

// The L1 penalty acts on the first matrix, but not on its bias.
FUNCTION bool is_penalized(int thread, int i) {
  if (matrix_at(i * THREADS).start != 0) return false;
  const struct Weight weight = own_weight(matrix_at(0), thread, i);
  return (TENSOR_PASSES || weight.unit < FIRST_UNITS) && weight.input < INPUTS;
}

// Returns whether the thread's weights are sound.
STAGE bool store_state(int thread, LOCAL const float* memory, GLOBAL float* state, int spare, const float* slots) {
  GLOBAL float *firsts = state + size_of(spare), *seconds = firsts + size_of(spare);
  bool is_sound = true;
  FOR_OWN(thread, i) {
    const int place = place_of(thread, i, spare);
    const float weight = memory[WEIGHTS + own_at(thread, i)];
    if (place == NOWHERE) continue;
    state[(u32)place] = weight;
    firsts[(u32)place] = slots[2 * i];
    seconds[(u32)place] = slots[2 * i + 1];
    is_sound &= fabs(weight) < UNSOUND;
  }
  return is_sound;
}

STAGE void update_own(int thread, int optimizer, LOCAL float* memory, struct Rule rule, struct Step step,
                      float scale, GLOBAL const float* movable, const float* gradient, float* slots, int spare) {
  FOR_OWN(thread, i) {
    if (!is_movable(movable, thread, i, spare)) continue;
    const int at = own_at(thread, i);
    float weight = memory[WEIGHTS + at];
    apply_rule(optimizer, rule, step, OWN_GRADIENT(i, at) * scale, &weight, slots + 2 * i, slots + 2 * i + 1);
    if (is_penalized(thread, i)) weight = soft_threshold(weight, step.l1_step);
    memory[WEIGHTS + at] = weight;
  }
}

KERNEL(train, THREADS)(GLOBAL const struct StepLaunch* launches, GLOBAL const struct Step* steps,
                       GLOBAL const float* held, GLOBAL const float* streamed, float dropout,
                       GLOBAL const float* movable, GLOBAL float* states, GLOBAL float* results) {
  LOCAL_MEMORY(train, float, memory);
  GLOBAL const struct StepLaunch* own = launches + GROUP_X;
  if (own->count == 0) return;
  prepare_backprop(THREAD, memory, &own->part);
  float gradient[TENSOR_PASSES ? OWN : 1], slots[2 * OWN];
  load_state(THREAD, memory, &own->part, states, slots);
  BARRIER();

  float last_loss = own->last_loss;
  bool goes_on = true;
  int taken = 0;
  do {
    const i64 first = OWN_PART.first + (i64)taken * OWN_PART.rows;
    const int rows = (int)LESSER((i64)OWN_PART.rows, OWN_PART.size - first);
    const float scale = QUOTIENT(1.0f, (float)(rows * TARGETS));
    const u32 key = dropout > 0 ? steps[own->steps + taken].dropout_key : 0;
    const float loss = scale * backprop(memory, first, rows, held, streamed, dropout, key, gradient);
    if (THREAD == 0) results[own->results + 1 + taken] = loss;
    goes_on = IS_FINITE(loss);

    const struct Rule rule = own->rule;
    const int spare = spare_inputs(OWN_PART.fields);
    if (rule.clip > 0) {
      float squares = 0;
      const int thread = THREAD;
      FOR_OWN(thread, i) {
        const float scaled = is_movable(movable, thread, i, spare) ? OWN_GRADIENT(i, own_at(thread, i)) * scale : 0.0f;
        squares = fma(scaled, scaled, squares);
      }
      memory[SHARES + thread] = squares;
    }
    if (!TENSOR_PASSES || rule.clip > 0) BARRIER();
    struct Step step = steps[own->steps + taken];
    step.loss_rose = loss > last_loss ? 1.0f : 0.0f;
    last_loss = loss;
    if (rule.clip > 0)
      step.gradient_scale = LESSER(QUOTIENT(rule.clip, sqrt(local_sum(memory + SHARES, THREADS))), 1.0f);
#define UPDATE_BY(name)                         \
  if (goes_on && own->optimizer == RULE_##name) \
  update_own(THREAD, RULE_##name, memory, rule, step, scale, movable, gradient, slots, spare)
    UPDATE_BY(adam);
    UPDATE_BY(sgd);
    UPDATE_BY(rprop);
    // Without tensor cores, the next step has a barrier before anything reads the weights.
    if (TENSOR_PASSES) BARRIER();
  } while (goes_on && ++taken < own->count);

  if (!store_state(THREAD, memory, states + own->part.weights, spare_inputs(OWN_PART.fields), slots))
    results[own->results] = 1;
}

// Unless it is null, `outputs` is filled as parts x outputs x `stride`. It skips a part of negative size.
KERNEL(evaluate, THREADS)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                          GLOBAL const float* streamed, GLOBAL const float* states,
                          GLOBAL float* outputs, i64 stride, GLOBAL float* sums) {
  LOCAL_MEMORY(evaluate, float, memory);
  GLOBAL const struct Part* part = parts + GROUP_X;
  if (part->rows < 0) return;
  load_state(THREAD, memory, part, states, 0);
  BARRIER();
  const struct Dropping none = {0.0f, 0, 0};
  const struct DrawnWords undrawn = {0, 0};
  float own[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) own[i] = 0;
  int done = 0;
  do {
    const int rows = LESSER(TILE, OWN_PART.rows - done);
    load_rows(THREAD, memory, rows, OWN_PART.first + done, undrawn, held, streamed);
    SLICE_BARRIER();
    run_forward(memory, rows, none, false);
    FOR_ITEMS(THREAD, outputs ? OUTPUTS : 0, item) {
      const int unit = item / SLICE, row = row_of(THREAD, item);
      if (row < rows)
        outputs[((i64)GROUP_X * OUTPUTS + unit) * stride + done + row] = memory[ANSWERS + unit * PITCH + row];
    }
    SLICE_BARRIER();
    run_heads(memory, rows, false, own);
    SLICE_BARRIER();
    done += TILE;
  } while (done < OWN_PART.rows);
  UNROLL for (int i = 0; i < SUMS; ++i) {
    memory[SHARES + THREAD] = own[i];
    BARRIER();
    if (THREAD == 0) sums[2 * ((i64)i * GROUPS_X + GROUP_X)] = local_sum(memory + SHARES, THREADS);
    BARRIER();
  }
}
