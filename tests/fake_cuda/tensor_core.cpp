#include "tensor_core.h"

#include <cmath>

#include "fake.h"

namespace shoal::fake {
namespace {

/// Where a lane's register lies in a column-major matrix: the steps for lane % 4, for lane / 4, and
/// for each bit of the register's number. They are those that CUTLASS gives for
/// SM80_16x8x8_F32TF32TF32F32_TN, in cute/atom/mma_traits_sm80.hpp.
struct Layout {
  unsigned in_group, group, first_bit, second_bit;

  [[nodiscard]] unsigned place(unsigned lane, unsigned i) const {
    return lane % 4 * in_group + lane / 4 * group + i % 2 * first_bit + i / 2 * second_bit;
  }
};
constexpr Layout kA{16, 1, 8, 64};  ///< 16 rows x a depth of 8.
constexpr Layout kB{8, 1, 32, 0};   ///< 8 columns x a depth of 8.
constexpr Layout kC{32, 1, 16, 8};  ///< 16 rows x 8 columns.

double as_tf32(unsigned bits) {
  return __builtin_bit_cast(float, bits & 0xFFFFE000U);
}

/// PTX leaves the rounding of the sum open. This is the choice whose errors do not cancel.
float toward_zero(double sum) {
  const auto nearest = static_cast<float>(sum);
  return __builtin_fabs(nearest) > __builtin_fabs(sum) ? std::nextafter(nearest, 0.0F) : nearest;
}

}  // namespace

void multiply_fragments(std::span<const Fragments* const, kWarpThreads> lanes) {
  static const unsigned kDepth = setting("FAKE_CUDA_WRONG_MMA", 0) != 0 ? 7 : 8;
  double a[16 * 8];
  double b[8 * 8];
  for (unsigned lane = 0; lane < kWarpThreads; ++lane) {
    const Fragments& own = *lanes[lane];
    for (unsigned i = 0; i < 4; ++i) a[kA.place(lane, i)] = as_tf32(own.a[i]);
    for (unsigned i = 0; i < 2; ++i) b[kB.place(lane, i)] = as_tf32(own.b[i]);
  }
  for (unsigned lane = 0; lane < kWarpThreads; ++lane) {
    const Fragments& own = *lanes[lane];
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned place = kC.place(lane, i);
      double sum = own.c[i];
      for (unsigned k = 0; k < kDepth; ++k) sum += a[place % 16 + 16 * k] * b[place / 16 + 8 * k];
      *own.d[i] = toward_zero(sum);
    }
  }
}

}  // namespace shoal::fake
