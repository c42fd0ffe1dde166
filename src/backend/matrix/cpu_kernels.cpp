// Highway includes this file again for each instruction set.

#include "backend/matrix/cpu_kernels.h"

#include "base/prefetch.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/matrix/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/matrix/copy-inl.h"
#include "backend/matrix/evaluate-inl.h"
#include "backend/matrix/fold-inl.h"
#include "backend/matrix/multiply-inl.h"
#include "backend/matrix/multiply_small-inl.h"
#include "backend/matrix/multiply_vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

template <class T>
constexpr CpuKernels<T> kKernels{evaluate_flat<T>,   copy_strided<T>,   fold_block<T>,
                                 multiply_blocks<T>, multiply_small<T>, multiply_vector<T>};

const CpuKernels<float>* float_kernels() {
  return &kKernels<float>;
}

const CpuKernels<double>* double_kernels() {
  return &kKernels<double>;
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::detail {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
const CpuKernels<float>& CpuKernels<float>::best() {
  return *HWY_DYNAMIC_DISPATCH(float_kernels)();
}

template <>
const CpuKernels<double>& CpuKernels<double>::best() {
  return *HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace shoal::detail
#endif
