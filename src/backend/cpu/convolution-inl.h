// Convolution and its gradients. As in a product, weights are broadcast, vectors run along the rows
// and each output is one chain of multiply-adds.

#if defined(SHOAL_CPU_CONVOLUTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_CONVOLUTION_INL_H
#undef SHOAL_CPU_CONVOLUTION_INL_H
#else
#define SHOAL_CPU_CONVOLUTION_INL_H
#endif

#include <algorithm>
#include <span>

#include "backend/cpu/gradient-inl.h"
#include "backend/cpu/patches.h"
#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// Some channels of a target from all those of a source.
struct ConvolutionTask {
  const float* source;
  float* target;
  Index target_channel;  ///< The steps from one target channel to the next.
  Index weight_channel;
  const float* weights;
  const float* bias;  ///< Or none.

  void skip(Index channels) {
    target += channels * target_channel;
    weights += channels * weight_channel;
    if (bias != nullptr) bias += channels;
  }
};

constexpr int kSpotsTogether = 3;

/// Computes Channels x kSpotsTogether sums in registers. Too few spots repeat the last.
template <int Channels>
HWY_NOINLINE void convolve_block(const ConvolutionTask& task, std::span<const Patch::Spot> spots,
                                 std::span<const Patch::Tap> taps) {
  const auto spot = [&](std::size_t s) { return spots[std::min(s, spots.size() - 1)]; };
  const float* sources[kSpotsTogether];
  SHOAL_UNROLL for (int s = 0; s < kSpotsTogether; ++s) sources[s] = task.source + spot(s).source;
  Simd sums[Channels][kSpotsTogether];
  if (task.bias != nullptr) {
    SHOAL_UNROLL for (int c = 0; c < Channels; ++c) {
      SHOAL_UNROLL for (Simd& sum : sums[c]) sum = task.bias[c];
    }
  }
  const Index step = task.weight_channel;
  for (const Patch::Tap& tap : taps) {
    Simd xs[kSpotsTogether];
    SHOAL_UNROLL for (int s = 0; s < kSpotsTogether; ++s) xs[s] =
        Simd::load(sources[s] + tap.source);
    const float* weight = task.weights + tap.weight;
    SHOAL_UNROLL for (int c = 0; c < Channels; ++c) {
      const Simd w = weight[c * step];
      SHOAL_UNROLL for (int s = 0; s < kSpotsTogether; ++s) sums[c][s] = fma(w, xs[s], sums[c][s]);
    }
  }
  float* targets[kSpotsTogether];
  SHOAL_UNROLL for (int s = 0; s < kSpotsTogether; ++s) targets[s] = task.target + spot(s).target;
  const Index target_channel = task.target_channel;
  SHOAL_UNROLL for (int c = 0; c < Channels; ++c) {
    SHOAL_UNROLL for (int s = 0; s < kSpotsTogether; ++s) sums[c][s].store(targets[s] +
                                                                           c * target_channel);
  }
}

template <int Channels = kSumRegisters / kSpotsTogether>
HWY_INLINE void convolve_channels(ConvolutionTask task, Index channels,
                                  std::span<const Patch::Spot> spots,
                                  std::span<const Patch::Tap> taps) {
  for (; channels >= Channels; channels -= Channels, task.skip(Channels)) {
    for (std::size_t s = 0; s < spots.size(); s += kSpotsTogether)
      convolve_block<Channels>(task, spots.subspan(s), taps);
  }
  if constexpr (Channels > 1) convolve_channels<Channels / 2>(task, channels, spots, taps);
}

/// Forward or back: a filter's weights for one channel serve both ways.
HWY_NOINLINE inline void convolve_tiles(const Extent& extent, const Scan& scan, bool back,
                                        const Matrix& filters, const Tile& source,
                                        const Tile& target) {
  const Passage passage{scan, back, source.stride, target.stride, extent.rows};
  for (const Patch& patch : passage.patches(kLanes)) {
    const auto taps = passage.all_taps(patch);
    for (Index net = 0; net < extent.nets; ++net) {
      const Index own = net * filters.net_stride;
      convolve_channels({source.of_net(net).data, target.of_net(net).data, passage.target_channel(),
                         scan.taps() * (back ? 1 : scan.in.channels), filters.data + own,
                         back ? nullptr : filters.bias + own},
                        passage.target().channels, patch.spots, taps);
    }
  }
}

constexpr int kFiltersTogether = 4;

/// The gradients of a few filters. Too few repeat the last one's delta.
struct FilterTask {
  const float* in;
  const float* deltas[kFiltersTogether];
  float* gradient;
  Index fan_in;
  Index filters;
};

