// Finds a part's rows.

// The row at a position: what Permutation in base/random.h gives, with each entry of its tables
// drawn as it is needed.
FUNCTION i64 row_at(GLOBAL const struct Part* part, i64 position) {
  const int bits = part->low_bits;
  if (bits < 0) return position;
  const u64 size = part->size, seed = part->seed, lows = (u64)1 << bits;
  const u32 highs = (u32)((size + lows - 1) >> bits), epoch = part->epoch;
  u64 x = position;
  do {
    u32 high = (u32)(x >> bits), low = (u32)(x & (lows - 1));
    for (int round = 0; round < 2; ++round) {
      u64 draw = 2 * (u64)low + round;
      high += high_product(random_word(seed, DRAW_SHUFFLE, draw / 4, epoch, (u32)draw % 4), highs);
      if (high >= highs) high -= highs;
      draw = 2 * (lows + high) + round;
      low ^= high_product(random_word(seed, DRAW_SHUFFLE, draw / 4, epoch, (u32)draw % 4), (u32)lows);
    }
    x = (u64)high << bits | low;
  } while (x >= size);
  return x;
}

// `pitch` is the floats in a record, a multiple of 4.
FUNCTION GLOBAL const float4* record_at(GLOBAL const struct Part* part, i64 position, int pitch,
                                        GLOBAL const float* held, GLOBAL const float* streamed) {
  const i64 place = part->records + row_at(part, position) * pitch;
  return (GLOBAL const float4*)((part->streamed ? streamed : held) + place);
}
