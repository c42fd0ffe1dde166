// EncogCell::run(). Highway includes this file again for each instruction set.

#include <cstring>

#include "backend/cpu/cpu_ops.h"
#include "model/members/encog/encog_cell.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/members/encog/encog_cell_run.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/simd-inl.h"
#include "nn/elementwise/imported-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {
namespace {

/// The sums of kVectors vectors of units. Each is split into chains, since a row has nothing else
/// to do while a multiply-add is under way.
template <Index kVectors>
HWY_INLINE void sum_units(const float* matrix, Index width, const float* values, Index count,
                          float* sums) {
  constexpr Index kChains = kVectors > 2 ? 2 : 4;
  Simd parts[kChains][kVectors];
  SHOAL_UNROLL for (Index v = 0; v < kVectors; ++v) parts[0][v] = Simd::load(matrix + v * kLanes);
  const auto add = [&](Index chain, Index i) HWY_ATTR {
    const Simd value = values[i];
    const float* row = matrix + (1 + i) * width;
    SHOAL_UNROLL for (Index v = 0; v < kVectors; ++v) parts[chain][v] =
        fma(Simd::load(row + v * kLanes), value, parts[chain][v]);
  };
  Index i = 0;
  for (; i < count % kChains; ++i) add(0, i);
  for (; i < count; i += kChains) {
    SHOAL_UNROLL for (Index chain = 0; chain < kChains; ++chain) add(chain, i + chain);
  }
  SHOAL_UNROLL for (Index v = 0; v < kVectors; ++v) {
    Simd sum = parts[0][v] + parts[1][v];
    if constexpr (kChains == 4) sum = sum + (parts[2][v] + parts[3][v]);
    sum.store(sums + v * kLanes);
  }
}

HWY_INLINE void sum_layer(const EncogCell::Stage& stage, const float* values, float* sums) {
  const Index units = stage.next.outputs;
  const Index width = round_up(units, kVectorPad);
  values += stage.first_summed;
  for (Index unit = 0; unit < units; unit += 4 * kLanes) {
    const float* matrix = stage.matrix.data() + unit;
    if (units - unit > 3 * kLanes) {
      sum_units<4>(matrix, width, values, stage.summed, sums + unit);
    } else if (units - unit > 2 * kLanes) {
      sum_units<3>(matrix, width, values, stage.summed, sums + unit);
    } else if (units - unit > kLanes) {
      sum_units<2>(matrix, width, values, stage.summed, sums + unit);
    } else {
      sum_units<1>(matrix, width, values, stage.summed, sums + unit);
    }
  }
}

/// By the tile kernels, on one row.
HWY_NOINLINE void activate_jointly(const LayerConfig& layer, const float* sums, float* tile,
                                   float* values) {
  const Tile in{tile, kVectorPad};
  const Tile out = in.from_unit(layer.outputs);
  for (Index unit = 0; unit < layer.outputs; ++unit) *in.from_unit(unit).data = sums[unit];
  CpuOps::best().activate({1, layer.outputs, 1}, layer.activation, in, out);
  for (Index unit = 0; unit < layer.outputs; ++unit) values[unit] = *out.from_unit(unit).data;
}

/// As memmove. A short run goes float by float, since a wide load would wait for the narrow stores.
HWY_INLINE void move_values(const float* from, Index count, float* to) {
  if (count > 2 * kLanes || (to > from && to < from + count)) {
    std::memmove(to, from, count * sizeof(float));
    return;
  }
  for (Index i = 0; i < count; ++i) to[i] = *static_cast<const volatile float*>(from + i);
}

HWY_INLINE void activate_layer(const LayerConfig& layer, float* sums, float* values) {
  const Index units = layer.outputs;
  const Index whole = units / kLanes * kLanes;
  formula::with_formula(layer.activation, [&](const auto& f) HWY_ATTR {
    for (Index unit = 0; unit < units; unit += kLanes)
      hn::StoreU(f.value(Simd::load(sums + unit)).raw, Tag(),
                 (unit < whole ? values : sums) + unit);
  });
  move_values(sums + whole, units - whole, values + whole);
}

}  // namespace

SHOAL_FLATTEN void run_encog_cell(EncogCell::Memory& memory, const EncogCell::Block block) {
  float* const values = memory.values.data();
  float* const sums = memory.sums.data();
  float* contexts = block.contexts;
  const EncogCell::Stage& first = memory.stages.front();
  const EncogCell::Stage& last = memory.stages.back();
  for (Index row = 0; row < block.rows; ++row) {
    for (Index i = 0; i < first.units; ++i)
      values[first.start + i] = block.inputs.from_unit(i).data[row];
    for (const EncogCell::Stage* stage = &first; stage <= &last; ++stage) {
      if (contexts != nullptr) {
        move_values(values + stage->context.first, stage->context.count, contexts);
        contexts += stage->context.count;
      }
      if (stage != &last) {
        sum_layer(*stage, values, sums);
        float* const next = values + stage[1].start;
        if (stage->next.activation.joins_units()) {
          activate_jointly(stage->next, sums, memory.tile.data(), next);
        } else {
          activate_layer(stage->next, sums, next);
        }
      }
      move_values(values + stage->copy_from.first, stage->copy_from.count, values + stage->copy_to);
    }
    for (Index i = 0; i < last.units && block.outputs.data != nullptr; ++i)
      block.outputs.from_unit(i).data[row] = values[i];
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(run_encog_cell);

void EncogCell::run(const Block& block) {
  HWY_DYNAMIC_DISPATCH(run_encog_cell)(memory_, block);
}

}  // namespace shoal
#endif
