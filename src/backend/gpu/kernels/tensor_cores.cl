// Matrix products on the tensor cores of NVIDIA's cards, from sm_80 on. It is CUDA only.
//
// They multiply TF32 numbers, which have 11 of a float's 24 significant bits. With TENSOR_PASSES 3,
// a float is the sum of two of those, and a product is the three largest of its four terms. With 1,
// a float is rounded to one.

#define WARP_BARRIER() __syncwarp()

struct Factor {
  u32 high, low;
};

// The instruction ignores an operand's last 13 bits, so adding half of their range rounds it.
FUNCTION struct Factor factor_of(float x) {
  const u32 rounded = as_uint(x) + 0x1000u;
  // That may have carried a NaN over into a zero.
  if (TENSOR_PASSES == 1) return {as_uint(fma(x, 0.0f, as_float(rounded))), 0};
  return {rounded, as_uint(x - as_float(rounded & 0xFFFFE000u))};
}

FUNCTION void mma(float* c, u32 a0, u32 a1, u32 a2, u32 a3, u32 b0, u32 b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

// A whole warp adds the product of a 16 x 16 and a 16 x 8 matrix to 16 x 8 sums. Lane 4g + t has
//
//   a[2 s + h]     row g + 8 h at depth (t, s),
//   b[s]           column g at depth (t, s),
//   sums[2 h + c]  row g + 8 h and column 2 t + c.
//
// The caller chooses which 16 depths the pairs (t, s) stand for. With a `depth` of at most 8, those
// with s = 2 or 3 are left out.
FUNCTION void add_product(float* sums, const struct Factor* a, const struct Factor* b, int depth) {
#define ADD_TERMS(to, left, right)                                                            \
  UNROLL for (int s = 0; s < (depth > 8 ? 4 : 2); s += 2)                                     \
    mma(to, a[2 * s].left, a[2 * s + 1].left, a[2 * s + 2].left, a[2 * s + 3].left, b[s].right, \
        b[s + 1].right)
#if TENSOR_PASSES == 1
  ADD_TERMS(sums, high, high);
#else
  // The instruction rounds its sum toward zero, which would shrink a long one. So it gets a short
  // sum, with the small terms first.
  float own[4] = {0, 0, 0, 0};
  ADD_TERMS(own, low, high);
  ADD_TERMS(own, high, low);
  ADD_TERMS(own, high, high);
  UNROLL for (int i = 0; i < 4; ++i) sums[i] += own[i];
#endif
}
