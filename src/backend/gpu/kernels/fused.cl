// The kernels that keep a net in local memory, a work-group for each net or part. They call
// run_forward(), run_heads() and run_backward(), which are generated for the net, and which multiply
// by fused_layers.cl or fused_tensor_layers.cl.
//
// Local memory holds the units, then SHARES (a float for each thread, and their sums), then WEIGHTS
// and GRADIENT, which are PADDED floats each, and for tensor cores the deltas.

// For each float of the weights that is this thread's. There are at most OWN.
#define OWN ((PADDED + THREADS - 1) / THREADS)
#define FOR_OWN(thread, i, at) \
  for (int i = 0, at = own_at(thread, 0); i < OWN; at = own_at(thread, ++i)) if (PADDED % THREADS == 0 || at < PADDED)

// The optimizer's slots stay in registers for a whole launch, if there are few enough.
#if OWN <= (TENSOR_PASSES ? 52 : 20)
#define SLOTS_ON_CHIP 1
#define UNROLL_OWN UNROLL
#else
#define SLOTS_ON_CHIP 0
#define UNROLL_OWN
#endif

// Where a float of WEIGHTS lies among the host's, which has none for the spare inputs; or NOWHERE.
// Those inputs end each row of the first matrix, and of the one at SKIP.
FUNCTION int place_of(int at, int spare) {
  const int place = padded_place_of(at);
  if (place == NOWHERE) return NOWHERE;
  if (place >= FIRST_UNITS * INPUTS && place < SKIP) return place - FIRST_UNITS * spare;
  const int in_rows = place < SKIP ? place : place - SKIP + FIRST_UNITS * INPUTS;
  return in_rows % INPUTS < INPUTS - spare ? place - in_rows / INPUTS * spare : NOWHERE;
}

// The net's weights, as the host pads them.
FUNCTION int size_of(int spare) {
  const int weights = SKIP + SKIP_UNITS * INPUTS - (FIRST_UNITS + SKIP_UNITS) * spare;
  return (weights + VECTOR_PAD - 1) / VECTOR_PAD * VECTOR_PAD;
}

STAGE void load_weights(int thread, LOCAL float* memory, GLOBAL const float* weights, int spare, bool trains) {
  for (int at = (INPUTS - spare) * PITCH + thread; at < INPUTS * PITCH; at += THREADS) memory[at] = 0;
  FOR_OWN(thread, i, at) {
    const int place = place_of(at, spare);
    memory[WEIGHTS + at] = place == NOWHERE ? 0.0f : weights[place];
    if (trains) memory[GRADIENT + at] = 0;
  }
}

FUNCTION bool is_movable(GLOBAL const float* movable, int at, int spare) {
  if (!HOLDS_WEIGHTS) return true;
  const int place = place_of(at, spare);
  return place != NOWHERE && movable[place] != 0;
}

// Returns the summed loss of `count` rows from position `first`, and sets its gradient.
FUNCTION float backprop(LOCAL float* memory, GLOBAL const struct Part* part, i64 first, int count,
                       GLOBAL const float* held, GLOBAL const float* streamed, float dropout,
                       u32 dropout_key) {
  float sums[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] = 0;
  int done = 0;
  do {
    const int rows = LESSER(TILE, count - done);
    const struct Dropping dropping = {dropout, dropout_key, (u32)(first + done)};
    if (TENSOR_PASSES) BARRIER();  // For the weights, and for whatever still reads the last tile.
    load_rows(THREAD, memory, rows, part, first + done, held, streamed);
    SLICE_BARRIER();
    run_forward(memory, rows, dropping, true);
    run_heads(memory, rows, true, sums);
    memory[SHARES + THREAD] = sums[0];
    SLICE_BARRIER();
    add_up_shares(THREAD, memory);
    run_backward(memory, rows, dropping, done > 0);
    done += TILE;
  } while (done < count);
  return total_of_shares(memory);
}

// With the slots on chip, bit i of `penalized` says whether the L1 penalty acts on own float i.
STAGE void update_own(int thread, int optimizer, LOCAL float* memory, struct Rule rule, struct Step step,
                         float scale, GLOBAL const float* movable, float* slots0, float* slots1,
                         u64 penalized, GLOBAL float* state, int spare) {
  UNROLL_OWN FOR_OWN(thread, i, at) {
    const int place = SLOTS_ON_CHIP ? i : place_of(at, spare);
    if (place == NOWHERE || !is_movable(movable, at, spare)) continue;
    float weight = memory[WEIGHTS + at];
    float slot0 = SLOTS_ON_CHIP ? slots0[place] : state[size_of(spare) + place];
    float slot1 = SLOTS_ON_CHIP ? slots1[place] : state[2 * size_of(spare) + place];
    apply_rule(optimizer, rule, step, memory[GRADIENT + at] * scale, &weight, &slot0, &slot1);
    if (step.l1_step > 0 && (SLOTS_ON_CHIP ? (penalized >> i & 1) != 0 : place < rule.l1_weights))
      weight = soft_threshold(weight, step.l1_step);
    memory[WEIGHTS + at] = weight;
    if (SLOTS_ON_CHIP) {
      slots0[place] = slot0;
      slots1[place] = slot1;
    } else {
      state[size_of(spare) + place] = slot0;
      state[2 * size_of(spare) + place] = slot1;
    }
  }
}