/// Adds the dot products, over `spots`, of each filter's delta with the inputs under Taps taps.
template <int Taps>
HWY_NOINLINE void add_filter_block(const FilterTask& task, std::span<const Patch::Spot> spots,
                                   const Patch::Tap* taps) {
  Index offsets[Taps];
  SHOAL_UNROLL for (int t = 0; t < Taps; ++t) offsets[t] = taps[t].source;
  Simd sums[Taps][kFiltersTogether];
  for (const Patch::Spot& spot : spots) {
    Simd xs[Taps];
    SHOAL_UNROLL for (int t = 0; t < Taps; ++t) xs[t] =
        in_register(Simd::load(task.in + (spot.source + offsets[t])));
    SHOAL_UNROLL for (int f = 0; f < kFiltersTogether; ++f) {
      const Simd d = in_register(Simd::load(task.deltas[f] + spot.target));
      SHOAL_UNROLL for (int t = 0; t < Taps; ++t) sums[t][f] = fma(d, xs[t], sums[t][f]);
    }
  }
  float totals[Taps][kFiltersTogether];
  SHOAL_UNROLL for (int t = 0; t < Taps; ++t) store_sums(sums[t], false, totals[t]);
  for (Index f = 0; f < task.filters; ++f) {
    SHOAL_UNROLL for (int t = 0; t < Taps; ++t) task.gradient[f * task.fan_in + taps[t].weight] +=
        totals[t][f];
  }
}

template <int Taps = kSumRegisters / kFiltersTogether>
HWY_INLINE void add_filter_taps(const FilterTask& task, std::span<const Patch::Spot> spots,
                                std::span<const Patch::Tap> taps) {
  for (; taps.size() >= Taps; taps = taps.subspan(Taps))
    add_filter_block<Taps>(task, spots, taps.data());
  if constexpr (Taps > 1) add_filter_taps<Taps / 2>(task, spots, taps);
}

HWY_INLINE void add_filter_biases(const FilterTask& task, std::span<const Patch::Spot> spots,
                                  float* bias) {
  Simd sums[kFiltersTogether];
  for (const Patch::Spot& spot : spots) {
    SHOAL_UNROLL for (int f = 0; f < kFiltersTogether; ++f) sums[f] =
        sums[f] + Simd::load(task.deltas[f] + spot.target);
  }
  float totals[kFiltersTogether];
  store_sums(sums, false, totals);
  for (Index f = 0; f < task.filters; ++f) bias[f] += totals[f];
}

HWY_INLINE void add_filter_gradients(const FilterTask& task, std::span<const Patch::Spot> all,
                                     std::span<const Patch::Tap> taps, float* bias) {
  // So many spots of the deltas stay in the first cache while all the taps go over them.
  constexpr Index kMostSpots = 1280 / kLanes;
  const Index count = std::ssize(all);
  const Index step = ceil_div(count, ceil_div(count, kMostSpots));
  for (Index first = 0; first < count; first += step) {
    const auto spots = all.subspan(first, std::min(step, count - first));
    add_filter_taps(task, spots, taps);
    add_filter_biases(task, spots, bias);
  }
}

HWY_NOINLINE inline void filter_gradients(const Extent& extent, const Scan& scan, const Tile& delta,
                                          const Tile& in, const MatrixGradient& gradient) {
  const Passage passage{scan, false, in.stride, delta.stride, extent.rows};
  const Index filters = scan.out.channels;
  const Index fan_in = scan.in.channels * scan.taps();
  for (Index net = 0; net < extent.nets && !gradient.add; ++net) {
    std::fill_n(gradient.data + net * gradient.net_stride, filters * fan_in, 0.0F);
    std::fill_n(gradient.bias + net * gradient.net_stride, filters, 0.0F);
  }
  for (const Patch& patch : passage.patches(kLanes)) {
    const auto taps = passage.all_taps(patch);
    for (Index net = 0; net < extent.nets; ++net) {
      const Index own = net * gradient.net_stride;
      for (Index first = 0; first < filters; first += kFiltersTogether) {
        FilterTask task{in.of_net(net).data,
                        {},
                        gradient.data + own + first * fan_in,
                        fan_in,
                        std::min<Index>(kFiltersTogether, filters - first)};
        for (Index f = 0; f < kFiltersTogether; ++f)
          task.deltas[f] =
              delta.of_net(net).data + std::min(first + f, filters - 1) * passage.target_channel();
        add_filter_gradients(task, patch.spots, taps, gradient.bias + own + first);
      }
    }
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
