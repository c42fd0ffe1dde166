// From row-major records to a tile.

#if defined(SHOAL_CPU_GATHER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_GATHER_INL_H
#undef SHOAL_CPU_GATHER_INL_H
#else
#define SHOAL_CPU_GATHER_INL_H
#endif

#include <algorithm>
#include <span>

#include "backend/cpu/simd-inl.h"
#include "nn/ops/ops.h"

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

/// Transposes four fields of kLanes records, and stores the first `count`.
HWY_INLINE void gather_quad(const float* const* records, Index field, Index count, float* out,
                            Index stride) {
  const Tag d;
  const auto r0 = load_blocks(d, records, field);
  const auto r1 = load_blocks(d, records + 1, field);
  const auto r2 = load_blocks(d, records + 2, field);
  const auto r3 = load_blocks(d, records + 3, field);
  const auto low02 = hn::InterleaveLower(d, r0, r2);
  const auto low13 = hn::InterleaveLower(d, r1, r3);
  const auto high02 = hn::InterleaveUpper(d, r0, r2);
  const auto high13 = hn::InterleaveUpper(d, r1, r3);
  hn::Store(hn::InterleaveLower(d, low02, low13), d, out);
  if (count > 1) hn::Store(hn::InterleaveUpper(d, low02, low13), d, out + stride);
  if (count > 2) hn::Store(hn::InterleaveLower(d, high02, high13), d, out + 2 * stride);
  if (count > 3) hn::Store(hn::InterleaveUpper(d, high02, high13), d, out + 3 * stride);
}

/// Transposes kLanes records.
HWY_INLINE void gather_vector(const float* const* records, Index fields, float* out, Index stride) {
  Index field = 0;
  for (; field + 4 <= fields; field += 4, out += 4 * stride)
    gather_quad(records, field, 4, out, stride);
  if (field < fields) gather_quad(records, field, fields - field, out, stride);
}
#else
HWY_INLINE void gather_vector(const float* const* records, Index fields, float* out, Index stride) {
  for (Index field = 0; field < fields; ++field) out[field * stride] = records[0][field];
}
#endif

/// Row i of the tile is the record record_of(i).
template <class RecordOf>
HWY_INLINE void gather_rows(const Records records, Index count, const RecordOf& record_of,
                            const Tile out) {
  const auto gather_from = [&](Index row, Index last) HWY_ATTR {
    const float* from[kLanes];
    SHOAL_UNROLL for (Index i = 0; i < kLanes; ++i) from[i] =
        records.data + record_of(row + std::min(i, last)) * records.stride;
    gather_vector(from, records.fields, out.data + row, out.stride);
  };
  for (Index row = 0; row + kLanes <= count; row += kLanes) gather_from(row, kLanes - 1);
  if (const Index used = count % kLanes; used != 0) {
    gather_from(count - used, used - 1);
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
