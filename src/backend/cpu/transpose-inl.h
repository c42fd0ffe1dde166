// Between a tile and steps.

#if defined(SHOAL_CPU_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_TRANSPOSE_INL_H
#undef SHOAL_CPU_TRANSPOSE_INL_H
#else
#define SHOAL_CPU_TRANSPOSE_INL_H
#endif

#include "backend/cpu/gather-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// Calls visit(count, the tile from some unit on, a record for each row) for each run of units that
/// are adjacent among the steps.
template <class Visit>
HWY_INLINE void for_each_run(const Volume& layout, const Tile& tile, const StepTile& steps,
                             const Visit& visit) {
  const Index row_stride = layout.width * steps.stride;
  if (layout.channel_step() == 1 && steps.stride == layout.channels)
    return visit(layout.units(), tile, StepTile{steps.data, row_stride});
  for (Index place = 0; place < layout.width; ++place) {
    visit(
        layout.channels,
        Tile{tile.from_unit(place * layout.place_step()).data, tile.stride * layout.channel_step()},
        StepTile{steps.at(place), row_stride});
  }
}

HWY_INLINE void tile_to_records(Index rows, Index units, const Tile in, const StepTile out) {
  HWY_ALIGN float transposed[kVectorPad * kLanes];
  for (Index row = 0; row < rows; row += kVectorPad) {
    const Index count = std::min(kVectorPad, rows - row);
    for (Index unit = 0; unit < units; unit += kLanes) {
      const Index some = std::min(kLanes, units - unit);
      const float* from[kLanes];
      SHOAL_UNROLL for (Index i = 0; i < kLanes; ++i) from[i] =
          in.from_unit(unit + std::min(i, some - 1)).data + row;
      gather_vector(from, kVectorPad, transposed, kLanes);
      for (Index i = 0; i < count; ++i) {
        float* to = out.at(row + i) + unit;
        if (some == kLanes) hn::StoreU(Simd::load(transposed + i * kLanes).raw, Tag(), to);
        if (some < kLanes) std::copy_n(transposed + i * kLanes, some, to);
      }
    }
  }
}

HWY_INLINE void records_to_tile(Index rows, Index units, const StepTile in, const Tile out) {
  gather_rows(
      {in.data, in.stride, units}, rows, [](Index row) { return row; }, out);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
