#pragma once

// What CUDA C++ gives a kernel, for the host's compiler. It includes no library header: that keeps
// it quick, and a kernel from using what NVRTC lacks.

#include "entry.h"

#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(threads)

static shoal::fake::Position fake_position;
#define threadIdx fake_position.thread
#define blockIdx fake_position.group
#define gridDim fake_position.groups
#define __syncthreads() fake_position.barrier()
#define __syncwarp() fake_position.meet_warp(nullptr)

// The compiler puts this in place of the instruction.
inline void fake_mma(const shoal::fake::Fragments& own) {
  fake_position.meet_warp(&own);
}

struct alignas(8) float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
float4 local_block[(shoal::fake::kLocalBytes + shoal::fake::kLocalGuard) / 16];

#define make_float4(x, y, z, w) (float4{float(x), float(y), float(z), float(w)})
#define __umulhi(a, b) unsigned((1ULL * unsigned(a) * unsigned(b)) >> 32)
#define __uint_as_float(bits) __builtin_bit_cast(float, unsigned(bits))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, float(x))
#define __fdividef(a, b) (float(a) / float(b))
#define __expf(x) __builtin_expf(x)
#define __logf(x) __builtin_logf(x)
#define isnan(x) bool(__builtin_isnan(x))
#define isinf(x) bool(__builtin_isinf(x))
#define isfinite(x) bool(__builtin_isfinite(x))
#define signbit(x) bool(__builtin_signbit(x))

// clang-format off
#define FAKE_MATH(name)                                            \
  template <class... T> inline auto name(T... x) {                 \
    if constexpr ((__is_same(T, float) && ...)) return __builtin_##name##f(x...); \
    else return __builtin_##name(x...);                            \
  }
FAKE_MATH(acos) FAKE_MATH(acosh) FAKE_MATH(asin) FAKE_MATH(asinh) FAKE_MATH(atan) FAKE_MATH(atan2)
FAKE_MATH(atanh) FAKE_MATH(cbrt) FAKE_MATH(ceil) FAKE_MATH(copysign) FAKE_MATH(cos) FAKE_MATH(cosh)
FAKE_MATH(erf) FAKE_MATH(erfc) FAKE_MATH(exp) FAKE_MATH(exp10) FAKE_MATH(exp2) FAKE_MATH(expm1)
FAKE_MATH(fabs) FAKE_MATH(floor) FAKE_MATH(fma) FAKE_MATH(fmax) FAKE_MATH(fmin) FAKE_MATH(fmod)
FAKE_MATH(hypot) FAKE_MATH(lgamma) FAKE_MATH(log) FAKE_MATH(log10) FAKE_MATH(log1p) FAKE_MATH(log2)
FAKE_MATH(pow) FAKE_MATH(rint) FAKE_MATH(round) FAKE_MATH(sin) FAKE_MATH(sinh) FAKE_MATH(sqrt)
FAKE_MATH(tan) FAKE_MATH(tanh) FAKE_MATH(tgamma) FAKE_MATH(trunc)

inline float sinpi(float x) { return float(sin(3.141592653589793 * x)); }
template <class T> T rsqrt(T x) { return 1 / sqrt(x); }
template <class T> T abs(T x) { return x < 0 ? -x : x; }
template <class A, class B> auto min(A a, B b) { return b < a || a != a ? b : a; }
template <class A, class B> auto max(A a, B b) { return b > a || a != a ? b : a; }
// The threads of a kernel take turns.
inline void atomicAdd(int* to, int value) { *to += value; }
inline void atomicMax(int* to, int value) { *to = max(*to, value); }
// clang-format on

template <class T>
constexpr int kFakeSize = sizeof(T);
template <class T>
constexpr int kFakeSize<T*> = -int(sizeof(T*));

template <auto kKernel>
struct FakeCall;
template <class... T, void (*kKernel)(T...)>
struct FakeCall<kKernel> {
  static constexpr int kSizes[] = {kFakeSize<T>..., 0};

  static void run(void** arguments) {
    struct InOrder {  // Braces evaluate from left to right.
      InOrder(T... values) { kKernel(values...); }
    } call{*static_cast<T*>(*arguments++)...};
  }
};

#define FAKE_ENTRY(name)                                                          \
  shoal::fake::Entry entry_of_##name{FakeCall<name>::run, FakeCall<name>::kSizes, \
                                     &threads_of_##name, &fake_position, (char*)local_block};
