// Numbers in (0, 1) from Philox 4x32, the same as the CPU's. A thread fills 16 bytes.

KERNEL(mat_uniform, 256)(GLOBAL real* out, i64 count, u64 key, u32 use) {
  FOR_THREADS(256) {
    const i64 block = (i64)GROUP_X * 256 + thread;
    u32 bits[4];
    random_bits(key, use, block, 0, bits);
#ifdef IS_DOUBLE
    UNROLL for (int i = 0; i < 2; ++i) {
      const i64 whole = (i64)bits[2 * i] << 20 | bits[2 * i + 1] >> 12;
      if (block * 2 + i < count) out[block * 2 + i] = ((real)whole + 0.5) * 0x1p-52;
    }
#else
    UNROLL for (int i = 0; i < 4; ++i) {
      if (block * 4 + i < count) out[block * 4 + i] = ((real)(bits[i] >> 9) + 0.5f) * 0x1p-23f;
    }
#endif
  }
}
