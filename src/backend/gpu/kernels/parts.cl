// The kernels around a net's layers, which are the same for every net: what goes into parts, and
// what becomes of their gradients. `size` is a net's weights with their padding.

// These mostly wait for memory. Left alone, NVIDIA's compiler saves registers by not overlapping loads.
#ifdef __CUDA_ARCH__
#undef BOUNDS
#define BOUNDS(threads) __launch_bounds__(threads, 2)
#endif

#define FOR_EACH(i, count)                                             \
  for (i64 i = (i64)GROUP_Y * THREADS_OF(256) + THREAD; i < (count); \
       i += (i64)GROUPS_Y * THREADS_OF(256))

FUNCTION float moved_toward(float from, float to, float share) {
  return fma(share, to - from, from);
}

KERNEL(move_weights, 256)(GLOBAL const struct Move* moves, GLOBAL const float* from, GLOBAL float* to) {
  const struct Move move = moves[GROUP_X];
  if (move.share == 0) {  // They need not be floats.
    FOR_EACH(i, move.count) ((GLOBAL u32*)to)[move.to + i] = ((GLOBAL const u32*)from)[move.from + i];
  } else {
    FOR_EACH(i, move.count) to[move.to + i] = moved_toward(from[move.from + i], from[move.toward + i], move.share);
  }
}

// An InitialWeights::Run.
struct DrawnRun {
  int first, count, draw;
  float bound, added;
};

// It draws as InitialWeights::values() does. Each weight has one thread, whichever runs it is in.
KERNEL(start_nets, 256)(GLOBAL const struct Start* starts, GLOBAL float* states) {
  const struct Start own = starts[GROUP_X];
  GLOBAL float* state = states + own.state;
  FOR_EACH(i, own.size) {
    state[i] = i < own.count ? states[own.from + i] : 0.0f;
    state[own.size + i] = own.slot;
    state[2 * own.size + i] = 0;
  }
  const int threads = GROUPS_Y * THREADS_OF(256), thread = GROUP_Y * THREADS_OF(256) + THREAD;
  for (int r = 0; r < own.run_count; ++r) {
    const struct DrawnRun run = ((GLOBAL const struct DrawnRun*)(states + own.runs))[r];
    for (i64 i = (thread + threads - run.first % threads) % threads; i < run.count; i += threads) {
      const i64 draw = run.draw + i;
      const int centred = (int)(random_word(own.seed, DRAW_WEIGHTS, draw, 0) ^ 0x80000000u);
      state[run.first + i] += run.bound != 0 ? run.bound * ((float)centred * 0x1p-31f) : run.added;
    }
  }
}

// Lays the parts' weights side by side, as the layers need them.
KERNEL(collect_weights, 256)(GLOBAL const struct Part* parts, GLOBAL const float* states, i64 count,
                             i64 size, GLOBAL float* out) {
  FOR_EACH(i, count) out[GROUP_X * size + i] = states[parts[GROUP_X].weights + i];
}

// Fills a tile for each part, with zeros beyond its rows. A group takes 64 rows of 256 fields.
KERNEL(collect_rows, 256)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                          GLOBAL const float* streamed, int fields, int rows, GLOBAL float* out,
                          i64 stride, i64 net_stride) {
  GLOBAL const struct Part* part = parts + GROUP_Z;
  const int across = (fields + 255) / 256;
  FOR_THREADS(256) {
    const int row = GROUP_X / across * 64 + thread % 64, first = GROUP_X % across * 256;
    if (row >= rows) continue;
    const bool inside = row < part->rows;
    GLOBAL const float4* record =
        (GLOBAL const float4*)record_of(*part, row_at(part, part->first + (inside ? row : 0)), held, streamed);
    const int own = first + thread / 64 * 4;
    float values[16][4];  // So that the loads overlap.
    UNROLL for (int j = 0; j < 16; ++j)
      unpack4(inside && own + 16 * j < fields ? record[own / 4 + 4 * j] : FLOAT4(0, 0, 0, 0), values[j]);
    UNROLL for (int j = 0; j < 16; ++j) {
      UNROLL for (int i = 0; i < 4; ++i) {
        const int field = own + 16 * j + i;
        if (field < fields) out[GROUP_Z * net_stride + field * stride + row] = values[j][i];
      }
    }
  }
}

// Adds up to `most` of `count` terms, whose loads overlap.
FUNCTION void add_terms(GLOBAL const float* from, i64 step, int count, int most, float* sum, float* excess) {
  float values[32];
  UNROLL for (int i = 0; i < most; ++i) values[i] = i < count ? from[i * step] : 0.0f;
  UNROLL for (int i = 0; i < most; ++i) {
    if (i < count) add_compensated(values[i], sum, excess);
  }
}

// A compensated sum in the parts' own order, so it neither stalls nor shows how they were launched.
KERNEL(sum_parts, 256)(GLOBAL const struct Summing* summings, GLOBAL const float* gradients,
                       GLOBAL const float* losses, i64 count, i64 size, GLOBAL const float* movable,
                       GLOBAL float* states) {
  const struct Summing own = summings[GROUP_X];
  FOR_EACH(item, count + 1) {
    const bool is_loss = item == count;
    const i64 step = is_loss ? 2 : size;
    GLOBAL const float* from = (is_loss ? losses : gradients + item) + own.first * step;
    GLOBAL float* total = states + own.total + (is_loss ? size : item);
    float sum = own.begins ? 0.0f : total[0];
    float excess = own.begins ? 0.0f : total[size + 2];
    int part = 0;
    for (; part + 32 <= own.parts; part += 32) add_terms(from + part * step, step, 32, 32, &sum, &excess);
    for (; part < own.parts; part += 4) add_terms(from + part * step, step, own.parts - part, 4, &sum, &excess);
    total[0] = is_loss || !movable || movable[item] != 0 ? sum : 0.0f;
    total[size + 2] = excess;
  }
}

