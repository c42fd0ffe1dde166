// Highway includes this file again for each instruction set.

#include "backend/cpu/cell_kernels.h"

#include <algorithm>

#include "nn/ops/recurrence.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/cell_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/simd-inl.h"
#include "nn/elementwise/cells-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

template <Index Count>
HWY_INLINE void load_each(const float* from, Index stride, Simd (&values)[Count]) {
  SHOAL_UNROLL for (Index i = 0; i < Count; ++i) values[i] = Simd::load(from + i * stride);
}

template <Index Count>
HWY_INLINE void add_each(const float* from, Index stride, Simd (&values)[Count]) {
  SHOAL_UNROLL for (Index i = 0; i < Count; ++i) values[i] =
      values[i] + Simd::load(from + i * stride);
}

template <Index Count>
HWY_INLINE void store_each(const Simd (&values)[Count], float* to, Index stride) {
  SHOAL_UNROLL for (Index i = 0; i < Count; ++i) values[i].store(to + i * stride);
}

HWY_INLINE void let_leak(float* gains, Simd leak) {
  const Simd gain = Simd::load(gains);
  minus_product(gain, gain, leak).store(gains);
}

template <class Formula>
SHOAL_FLATTEN void step_forward(const CellStep& given) {
  constexpr CellConfig kCell = Formula::kConfig;
  const CellStep step = given;  // A copy, which the stores cannot alias.
  const Index width = step.width;
  for (Index seq = 0; seq < step.seqs; ++seq) {
    float* const states = step.state + seq * kCell.states() * width;
    float* const outputs = step.outputs[seq];
    for (Index unit = 0; unit < width; unit += kLanes) {
      Simd in[kCell.gates()];
      Simd loop[kCell.gates()];
      Simd state[kCell.states()];
      Simd saved[kCell.saved()];
      load_each(step.in + seq * step.sums_stride + unit, width, in);
      add_each(step.biases + unit, width, in);
      if constexpr (kCell.has_feedback())
        load_each(step.loop + seq * step.sums_stride + unit, width, loop);
      if constexpr (kCell.kind == Cell::gru) loop[2] = loop[2] + Simd::load(step.late_bias + unit);
      load_each(states + unit, width, state);
      const Simd leak = Formula::step(in, loop, state, saved);
      store_each(state, states + unit, width);
      if (step.saved != nullptr) store_each(saved, step.saved[seq] + unit, width);
      if (step.gains != nullptr) let_leak(step.gains + seq * width + unit, leak);
      if (unit + kLanes <= step.units) {
        hn::StoreU(state[0].raw, Tag(), outputs + unit);
      } else {
        std::copy(states + unit, states + step.units, outputs + unit);
      }
    }
  }
}

template <class Formula>
SHOAL_FLATTEN void step_backward(const CellStep& given) {
  constexpr CellConfig kCell = Formula::kConfig;
  constexpr float kMost = Recurrence::kLargestDelta;
  const CellStep step = given;
  const Index width = step.width;
  for (Index seq = 0; seq < step.seqs; ++seq) {
    float* const deltas = step.state + seq * kCell.states() * width;
    for (Index unit = 0; unit < width; unit += kLanes) {
      Simd in[kCell.gates()];
      Simd loop[kCell.gates()];
      Simd delta[kCell.states()];
      Simd saved[kCell.saved()];
      load_each(step.saved[seq] + unit, width, saved);
      load_each(deltas + unit, width, delta);
      delta[0] = min(kMost, max(-kMost, delta[0]));
      if (step.outputs != nullptr) {
        delta[0] = delta[0] + select(hn::FirstN(Tag(), std::min(kLanes, step.units - unit)),
                                     hn::LoadU(Tag(), step.outputs[seq] + unit), 0.0F);
      }
      const Simd before = hn::LoadU(Tag(), step.before + seq * step.before_stride + unit);
      const Simd leak = Formula::step_back(saved, before, delta, in, loop);
      store_each(delta, deltas + unit, width);
      store_each(in, step.in + seq * step.sums_stride + unit, width);
      if constexpr (kCell.kind == Cell::gru)
        store_each(loop, step.loop + seq * step.sums_stride + unit, width);
      if (step.gains != nullptr) let_leak(step.gains + seq * width + unit, leak);
    }
  }
}

CellKernels target_cell_kernels(Cell cell) {
  CellKernels kernels{};
  formula::with_formula(cell, [&]<class Formula>(Formula) {
    kernels = {kLanes, step_forward<Formula>, step_backward<Formula>};
  });
  return kernels;
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(target_cell_kernels);

CellKernels CellKernels::of(Cell cell) {
  return HWY_DYNAMIC_DISPATCH(target_cell_kernels)(cell);
}

}  // namespace shoal
#endif
