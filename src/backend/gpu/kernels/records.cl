// Finds a part's rows.

// The first `count` words of the stream that shuffles a part's epoch, if a kernel has drawn them.
struct DrawnWords {
  LOCAL const u32* words;
  u32 count;
};

// The word at `place` in that stream, scaled to below `limit`.
FUNCTION u32 shuffle_entry(u64 seed, u32 epoch, struct DrawnWords drawn, u64 place, u32 limit) {
  return MUL_HI(place < drawn.count ? drawn.words[place] : random_word(seed, DRAW_SHUFFLE, place, epoch), limit);
}

// The row at a position: what Permutation in base/random.h gives.
FUNCTION i64 row_with(struct DrawnWords drawn, struct Part part, i64 position) {
  const int bits = part.low_bits;
  if (bits < 0) return position;
  const u64 size = part.size, seed = part.seed, lows = (u64)1 << bits;
  const u32 highs = (u32)((size + lows - 1) >> bits), epoch = part.epoch;
  u64 x = position;
  do {
    u32 high = (u32)(x >> bits), low = (u32)(x & (lows - 1));
    for (int round = 0; round < 2; ++round) {
      high += shuffle_entry(seed, epoch, drawn, 2 * (u64)low + round, highs);
      if (high >= highs) high -= highs;
      low ^= shuffle_entry(seed, epoch, drawn, 2 * (lows + high) + round, (u32)lows);
    }
    x = (u64)high << bits | low;
  } while (x >= size);
  return x;
}

FUNCTION i64 row_at(GLOBAL const struct Part* part, i64 position) {
  const struct DrawnWords none = {0, 0};
  return row_with(none, *part, position);
}

// Records are padded to a multiple of 4 floats.
FUNCTION GLOBAL const float* record_of(struct Part part, i64 row, GLOBAL const float* held,
                                       GLOBAL const float* streamed) {
  return (part.streamed ? streamed : held) + part.records + row * ((part.fields + 3) / 4 * 4);
}
