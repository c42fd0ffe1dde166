// The number type that formulas are compiled with on the CPU: one vector of floats.

#if defined(SHOAL_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_SIMD_INL_H
#undef SHOAL_CPU_SIMD_INL_H
#else
#define SHOAL_CPU_SIMD_INL_H
#endif

#include <cmath>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "base/sanitizers.h"
#include "nn/architecture.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled early.
#define SHOAL_UNROLL _Pragma("GCC unroll 24")

// With a sanitizer's checks, so much in one function takes many minutes to compile.
#if defined(SHOAL_ASAN) || defined(SHOAL_TSAN)
#define SHOAL_FLATTEN
#else
#define SHOAL_FLATTEN HWY_FLATTEN
#endif

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kVectorPad>;
constexpr Index kLanes = hn::MaxLanes(Tag());

struct Simd {
  using Raw = hn::Vec<Tag>;
  Raw raw;

  HWY_INLINE Simd() : raw(hn::Zero(Tag())) {}
  HWY_INLINE Simd(Raw raw) : raw(raw) {}
  HWY_INLINE Simd(float value) : raw(hn::Set(Tag(), value)) {}

  static HWY_INLINE Simd load(const float* from) { return hn::Load(Tag(), from); }
  HWY_INLINE void store(float* to) const { hn::Store(raw, Tag(), to); }
  [[nodiscard]] HWY_INLINE float sum() const { return hn::GetLane(hn::SumOfLanes(Tag(), raw)); }
};
using Mask = hn::Mask<Tag>;

// clang-format off
HWY_INLINE Simd operator+(Simd a, Simd b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Simd operator-(Simd a, Simd b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Simd operator*(Simd a, Simd b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Simd operator/(Simd a, Simd b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Mask operator<(Simd a, Simd b) { return hn::Lt(a.raw, b.raw); }
HWY_INLINE Mask operator>(Simd a, Simd b) { return hn::Gt(a.raw, b.raw); }
HWY_INLINE Mask equal(Simd a, Simd b) { return hn::Eq(a.raw, b.raw); }
HWY_INLINE Simd fma(Simd a, Simd b, Simd c) { return hn::MulAdd(a.raw, b.raw, c.raw); }
HWY_INLINE Simd minus_product(Simd a, Simd b, Simd c) { return hn::NegMulAdd(b.raw, c.raw, a.raw); }
HWY_INLINE Simd abs(Simd a) { return hn::Abs(a.raw); }
HWY_INLINE Simd sqrt(Simd a) { return hn::Sqrt(a.raw); }
HWY_INLINE Simd select(Mask mask, Simd yes, Simd no) { return hn::IfThenElse(mask, yes.raw, no.raw); }
// clang-format on

/// Keeps the compiler from loading `a` again for each use, which would make loads the bottleneck.
HWY_INLINE Simd in_register(Simd a) {
#if defined(__GNUC__) && HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  asm("" : "+v"(a.raw.raw));
#endif
  return a;
}

/// Keeps the compiler from working out addresses long before their use, which it then spills.
HWY_INLINE float* not_before_now(float* pointer) {
#ifdef __GNUC__
  asm volatile("" : "+r"(pointer));
#endif
  return pointer;
}

// Both return `x` where it is NaN. That is what x86's instructions do; Highway promises nothing.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_INLINE Simd min(Simd limit, Simd x) {
  return hn::Min(limit.raw, x.raw);
}
HWY_INLINE Simd max(Simd limit, Simd x) {
  return hn::Max(limit.raw, x.raw);
}
#else
HWY_INLINE Simd min(Simd limit, Simd x) {
  return select(limit < x, limit, x);
}
HWY_INLINE Simd max(Simd limit, Simd x) {
  return select(limit > x, limit, x);
}
#endif

/// For x <= 0. Highway's Exp is wrong far out of range, and gives a number for NaN.
HWY_INLINE Simd exp_negative(Simd x) {
  return hn::Exp(Tag(), select(x > -100.0F, x, -100.0F).raw);
}

/// For |x| up to about 80, in half the operations. The error is under 2e-7, and grows by 2e-9 |x|.
HWY_INLINE Simd exp_moderate(Simd x) {
  // Adding this rounds to a whole number, and leaves that in the low bits as a biased exponent.
  constexpr float kShift = 0x1.8p23F + 127;
  const Simd shifted = fma(x, 1.44269504F, kShift);
  const Simd r = fma(shifted - kShift, -0.693147181F, x);
  const Simd high =
      fma(fma(fma(r, 0.00829030823F, 0.0418979651F), r, 0.166676365F), r, 0.499991493F);
  const auto bits = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted.raw));
  return fma(fma(high, r, 0.999999707F), r, 1.0F) * hn::BitCast(Tag(), bits);
}

HWY_INLINE Simd log_positive(Simd x) {
  return hn::Log(Tag(), x.raw);
}

/// Beyond this Highway's sine is wrong, and a float holds little of the phase. Both then give NaN.
constexpr float kWidestAngle = 39000;
HWY_INLINE Simd sin(Simd x) {
  const Mask known = abs(x) < kWidestAngle;
  return select(known, hn::Sin(Tag(), select(known, x, 0.0F).raw), NAN);
}
HWY_INLINE Simd cos(Simd x) {
  const Mask known = abs(x) < kWidestAngle;
  return select(known, hn::Cos(Tag(), select(known, x, 0.0F).raw), NAN);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
