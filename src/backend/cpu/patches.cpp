#include "backend/cpu/patches.h"

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

/// Along one axis, evenly spaced places to write that have the same taps.
struct Band {
  Index target;  ///< The first place, and where its first tap lies in the source.
  Index source;
  Index first_tap;
  Index taps;
  Index places = 1;
};

/// The bands of one axis, and the steps within each of them.
struct Bands {
  std::vector<Band> all;
  Index target_step = 1;  ///< From place to place.
  Index source_step = 1;
  Index tap_step = 1;  ///< From tap to tap: its number, and its place in the source.
  Index tap_source_step = 1;

  void add(const Band& band, bool may_join) {
    if (may_join && all.back().taps == band.taps && all.back().first_tap == band.first_tap) {
      ++all.back().places;
    } else {
      all.push_back(band);
    }
  }

  void go_forward(const Slide& slide, Index inputs, Index outputs) {
    *this = {std::move(all), 1, slide.stride, 1, slide.dilation};
    all.clear();
    for (Index output = 0; output < outputs; ++output) {
      const Index start = output * slide.stride - slide.before;
      const auto taps_before = [&](Index input) {
        return std::clamp<Index>(ceil_div(input - start, slide.dilation), 0, slide.taps);
      };
      const Index first = taps_before(0);
      add({output, start + first * slide.dilation, first, taps_before(inputs) - first}, output > 0);
    }
  }

  void go_back(const Slide& slide, Index inputs, Index outputs) {
    const Index common = std::gcd(slide.stride, slide.dilation);
    *this = {std::move(all), slide.stride, 1, slide.stride / common, -slide.dilation / common};
    all.clear();
    for (Index phase = 0; phase < std::min(slide.stride, inputs); ++phase) {
      // The taps that can land on these inputs are `tap_step` apart, from this one on.
      Index least = 0;
      while (least < slide.taps &&
             (phase + slide.before - least * slide.dilation) % slide.stride != 0)
        ++least;
      const Index most = ceil_div(slide.taps - least, tap_step);
      for (Index input = phase; input < inputs; input += slide.stride) {
        const Index start = (input + slide.before - least * slide.dilation) / slide.stride;
        const auto taps_from = [&](Index output) {
          return std::clamp<Index>(ceil_div(start + 1 - output, -tap_source_step), 0, most);
        };
        const Index first = taps_from(outputs);
        add({input, start + first * tap_source_step, least + first * tap_step,
             taps_from(0) - first},
            input > phase);
      }
    }
  }
};

void list_pixels(const Geometry& geometry, Index lanes, const Bands& down, const Band& y,
                 const Bands& across, const Band& x, std::vector<Patch::Pixel>& pixels) {
  const Index source_place = geometry.source().place_step() * geometry.source_stride;
  const Index target_place = geometry.target().place_step() * geometry.target_stride;
  pixels.resize(y.places * x.places * ceil_div(geometry.rows, lanes));
  Patch::Pixel* pixel = pixels.data();
  for (Index i = 0; i < y.places; ++i) {
    Index source = (y.source + i * down.source_step) * geometry.source().width + x.source;
    Index target = (y.target + i * down.target_step) * geometry.target().width + x.target;
    for (Index j = 0; j < x.places; ++j) {
      for (Index row = 0; row < geometry.rows; row += lanes)
        *pixel++ = {source * source_place + row, target * target_place + row};
      source += across.source_step;
      target += across.target_step;
    }
  }
}

void list_taps(const Geometry& geometry, const Bands& down, const Band& y, const Bands& across,
               const Band& x, std::vector<Patch::Tap>& taps) {
  const Index source_place = geometry.source().place_step() * geometry.source_stride;
  taps.clear();
  for (Index i = 0; i < y.taps; ++i) {
    for (Index j = 0; j < x.taps; ++j) {
      const Index place =
          i * down.tap_source_step * geometry.source().width + j * across.tap_source_step;
      taps.push_back(
          {place * source_place, (y.first_tap + i * down.tap_step) * geometry.scan.across.taps +
                                     x.first_tap + j * across.tap_step});
    }
  }
}

}  // namespace

std::span<const Patch> Geometry::patches(Index lanes) const {
  thread_local Bands down;
  thread_local Bands across;
  thread_local std::vector<Patch> patches;
  const auto go = back ? &Bands::go_back : &Bands::go_forward;
  (down.*go)(scan.down, scan.in.height, scan.out.height);
  (across.*go)(scan.across, scan.in.width, scan.out.width);
  if (rows == 0) return {};
  const std::size_t count = down.all.size() * across.all.size();
  if (patches.size() < count) patches.resize(count);
  Patch* patch = patches.data();
  for (const Band& y : down.all) {
    for (const Band& x : across.all) {
      list_pixels(*this, lanes, down, y, across, x, patch->pixels);
      list_taps(*this, down, y, across, x, patch++->taps);
    }
  }
  return std::span(patches).first(count);
}

std::span<const Patch::Tap> Geometry::all_taps(const Patch& patch) const {
  thread_local std::vector<Patch::Tap> taps;
  const Index channels = source().channels;
  const Index source_step = source_channel();
  const Index weight_step = scan.taps() * (back ? scan.in.channels : 1);
  const std::size_t count = channels * patch.taps.size();
  if (taps.size() < count) taps.resize(count);
  Patch::Tap* next = taps.data();
  for (Index channel = 0; channel < channels; ++channel) {
    for (const Patch::Tap tap : patch.taps)
      *next++ = {tap.source + channel * source_step, tap.weight + channel * weight_step};
  }
  return std::span(taps).first(count);
}

}  // namespace shoal