#define LOCAL_BYTES_sum_squares 1024
KERNEL(sum_squares, 256)(GLOBAL const struct StepLaunch* launches, i64 count, i64 size, GLOBAL float* states) {
  LOCAL_MEMORY(sum_squares, float, shares);
  GLOBAL float* total = states + launches[GROUP_X].total;
  const float scale = launches[GROUP_X].scale;
  float sum = 0;
  for (i64 first = 4 * THREAD; first < count; first += 16 * 4 * THREADS_OF(256)) {
    float values[16][4];  // So that the loads overlap.
    UNROLL for (int j = 0; j < 16; ++j) {
      const i64 at = first + j * 4 * THREADS_OF(256);
      unpack4(at + 4 <= count ? *(GLOBAL const float4*)(total + at) : FLOAT4(0, 0, 0, 0), values[j]);
    }
    UNROLL for (int j = 0; j < 16; ++j) {
      UNROLL for (int i = 0; i < 4; ++i) sum += values[j][i] * scale * (values[j][i] * scale);
    }
  }
  if (THREAD < count % 4) sum += total[count - 1 - THREAD] * scale * (total[count - 1 - THREAD] * scale);
  shares[THREAD] = sum;
  BARRIER();
  if (THREAD == 0) total[size + 1] = local_sum(shares, THREADS_OF(256));
}

// Takes a step of each net, from its total. The host queues many steps unseen, but those after a loss
// that is not finite must not be taken, and those after a fallback must run in order. Both are void.
KERNEL(update, 256)(GLOBAL const struct StepLaunch* launches, GLOBAL const struct Step* steps, i64 count,
                    i64 size, GLOBAL const float* movable, GLOBAL float* states,
                    GLOBAL struct Tally* tallies, GLOBAL float* results) {
  GLOBAL const struct StepLaunch* own = launches + GROUP_X;
  GLOBAL const float* total = states + own->total;
  GLOBAL float* state = states + own->part.weights;
  const struct Rule rule = own->rule;
  const float loss = total[size] * own->scale;
  const int turn = own->turn;
  GLOBAL float* losses = results + own->results + 1;
  GLOBAL float* halts = losses + own->count;
  const bool is_first_thread = GROUP_Y == 0 && THREAD == 0;
  if (turn > 0 && halts[turn - 1] != 0) {
    if (is_first_thread) halts[turn] = 1;
    return;
  }
  if (is_first_thread) {
    const bool goes_on = IS_FINITE(loss) && !(tallies && tallies[GROUP_X].fallbacks > 0);
    losses[turn] = loss;
    halts[turn] = goes_on ? 0.0f : 1.0f;
    if (tallies && !goes_on) tallies[GROUP_X].is_void = 1;
  }
  if (!IS_FINITE(loss)) return;
  FOR_EACH(i, own->carried) states[own->carry + i] = states[own->carry + own->carried + i];
  struct Step step = steps[own->steps + turn];
  step.loss_rose = loss > (turn > 0 ? losses[turn - 1] : own->last_loss) ? 1.0f : 0.0f;
  if (rule.clip > 0) step.gradient_scale = LESSER(rule.clip / sqrt(total[size + 1]), 1.0f);
  FOR_EACH(i, count) {
    float weight = state[i], slot0 = state[size + i], slot1 = state[2 * size + i];
    if (!movable || movable[i] != 0) {
      apply_rule(own->optimizer, rule, step, total[i] * own->scale, &weight, &slot0, &slot1);
      if (step.l1_step > 0 && i < rule.l1_weights) weight = soft_threshold(weight, step.l1_step);
    }
    state[i] = weight;
    state[size + i] = slot0;
    state[2 * size + i] = slot1;
    if (!(fabs(weight) < UNSOUND)) results[own->results] = 1;
  }
}

// What Particles::move() in optim/particles.h does, in the weights' own units.
KERNEL(move_particles, 256)(GLOBAL const struct ParticleStep* updates, GLOBAL float* states) {
  const struct ParticleStep own = updates[GROUP_X];
  FOR_EACH(i, own.count) {
    const float spread = states[own.limits + i], fastest = states[own.limits + own.count + i];
    if (spread == 0) continue;
    u32 bits[4];
    random_bits(own.seed, DRAW_SEARCH, (u64)own.generation << 32 | i, own.particle, bits);
    const float r1 = (float)bits[0] * 0x1p-32f, r2 = (float)bits[1] * 0x1p-32f;
    const float x = states[own.point + i], best = states[own.own + i];
    const float pull = own.c1 * r1 * (best - x) + own.c2 * r2 * (states[own.guide + i] - x);
    const float step = fmin(fastest, fmax(-fastest, own.inertia * states[own.velocity + i] + pull));
    const float goal = own.scatters ? best + spread * 2.4494897f * (r1 - r2) : x + step;
    const float to = fmin(own.bound, fmax(-own.bound, goal));
    if (!own.scatters) states[own.velocity + i] = to - x;  // A wall takes the speed away.
    states[own.point + i] = to;
  }
}
