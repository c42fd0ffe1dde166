// The steps of `ga`, `pgpe` and `snes`. nets/search_source.cpp puts their formulas before this.

#ifndef __OPENCL_VERSION__
FUNCTION u32 rotate(u32 x, u32 by) { return x << by | x >> (32 - by); }
#endif

FUNCTION u32 first_state(GLOBAL const struct SearchStep* own, u32 stream, int word, int lane) {
  u32 bits[4];
  random_bits(own->seed, DRAW_SEARCH, 4 * own->generation + word, stream, bits);
  return lane == 0 ? bits[0] : lane == 1 ? bits[1] : lane == 2 ? bits[2] : bits[3];
}

// One lane of a Noise of optim/noise.h. It writes the 16 bits of each number, as a float.
FUNCTION void draw_lane(GLOBAL const struct SearchStep* own, i64 stream, int lane, GLOBAL float* states) {
  u32 a = first_state(own, (u32)stream, 0, lane), b = first_state(own, (u32)stream, 1, lane);
  u32 c = first_state(own, (u32)stream, 2, lane), d = first_state(own, (u32)stream, 3, lane);
  for (int vector = -1; vector < own->vectors; ++vector) {
    const i64 length = vector < 0 ? own->dice : own->dimensions;
    const i64 out = own->noise + (stream * own->vectors + vector) * own->dimensions;
    for (i64 first = 0; first < length; first += NOISE_BLOCK) {
      const int count = (int)LESSER(NOISE_BLOCK, length - first), words = (count + 1) / 2;
      for (int word = lane; word - lane < words; word += NOISE_LANES) {
        const u32 bits = rotate(a + d, 7u) + a, shifted = b << 9;
        c ^= a;
        d ^= b;
        b ^= c;
        a ^= d;
        c ^= shifted;
        d = rotate(d, 11u);
        if (vector < 0 || word >= words) continue;
        states[out + first + word] = (float)(bits >> 16);
        if (words + word < count) states[out + first + words + word] = (float)(bits & 0xFFFF);
      }
    }
  }
}

#define NORMAL(vector, i) normals[(int)states[own->noise + (vector) * own->dimensions + (i)] >> (16 - NORMAL_BITS)]
#define UNIFORM(vector, i) ((states[own->noise + (vector) * own->dimensions + (i)] + 0.5f) * 0x1p-16f)

// As CandidateWeights::place(), but every weight stays sound.
FUNCTION void place(GLOBAL const struct SearchStep* own, i64 candidate, i64 i, float coordinate, GLOBAL float* states) {
  GLOBAL const float* space = states + own->space + i;
  const float weight = space[0] + space[own->dimensions] * coordinate;
  states[own->candidate + candidate * own->weights + i + (i64)space[2 * own->dimensions]] =
      fmin(WIDEST, fmax(-WIDEST, weight));
}

FUNCTION void adapt(GLOBAL const struct SearchStep* own, i64 i, GLOBAL const float* normals, GLOBAL float* states) {
  float first = 0, second = 0;
  for (int pair = 0; pair < own->pairs; ++pair) {
    const float x = NORMAL(pair, i);
    first += states[own->values + 2 * pair] * x;
    second += states[own->values + 2 * pair + 1] * x * x;
  }
  GLOBAL float* centre = states + own->point + i;
  GLOBAL float* spread = states + own->spread + i;
  if (own->task == kAdaptPgpe) adapt_pgpe(own->sigma, own->step, first, second, centre, spread, own->dimensions);
  if (own->task == kAdaptSnes) adapt_snes(own->sigma, own->step, first, second, centre, spread, own->dimensions);
}

KERNEL(search, 256)(GLOBAL const struct SearchStep* steps, GLOBAL const float* normals, GLOBAL float* states) {
  GLOBAL const struct SearchStep* own = steps + GROUP_X;
  for (i64 item = (i64)GROUP_Y * THREADS_OF(256) + THREAD; item < own->items;
       item += (i64)GROUPS_Y * THREADS_OF(256)) {
    if (own->task == kDraw) {
      draw_lane(own, item / NOISE_LANES, (int)(item % NOISE_LANES), states);
    } else if (own->task == kPlace) {
      place(own, 0, item, states[own->point + item], states);
    } else if (own->task == kBreed) {
      const float gene = gene_of(states[own->mother + item], states[own->father + item], own->sigma,
                                 NORMAL(0, item), UNIFORM(1, item));
      states[own->point + item] = gene;
      place(own, 0, item, gene, states);
    } else if (own->task == kSample) {
      const i64 candidate = (u32)item / (u32)own->dimensions, i = item - candidate * own->dimensions;
      float coordinate = states[own->point + i];
      if (candidate > 0) {
        coordinate = side_of(coordinate, candidate % 2 ? own->sigma : -own->sigma,
                             states[own->spread + i], NORMAL((candidate - 1) / 2, i));
      }
      place(own, candidate, i, coordinate, states);
    } else {
      adapt(own, item, normals, states);
    }
  }
}