KERNEL(train, THREADS)(GLOBAL const struct StepLaunch* launches, GLOBAL const struct Step* steps,
                       GLOBAL const float* held, GLOBAL const float* streamed, float dropout,
                       GLOBAL const float* movable, GLOBAL float* states, GLOBAL float* results) {
  LOCAL_MEMORY(train, float, memory);
  GLOBAL const struct StepLaunch* own = launches + GROUP_X;
  if (own->count == 0) return;
  GLOBAL float* state = states + own->part.weights;
  const int spare = spare_inputs(&own->part);
  load_weights(THREAD, memory, state, spare, true);
  float slots0[SLOTS_ON_CHIP ? OWN : 1], slots1[SLOTS_ON_CHIP ? OWN : 1];
  u64 penalized = 0;
#if SLOTS_ON_CHIP
  UNROLL FOR_OWN(THREAD, i, at) {
    const int place = place_of(at, spare);
    slots0[i] = place == NOWHERE ? 0.0f : state[size_of(spare) + place];
    slots1[i] = place == NOWHERE ? 0.0f : state[2 * size_of(spare) + place];
    if (place < own->rule.l1_weights) penalized |= (u64)1 << i;
  }
#endif

  float last_loss = own->last_loss;
  bool goes_on = true;
  int taken = 0;
  do {
    const i64 first = own->part.first + (i64)taken * own->part.rows;
    const int rows = (int)LESSER((i64)own->part.rows, own->part.size - first);
    const float scale = QUOTIENT(1.0f, (float)(rows * TARGETS));
    const float loss = scale * backprop(memory, &own->part, first, rows, held, streamed, dropout,
                                       steps[own->steps + taken].dropout_key);
    if (THREAD == 0) results[own->results + 1 + taken] = loss;
    goes_on = IS_FINITE(loss);

    const struct Rule rule = own->rule;
    if (rule.clip > 0) {
      float squares = 0;
      FOR_OWN(THREAD, i, at) {
        const float scaled = is_movable(movable, at, spare) ? memory[GRADIENT + at] * scale : 0.0f;
        squares = fma(scaled, scaled, squares);
      }
      memory[SHARES + THREAD] = squares;
    }
    if (!TENSOR_PASSES || rule.clip > 0) BARRIER();
    struct Step step = steps[own->steps + taken];
    step.loss_rose = loss > last_loss ? 1.0f : 0.0f;
    last_loss = loss;
    READ_ANEW(penalized);
    if (rule.clip > 0)
      step.gradient_scale = LESSER(QUOTIENT(rule.clip, sqrt(local_sum(memory + SHARES, THREADS))), 1.0f);
    // The next step's first barrier comes before anything reads the weights.
#define UPDATE_BY(name)                         \
  if (goes_on && own->optimizer == RULE_##name) \
  update_own(THREAD, RULE_##name, memory, rule, step, scale, movable, slots0, slots1, penalized, state, spare)
    UPDATE_BY(adam);
    UPDATE_BY(sgd);
    UPDATE_BY(rprop);
  } while (goes_on && ++taken < own->count);

  UNROLL_OWN FOR_OWN(THREAD, i, at) {
    const int place = place_of(at, spare);
    if (place == NOWHERE) continue;
    state[place] = memory[WEIGHTS + at];
    if (!(fabs(memory[WEIGHTS + at]) < UNSOUND)) results[own->results] = 1;
#if SLOTS_ON_CHIP
    state[size_of(spare) + place] = slots0[i];
    state[2 * size_of(spare) + place] = slots1[i];
#endif
  }
}

// Each of `sums` takes the room of two floats, as for Ops::loss.
KERNEL(differentiate, THREADS)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                               GLOBAL const float* streamed, GLOBAL const float* states,
                               float dropout, GLOBAL float* gradients, GLOBAL float* sums) {
  LOCAL_MEMORY(differentiate, float, memory);
  GLOBAL const struct Part* part = parts + GROUP_X;
  const int spare = spare_inputs(part);
  load_weights(THREAD, memory, states + part->weights, spare, true);
  const float loss =
      backprop(memory, part, part->first, part->rows, held, streamed, dropout, part->dropout_key);
  if (THREAD == 0) sums[2 * GROUP_X] = loss;
  FOR_OWN(THREAD, i, at) {
    const int place = place_of(at, spare);
    if (place != NOWHERE) gradients[(i64)GROUP_X * size_of(spare) + place] = memory[GRADIENT + at];
  }
}

// Unless it is null, `outputs` is filled as parts x outputs x `stride`. It skips a part of negative size.
KERNEL(evaluate, THREADS)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                          GLOBAL const float* streamed, GLOBAL const float* states,
                          GLOBAL float* outputs, i64 stride, GLOBAL float* sums) {
  LOCAL_MEMORY(evaluate, float, memory);
  GLOBAL const struct Part* part = parts + GROUP_X;
  if (part->rows < 0) return;
  const int spare = spare_inputs(part);
  load_weights(THREAD, memory, states + part->weights, spare, false);
  if (TENSOR_PASSES) BARRIER();
  const struct Dropping none = {0.0f, 0, 0};
  float own[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) own[i] = 0;
  int done = 0;
  do {
    const int rows = LESSER(TILE, part->rows - done);
    load_rows(THREAD, memory, rows, part, part->first + done, held, streamed);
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
  } while (done < part->rows);
  UNROLL for (int i = 0; i < SUMS; ++i) {
    memory[SHARES + THREAD] = own[i];
    BARRIER();
    if (THREAD == 0) sums[2 * ((i64)i * GROUPS_X + GROUP_X)] = local_sum(memory + SHARES, THREADS);
    BARRIER();
  }
}
