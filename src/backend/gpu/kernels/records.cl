// Finds a part's rows.

// The word at `place` in an epoch's stream, scaled to below `limit`.
FUNCTION u32 shuffle_entry(u64 seed, u32 epoch, u64 place, u32 limit) {
  return MUL_HI(random_word(seed, DRAW_SHUFFLE, place, epoch), limit);
}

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
      high += shuffle_entry(seed, epoch, 2 * (u64)low + round, highs);
      if (high >= highs) high -= highs;
      low ^= shuffle_entry(seed, epoch, 2 * (lows + high) + round, (u32)lows);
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
