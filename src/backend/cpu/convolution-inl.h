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
struct ConvolutionArgs {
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

constexpr int kPixelsTogether = 3;

/// Computes Channels x kPixelsTogether sums in registers. Too few pixels repeat the last.
template <int Channels>
HWY_NOINLINE void convolve_block(const ConvolutionArgs& args, std::span<const Patch::Pixel> pixels,
                                 std::span<const Patch::Tap> taps) {
  const auto pixel = [&](std::size_t s) { return pixels[std::min(s, pixels.size() - 1)]; };
  const float* sources[kPixelsTogether];
  SHOAL_UNROLL for (int s = 0; s < kPixelsTogether; ++s) sources[s] = args.source + pixel(s).source;
  Simd sums[Channels][kPixelsTogether];
  if (args.bias != nullptr) {
    SHOAL_UNROLL for (int c = 0; c < Channels; ++c) {
      SHOAL_UNROLL for (Simd& sum : sums[c]) sum = args.bias[c];
    }
  }
  const Index step = args.weight_channel;
  for (const Patch::Tap& tap : taps) {
    Simd xs[kPixelsTogether];
    SHOAL_UNROLL for (int s = 0; s < kPixelsTogether; ++s) xs[s] =
        Simd::load(sources[s] + tap.source);
    const float* weight = args.weights + tap.weight;
    SHOAL_UNROLL for (int c = 0; c < Channels; ++c) {
      const Simd w = weight[c * step];
      SHOAL_UNROLL for (int s = 0; s < kPixelsTogether; ++s) sums[c][s] = fma(w, xs[s], sums[c][s]);
    }
  }
  float* targets[kPixelsTogether];
  SHOAL_UNROLL for (int s = 0; s < kPixelsTogether; ++s) targets[s] = args.target + pixel(s).target;
  const Index target_channel = args.target_channel;
  SHOAL_UNROLL for (int c = 0; c < Channels; ++c) {
    SHOAL_UNROLL for (int s = 0; s < kPixelsTogether; ++s) sums[c][s].store(targets[s] +
                                                                            c * target_channel);
  }
}

template <int Channels = kSumRegisters / kPixelsTogether>
HWY_INLINE void convolve_channels(ConvolutionArgs args, Index channels,
                                  std::span<const Patch::Pixel> pixels,
                                  std::span<const Patch::Tap> taps) {
  for (; channels >= Channels; channels -= Channels, args.skip(Channels)) {
    for (std::size_t s = 0; s < pixels.size(); s += kPixelsTogether)
      convolve_block<Channels>(args, pixels.subspan(s), taps);
  }
  if constexpr (Channels > 1) convolve_channels<Channels / 2>(args, channels, pixels, taps);
}

/// Forward or back: a filter's weights for one channel serve both ways.
HWY_NOINLINE inline void convolve_tiles(const Extent& extent, const Scan& scan, bool back,
                                        const Matrix& filters, const Tile& source,
                                        const Tile& target) {
  const Geometry geometry{scan, back, source.stride, target.stride, extent.rows};
  for (const Patch& patch : geometry.patches(kLanes)) {
    const auto taps = geometry.all_taps(patch);
    for (Index net = 0; net < extent.nets; ++net) {
      const Index own = net * filters.net_stride;
      convolve_channels({source.of_net(net).data, target.of_net(net).data,
                         geometry.target_channel(), scan.taps() * (back ? 1 : scan.in.channels),
                         filters.data + own, back ? nullptr : filters.bias + own},
                        geometry.target().channels, patch.pixels, taps);
    }
  }
}

constexpr int kFiltersTogether = 4;

/// The gradients of a few filters. Too few repeat the last one's delta.
struct FilterArgs {
  const float* in;
  const float* deltas[kFiltersTogether];
  float* gradient;
  Index fan_in;
  Index filters;
};

/// Adds the dot products, over `pixels`, of each filter's delta with the inputs under Taps taps.
template <int Taps>
HWY_NOINLINE void add_filter_block(const FilterArgs& args, std::span<const Patch::Pixel> pixels,
                                   const Patch::Tap* taps) {
  Index offsets[Taps];
  SHOAL_UNROLL for (int t = 0; t < Taps; ++t) offsets[t] = taps[t].source;
  Simd sums[Taps][kFiltersTogether];
  for (const Patch::Pixel& pixel : pixels) {
    Simd xs[Taps];
    SHOAL_UNROLL for (int t = 0; t < Taps; ++t) xs[t] =
        in_register(Simd::load(args.in + (pixel.source + offsets[t])));
    SHOAL_UNROLL for (int f = 0; f < kFiltersTogether; ++f) {
      const Simd d = in_register(Simd::load(args.deltas[f] + pixel.target));
      SHOAL_UNROLL for (int t = 0; t < Taps; ++t) sums[t][f] = fma(d, xs[t], sums[t][f]);
    }
  }
  float totals[Taps][kFiltersTogether];
  SHOAL_UNROLL for (int t = 0; t < Taps; ++t)
      store_sums<kFiltersTogether>(sums[t], false, totals[t]);
  for (Index f = 0; f < args.filters; ++f) {
    SHOAL_UNROLL for (int t = 0; t < Taps; ++t) args.gradient[f * args.fan_in + taps[t].weight] +=
        totals[t][f];
  }
}

template <int Taps = kSumRegisters / kFiltersTogether>
HWY_INLINE void add_filter_taps(const FilterArgs& args, std::span<const Patch::Pixel> pixels,
                                std::span<const Patch::Tap> taps) {
  for (; taps.size() >= Taps; taps = taps.subspan(Taps))
    add_filter_block<Taps>(args, pixels, taps.data());
  if constexpr (Taps > 1) add_filter_taps<Taps / 2>(args, pixels, taps);
}

HWY_INLINE void add_filter_biases(const FilterArgs& args, std::span<const Patch::Pixel> pixels,
                                  float* bias) {
  Simd sums[kFiltersTogether];
  for (const Patch::Pixel& pixel : pixels) {
    SHOAL_UNROLL for (int f = 0; f < kFiltersTogether; ++f) sums[f] =
        sums[f] + Simd::load(args.deltas[f] + pixel.target);
  }
  float totals[kFiltersTogether];
  store_sums<kFiltersTogether>(sums, false, totals);
  for (Index f = 0; f < args.filters; ++f) bias[f] += totals[f];
}

HWY_INLINE void add_filter_gradients(const FilterArgs& args, std::span<const Patch::Pixel> all,
                                     std::span<const Patch::Tap> taps, float* bias) {
  // So many pixels of the deltas stay in the first cache while all the taps go over them.
  constexpr Index kMostPixels = 1280 / kLanes;
  const Index count = std::ssize(all);
  const Index step = ceil_div(count, ceil_div(count, kMostPixels));
  for (Index first = 0; first < count; first += step) {
    const auto pixels = all.subspan(first, std::min(step, count - first));
    add_filter_taps(args, pixels, taps);
    add_filter_biases(args, pixels, bias);
  }
}

HWY_NOINLINE inline void filter_gradients(const Extent& extent, const Scan& scan, const Tile& delta,
                                          const Tile& in, const MatrixGradient& gradient) {
  const Geometry geometry{scan, false, in.stride, delta.stride, extent.rows};
  const Index filters = scan.out.channels;
  const Index fan_in = scan.in.channels * scan.taps();
  for (Index net = 0; net < extent.nets && !gradient.add; ++net) {
    std::fill_n(gradient.data + net * gradient.net_stride, filters * fan_in, 0.0F);
    std::fill_n(gradient.bias + net * gradient.net_stride, filters, 0.0F);
  }
  for (const Patch& patch : geometry.patches(kLanes)) {
    const auto taps = geometry.all_taps(patch);
    for (Index net = 0; net < extent.nets; ++net) {
      const Index own = net * gradient.net_stride;
      for (Index first = 0; first < filters; first += kFiltersTogether) {
        FilterArgs args{in.of_net(net).data,
                        {},
                        gradient.data + own + first * fan_in,
                        fan_in,
                        std::min<Index>(kFiltersTogether, filters - first)};
        for (Index f = 0; f < kFiltersTogether; ++f)
          args.deltas[f] =
              delta.of_net(net).data + std::min(first + f, filters - 1) * geometry.target_channel();
        add_filter_gradients(args, patch.pixels, taps, gradient.bias + own + first);
      }
    }
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
