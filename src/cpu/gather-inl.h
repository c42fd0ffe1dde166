// From row-major records to a tile.

#if defined(SHOAL_CPU_GATHER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_GATHER_INL_H
#undef SHOAL_CPU_GATHER_INL_H
#else
#define SHOAL_CPU_GATHER_INL_H
#endif

#include <algorithm>
#include <span>

#include "cpu/simd-inl.h"
#include "ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
/// Loads four fields of record i into block i of a vector, taking every fourth record.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const float* const* records, Index field) {
  constexpr Index kWidth = hn::MaxLanes(D());
  if constexpr (kWidth == 4) {
    return hn::LoadU(d, records[0] + field);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, records + kWidth / 2, field),
                       load_blocks(half, records, field));
  }
}

/// Transposes kLanes records, four fields at a time.
HWY_INLINE void gather_vector(const float* const* records, Index fields, float* out, Index stride) {
  const Tag d;
  for (Index field = 0; field < fields; field += 4, out += 4 * stride) {
    const auto r0 = load_blocks(d, records, field);
    const auto r1 = load_blocks(d, records + 1, field);
    const auto r2 = load_blocks(d, records + 2, field);
    const auto r3 = load_blocks(d, records + 3, field);
    const auto low02 = hn::InterleaveLower(d, r0, r2);
    const auto low13 = hn::InterleaveLower(d, r1, r3);
    const auto high02 = hn::InterleaveUpper(d, r0, r2);
    const auto high13 = hn::InterleaveUpper(d, r1, r3);
    hn::Store(hn::InterleaveLower(d, low02, low13), d, out);
    if (field + 1 < fields) hn::Store(hn::InterleaveUpper(d, low02, low13), d, out + stride);
    if (field + 2 < fields) hn::Store(hn::InterleaveLower(d, high02, high13), d, out + 2 * stride);
    if (field + 3 < fields) hn::Store(hn::InterleaveUpper(d, high02, high13), d, out + 3 * stride);
  }
}
#else
HWY_INLINE void gather_vector(const float* const* records, Index fields, float* out, Index stride) {
  for (Index field = 0; field < fields; ++field) out[field * stride] = records[0][field];
}
#endif

HWY_INLINE void gather_tile(const Records records, std::span<const Index> rows, const Tile out) {
  const Index count = std::ssize(rows);
  for (Index row = 0; row < count; row += kLanes) {
    const float* from[kLanes];
    SHOAL_UNROLL for (Index i = 0; i < kLanes; ++i) {
      from[i] = records.data + rows[std::min(row + i, count - 1)] * records.stride;
    }
    gather_vector(from, records.fields, out.data + row, out.stride);
  }
  if (const Index used = count % kLanes; used != 0) {
    for (Index field = 0; field < records.fields; ++field) {
      float* last = out.data + field * out.stride + count - used;
      select(hn::FirstN(Tag(), used), Simd::load(last), 0.0F).store(last);
    }
  }
}

HWY_INLINE void one_hot_tile(const Records records, std::span<const Index> rows, Index units,
                             const Tile out) {
  std::fill_n(out.data, units * out.stride, 0.0F);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    for (const float unit : std::span(records.data + rows[i] * records.stride, records.fields)) {
      if (unit >= 0) out.data[static_cast<Index>(unit) * out.stride + i] = 1;
    }
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
