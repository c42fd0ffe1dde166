// The kernels that keep a net in local memory, a work-group for each net or part. They call
// run_forward(), run_heads(), run_backward() and place_of(), which are generated for the net.
//
// Local memory holds the units, then SHARES (a float for each thread, and their sum), then WEIGHTS
// and GRADIENT, which are PADDED floats each. SIZE is the net's weights as the host pads them.

// For each float of the weights that is this thread's. There are at most OWN.
#define OWN ((PADDED + THREADS - 1) / THREADS)
#define FOR_OWN(thread, i, at) for (int i = 0, at = thread; i < OWN; ++i, at += THREADS) if (at < PADDED)

// The optimizer's slots stay in registers for a whole launch, if there are few enough.
#if OWN <= 20
#define SLOTS_ON_CHIP 1
#define UNROLL_OWN UNROLL
#else
#define SLOTS_ON_CHIP 0
#define UNROLL_OWN
#endif

STAGE void load_weights(int thread, LOCAL float* memory, GLOBAL const float* weights, bool trains) {
  FOR_OWN(thread, i, at) {
    const int place = place_of(at);
    memory[WEIGHTS + at] = place == NOWHERE ? 0.0f : weights[place];
    if (trains) memory[GRADIENT + at] = 0;
  }
}

FUNCTION bool is_movable(GLOBAL const float* movable, int at) {
  if (!HOLDS_WEIGHTS) return true;
  const int place = place_of(at);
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
    load_rows(THREAD, memory, rows, part, first + done, held, streamed);
    BARRIER();
    run_forward(memory, rows, dropping, true);
    run_heads(memory, rows, true, sums);
    memory[SHARES + THREAD] = sums[0];
    BARRIER();
    if (THREAD == THREADS / 2) memory[SHARES + THREADS] = local_sum(memory + SHARES, THREADS);
    run_backward(memory, rows, dropping, done > 0);
    done += TILE;
  } while (done < count);
  return memory[SHARES + THREADS];
}

STAGE void update_own(int thread, int optimizer, LOCAL float* memory, struct Rule rule, struct Step step,
                         float scale, GLOBAL const float* movable, float* slots0, float* slots1,
                         GLOBAL float* state) {
  UNROLL_OWN FOR_OWN(thread, i, at) {
    const int place = SLOTS_ON_CHIP ? i : place_of(at);
    if (place == NOWHERE || !is_movable(movable, at)) continue;
    float weight = memory[WEIGHTS + at];
    float slot0 = SLOTS_ON_CHIP ? slots0[place] : state[SIZE + place];
    float slot1 = SLOTS_ON_CHIP ? slots1[place] : state[2 * SIZE + place];
    apply_rule(optimizer, rule, step, memory[GRADIENT + at] * scale, &weight, &slot0, &slot1);
    if (step.l1_step > 0 && place_of(at) < rule.l1_weights)
      weight = soft_threshold(weight, step.l1_step);
    memory[WEIGHTS + at] = weight;
    if (SLOTS_ON_CHIP) {
      slots0[place] = slot0;
      slots1[place] = slot1;
    } else {
      state[SIZE + place] = slot0;
      state[2 * SIZE + place] = slot1;
    }
  }
}

KERNEL(train, THREADS)(GLOBAL const struct StepLaunch* launches, GLOBAL const struct Step* steps,
                       GLOBAL const float* held, GLOBAL const float* streamed, float dropout,
                       GLOBAL const float* movable, GLOBAL float* states, GLOBAL float* results) {
  LOCAL_MEMORY(train, float, memory);
  GLOBAL const struct StepLaunch* own = launches + GROUP_X;
  GLOBAL float* state = states + own->part.weights;
  load_weights(THREAD, memory, state, true);
  float slots0[SLOTS_ON_CHIP ? OWN : 1], slots1[SLOTS_ON_CHIP ? OWN : 1];
#if SLOTS_ON_CHIP
  UNROLL FOR_OWN(THREAD, i, at) {
    const int place = place_of(at);
    slots0[i] = place == NOWHERE ? 0.0f : state[SIZE + place];
    slots1[i] = place == NOWHERE ? 0.0f : state[2 * SIZE + place];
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
        const float scaled = is_movable(movable, at) ? memory[GRADIENT + at] * scale : 0.0f;
        squares = fma(scaled, scaled, squares);
      }
      memory[SHARES + THREAD] = squares;
    }
    BARRIER();
    struct Step step = steps[own->steps + taken];
    step.loss_rose = loss > last_loss ? 1.0f : 0.0f;
    last_loss = loss;
    if (rule.clip > 0)
      step.gradient_scale = LESSER(QUOTIENT(rule.clip, sqrt(local_sum(memory + SHARES, THREADS))), 1.0f);
    // The next step's first barrier comes before anything reads the weights.
