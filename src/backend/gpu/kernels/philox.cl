// What random_bits() in base/random.h gives: Philox 4x32.
FUNCTION void random_bits(u64 seed, u32 use, u64 counter, u32 lane, u32* bits) {
  u32 a = (u32)counter, b = (u32)(counter >> 32), c = use, d = lane;
  u32 low_key = (u32)seed, high_key = (u32)(seed >> 32);
  UNROLL for (int round = 0; round < 10; ++round) {
    const u32 next_a = MUL_HI(0xCD9E8D57u, c) ^ b ^ low_key;
    const u32 next_c = MUL_HI(0xD2511F53u, a) ^ d ^ high_key;
    b = 0xCD9E8D57u * c;
    d = 0xD2511F53u * a;
    a = next_a;
    c = next_c;
    low_key += 0x9E3779B9u;
    high_key += 0xBB67AE85u;
  }
  bits[0] = a;
  bits[1] = b;
  bits[2] = c;
  bits[3] = d;
}

// The word at `place` in a RandomStream.
FUNCTION u32 random_word(u64 seed, u32 use, u64 place, u32 lane) {
  u32 bits[4];
  random_bits(seed, use, place / 4, lane, bits);
  const u32 even = place & 2 ? bits[2] : bits[0], odd = place & 2 ? bits[3] : bits[1];
  return place & 1 ? odd : even;
}
