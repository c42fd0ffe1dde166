// Pooling. Its gradient is gathered for each input, so overlapping windows add up.

#if defined(SHOAL_CPU_POOL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_POOL_INL_H
#undef SHOAL_CPU_POOL_INL_H
#else
#define SHOAL_CPU_POOL_INL_H
#endif

#include "backend/cpu/patches.h"
#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// Calls visit(patch, net, source's offset, target's offset) for each patch of each channel.
template <class Visit>
HWY_INLINE void for_each_plane(Index nets, const Geometry& geometry, const Visit& visit) {
  const auto patches = geometry.patches(kLanes);
  for (Index net = 0; net < nets; ++net) {
    for (Index channel = 0; channel < geometry.scan.in.channels; ++channel) {
      for (const Patch& patch : patches)
        visit(patch, net, channel * geometry.source_channel(), channel * geometry.target_channel());
    }
  }
}

HWY_INLINE void take_largest(const Patch& patch, const float* in, float* choices, float* out) {
  constexpr std::size_t kTogether = 4;  // Too few pixels repeat the last.
  const std::span<const Patch::Pixel> pixels = patch.pixels;
  const std::span<const Patch::Tap> taps = patch.taps;
  for (std::size_t first = 0; first < pixels.size(); first += kTogether) {
    Patch::Pixel own[kTogether];
    Simd best[kTogether];
    Simd choice[kTogether];
    SHOAL_UNROLL for (std::size_t s = 0; s < kTogether; ++s) {
      own[s] = pixels[std::min(first + s, pixels.size() - 1)];
      best[s] = Simd::load(in + (own[s].source + taps.front().source));
      choice[s] = static_cast<float>(taps.front().weight);
    }
    for (const Patch::Tap& tap : taps.subspan(1)) {
      const Simd number = static_cast<float>(tap.weight);
      SHOAL_UNROLL for (std::size_t s = 0; s < kTogether; ++s) {
        const Simd value = Simd::load(in + (own[s].source + tap.source));
        const Mask wins = hn::Or(value > best[s], hn::IsNaN(value.raw));
        best[s] = select(wins, value, best[s]);
        choice[s] = select(wins, number, choice[s]);
      }
    }
    SHOAL_UNROLL for (std::size_t s = 0; s < kTogether; ++s) {
      best[s].store(out + own[s].target);
      choice[s].store(choices + own[s].target);
    }
  }
}

HWY_INLINE void give_to_largest(const Patch& patch, const float* delta, const float* choices,
                                float* out) {
  if (patch.taps.empty()) {
    for (const Patch::Pixel pixel : patch.pixels) Simd().store(out + pixel.target);
  }
  for (bool adds = false; const Patch::Tap tap : patch.taps) {
    const Simd number = static_cast<float>(tap.weight);
    for (const Patch::Pixel pixel : patch.pixels) {
      const Index at = pixel.source + tap.source;
      const Simd part =
          select(equal(Simd::load(choices + at), number), Simd::load(delta + at), 0.0F);
      (adds ? Simd::load(out + pixel.target) + part : part).store(out + pixel.target);
    }
    adds = true;
  }
}

HWY_INLINE void take_mean(const Patch& patch, float share, const float* source, float* target) {
  const std::span<const Patch::Tap> taps = patch.taps;
  for (const Patch::Pixel pixel : patch.pixels) {
    Simd sum;
    for (const Patch::Tap& tap : taps) sum = sum + Simd::load(source + (pixel.source + tap.source));
    (sum * share).store(target + pixel.target);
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