#define UPDATE_BY(name)                         \
  if (goes_on && own->optimizer == RULE_##name) \
  update_own(THREAD, RULE_##name, memory, rule, step, scale, movable, slots0, slots1, state)
    UPDATE_BY(adam);
    UPDATE_BY(sgd);
    UPDATE_BY(rprop);
  } while (goes_on && ++taken < own->count);

  UNROLL_OWN FOR_OWN(THREAD, i, at) {
    const int place = place_of(at);
    if (place == NOWHERE) continue;
    state[place] = memory[WEIGHTS + at];
    if (!(fabs(memory[WEIGHTS + at]) < UNSOUND)) results[own->results] = 1;
#if SLOTS_ON_CHIP
    state[SIZE + place] = slots0[i];
    state[2 * SIZE + place] = slots1[i];
#endif
  }
}

// Each of `sums` takes the room of two floats, as for Ops::loss.
KERNEL(differentiate, THREADS)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                               GLOBAL const float* streamed, GLOBAL const float* states,
                               float dropout, GLOBAL float* gradients, GLOBAL float* sums) {
  LOCAL_MEMORY(differentiate, float, memory);
  GLOBAL const struct Part* part = parts + GROUP_X;
  load_weights(THREAD, memory, states + part->weights, true);
  const float loss =
      backprop(memory, part, part->first, part->rows, held, streamed, dropout, part->dropout_key);
  if (THREAD == 0) sums[2 * GROUP_X] = loss;
  FOR_OWN(THREAD, i, at) {
    const int place = place_of(at);
    if (place != NOWHERE) gradients[(i64)GROUP_X * SIZE + place] = memory[GRADIENT + at];
  }
}

// Unless it is null, `outputs` is filled as parts x outputs x `stride`.
KERNEL(evaluate, THREADS)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                          GLOBAL const float* streamed, GLOBAL const float* states,
                          GLOBAL float* outputs, i64 stride, GLOBAL float* sums) {
  LOCAL_MEMORY(evaluate, float, memory);
  GLOBAL const struct Part* part = parts + GROUP_X;
  load_weights(THREAD, memory, states + part->weights, false);
  const struct Dropping none = {0.0f, 0, 0};
  float own[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) own[i] = 0;
  int done = 0;
  do {
    const int rows = LESSER(TILE, part->rows - done);
    load_rows(THREAD, memory, rows, part, part->first + done, held, streamed);
    BARRIER();
    run_forward(memory, rows, none, false);
    for (int item = THREAD; outputs && item < OUTPUTS * TILE; item += THREADS) {
      const int unit = item / TILE, row = item % TILE;
      if (row < rows)
        outputs[((i64)GROUP_X * OUTPUTS + unit) * stride + done + row] = memory[ANSWERS + unit * PITCH + row];
    }
    BARRIER();
    run_heads(memory, rows, false, own);
    BARRIER();
    done += TILE;
  } while (done < part->rows);
  UNROLL for (int i = 0; i < SUMS; ++i) {
    memory[SHARES + THREAD] = own[i];
    BARRIER();
    if (THREAD == 0) sums[2 * ((i64)i * GROUPS_X + GROUP_X)] = local_sum(memory + SHARES, THREADS);
    BARRIER();
  }
}
