#include "plan/layer_plan.h"

namespace shoal {
namespace {

double real_product(Index a, Index b, Index c = 1) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

Scan scan_for(const LayerSpec& spec, const Volume& in) {
  const std::string_view name = kLayerKinds[spec.kind];
  if (in.axes == 0) {
    fail_usage(
        "{} in --net needs an image or a sequence: put it before the dense layers, and give a "
        "table's layout with --shape",
        name);
  }
  if (in.axes == 1 && spec.two_axes)
    fail_usage("{} in --net has two axes, but its input is a sequence; write 3, not 3x3", name);
  Scan scan{.in = in, .down = in.axes == 2 ? spec.down : Slide{}, .across = spec.across};
  if (scan.down.taps == 0) scan.down.taps = in.height;
  if (scan.across.taps == 0) scan.across.taps = in.width;
  scan.out = {is_pooling(spec.kind) ? in.channels : spec.width, scan.down.outputs(in.height),
              scan.across.outputs(in.width), in.axes};
  if (scan.out.height == 0 || scan.out.width == 0) {
    const auto sizes = [&](Index height, Index width) {
      return in.axes == 2 ? fmt::format("{}x{}", height, width) : std::to_string(width);
    };
    fail_usage(
        "{} in --net spans {}, but only {} is left of its input; use a smaller window, padding, or "
        "less pooling",
        name, sizes(scan.down.reach(), scan.across.reach()), sizes(in.height, in.width));
  }
  constexpr double kMostUnits = 0x1p31;
  constexpr Index kMostTaps = Index{1} << 24;  // That a float can count.
  if (real_product(scan.out.channels, scan.out.height, scan.out.width) >= kMostUnits ||
      real_product(in.channels, scan.taps()) >= kMostUnits || scan.taps() > kMostTaps)
    fail("{} in --net is too large to fit in memory; use a smaller one", name);
  return scan;
}

}  // namespace

LayerPlan LayerPlan::make(const LayerSpec& spec, Index offset, Volume& in) {
  LayerPlan layer{in.units(), 0, spec.activation, offset, spec.kind, spec.share};
  if (has_window(spec.kind)) {
    layer.scan = scan_for(spec, in);
    in = layer.scan.out;
  } else if (spec.kind == LayerKind::dense) {
    in = {spec.width};
  }
  layer.outputs = in.units();
  constexpr double kMostWeights = 0x1p48;
  if (static_cast<double>(offset) + real_product(layer.fan_in() + 1, layer.outputs) > kMostWeights)
    fail("a layer of {} x {} weights cannot fit in memory; use a smaller --net", layer.fan_in(),
         layer.outputs);
  return layer;
}

}  // namespace shoal
