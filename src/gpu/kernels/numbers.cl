// Arithmetic that the kernels of nets share.

// Within two units in the last place, as OpenCL's own division is, and several times quicker.
#ifdef __CUDA_ARCH__
#define QUOTIENT(a, b) __fdividef(a, b)
#else
#define QUOTIENT(a, b) ((a) / (b))
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define IS_FINITE(x) (fabs(x) <= FLT_MAX)

FUNCTION void unpack4(float4 from, float* to) {
  to[0] = from.x;
  to[1] = from.y;
  to[2] = from.z;
  to[3] = from.w;
}

FUNCTION float4 pack4(const float* from) {
  return FLOAT4(from[0], from[1], from[2], from[3]);
}

// Of `count` floats, a multiple of 4.
FUNCTION float local_sum(LOCAL const float* values, int count) {
  float sums[4] = {0, 0, 0, 0};
  for (int i = 0; i < count; i += 4) {
    float some[4];
    unpack4(*(LOCAL const float4*)(values + i), some);
    UNROLL for (int j = 0; j < 4; ++j) sums[j] += some[j];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

FUNCTION u32 high_product(u32 a, u32 b) {
  return (u32)((u64)a * b >> 32);
}

// One of the four words that random_bits() in base/random.h gives.
FUNCTION u32 random_word(u64 seed, u32 use, u64 counter, u32 lane, u32 word) {
  u32 a = (u32)counter, b = (u32)(counter >> 32), c = use, d = lane;
  u32 low_key = (u32)seed, high_key = (u32)(seed >> 32);
  UNROLL for (int round = 0; round < 10; ++round) {
    const u32 next_a = high_product(0xCD9E8D57u, c) ^ b ^ low_key;
    const u32 next_c = high_product(0xD2511F53u, a) ^ d ^ high_key;
    b = 0xCD9E8D57u * c;
    d = 0xD2511F53u * a;
    a = next_a;
    c = next_c;
    low_key += 0x9E3779B9u;
    high_key += 0xBB67AE85u;
  }
  return word == 0 ? a : word == 1 ? b : word == 2 ? c : d;
}

FUNCTION u32 avalanche(u32 x) {
  x = (x ^ (x >> 16)) * 0x85EBCA6Bu;
  x = (x ^ (x >> 13)) * 0xC2B2AE35u;
  return x ^ (x >> 16);
}

// The same choice as the CPU's.
FUNCTION bool is_dropped(float share, u32 key, u32 unit, u32 row) {
  return (float)(avalanche(avalanche(avalanche(key) + unit) + row) >> 8) < share * 16777216.0f;
}
