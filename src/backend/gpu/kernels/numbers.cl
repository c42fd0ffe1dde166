// Arithmetic that the kernels of nets share.

// Within two units in the last place, as OpenCL's own are, and several times quicker. As on the CPU,
// subnormal numbers count as 0.
#ifdef __CUDA_ARCH__
FUNCTION float QUOTIENT(float a, float b) {
  asm("div.approx.ftz.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
FUNCTION float ROOT(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#else
#define QUOTIENT(a, b) ((a) / (b))
#define ROOT(x) sqrt(x)
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define IS_FINITE(x) (fabs(x) <= FLT_MAX)

FUNCTION void unpack2(float2 from, float* to) {
  to[0] = from.x;
  to[1] = from.y;
}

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

// `excess` is what rounding has added to `sum` so far.
FUNCTION void add_compensated(float value, float* sum, float* excess) {
  const float term = value - *excess;
  const float next = *sum + term;
  *excess = (next - *sum) - term;
  *sum = next;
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
