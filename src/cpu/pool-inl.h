// Pooling. Its gradient is gathered for each input, so overlapping windows add up.

#if defined(SHOAL_CPU_POOL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_POOL_INL_H
#undef SHOAL_CPU_POOL_INL_H
#else
#define SHOAL_CPU_POOL_INL_H
#endif

#include "cpu/patches.h"
#include "cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// Calls visit(patch, net, source's offset, target's offset) for each patch of each channel.
template <class Visit>
HWY_INLINE void for_each_plane(Index nets, const Route& route, const Visit& visit) {
  const auto patches = route.patches(kLanes);
  for (Index net = 0; net < nets; ++net) {
    for (Index channel = 0; channel < route.scan.in.channels; ++channel) {
      for (const Patch& patch : patches)
        visit(patch, net, channel * route.source_channel(), channel * route.target_channel());
    }
  }
}

HWY_INLINE void take_largest(const Patch& patch, const float* in, float* choices, float* out) {
  const std::span<const Patch::Tap> taps = patch.taps;
  for (const Patch::Spot spot : patch.spots) {
    Simd best = Simd::load(in + (spot.source + taps.front().source));
    Simd choice = static_cast<float>(taps.front().weight);
    for (const Patch::Tap& tap : taps.subspan(1)) {
      const Simd value = Simd::load(in + (spot.source + tap.source));
      const Mask wins = hn::Or(value > best, hn::IsNaN(value.raw));
      best = select(wins, value, best);
      choice = select(wins, static_cast<float>(tap.weight), choice);
    }
    best.store(out + spot.target);
    choice.store(choices + spot.target);
  }
}

HWY_INLINE void give_to_largest(const Patch& patch, const float* delta, const float* choices,
                                float* out) {
  const std::span<const Patch::Tap> taps = patch.taps;
  for (const Patch::Spot spot : patch.spots) {
    Simd sum;
    for (const Patch::Tap& tap : taps) {
      const Index at = spot.source + tap.source;
      const Mask won = equal(Simd::load(choices + at), static_cast<float>(tap.weight));
      sum = sum + select(won, Simd::load(delta + at), 0.0F);
    }
    sum.store(out + spot.target);
  }
}

HWY_INLINE void take_mean(const Patch& patch, float share, const float* source, float* target) {
  const std::span<const Patch::Tap> taps = patch.taps;
  for (const Patch::Spot spot : patch.spots) {
    Simd sum;
    for (const Patch::Tap& tap : taps) sum = sum + Simd::load(source + (spot.source + tap.source));
    (sum * share).store(target + spot.target);
  }
}

HWY_NOINLINE inline void pool_tiles(const Extent& extent, const Scan& scan, bool back,
                                    const Tile& source, const Tile& choices, const Tile& target) {
  const float share = 1 / static_cast<float>(scan.taps());
  for_each_plane(extent.nets, {scan, back, source.stride, target.stride, extent.rows},
                 [&](const Patch& patch, Index net, Index from, Index to) HWY_ATTR {
                   const float* read = source.of_net(net).data + from;
                   float* written = target.of_net(net).data + to;
                   if (choices.data == nullptr) return take_mean(patch, share, read, written);
                   float* chosen = choices.of_net(net).data;
                   if (back) return give_to_largest(patch, read, chosen + from, written);
                   take_largest(patch, read, chosen + to, written);
                 });
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
