#include "nn/layer_config.h"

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
        "{} in --net spans {}, but its input is only {}; use a smaller window, padding, or less "
        "pooling",
        name, sizes(scan.down.reach(), scan.across.reach()), sizes(in.height, in.width));
  }
  constexpr double kMostUnits = 0x1p31;
  constexpr Index kMostTaps = Index{1} << 24;  // That a float can count.
  if (real_product(scan.out.channels, scan.out.height, scan.out.width) >= kMostUnits ||
      real_product(in.channels, scan.taps()) >= kMostUnits || scan.taps() > kMostTaps)
    fail(
        "{} in --net is too large to fit in memory, beyond the limit of 2^31 units or 2^24 taps; "
        "use a smaller one",
        name);
  return scan;
}

void add_cells(const LayerSpec& spec, Volume& in, bool keeps_steps, LayerConfig& layer) {
  if (in.axes != 1) {
    fail_usage(
        "{} in --net needs a sequence, but its input is {}; give a series' --time, a --sequence "
        "column, or a row's channels and steps with --shape, as in 3x100",
        spec.name(), in.axes == 2 ? "an image" : "one row");
  }
  layer.cell = {spec.cell, in.channels, spec.width};
  layer.directions = spec.both_ways ? 2 : 1;
  const Index channels = layer.directions * spec.width;
  if (real_product(in.channels + channels, channels, 8) > 0x1p47 ||
      real_product(in.width, channels, 8) >= 0x1p31)
    fail(
        "{} in --net is too large to fit in memory, beyond the limit of 2^28 units over its steps "
        "or 2^47 weights; use a smaller one",
        spec.name());
  layer.scan = {in, keeps_steps ? Volume{channels, 1, in.width, 1, true} : Volume{channels}};
  in = layer.scan.out;
}

}  // namespace

std::string LayerSpec::name() const {
  if (kind != LayerKind::recurrent) return std::string(kLayerKinds[kind]);
  return fmt::format("{}{}", both_ways ? "bi" : "",
                     kCells[cell == Cell::relu_rnn ? Cell::rnn : cell]);
}

LayerConfig LayerConfig::make_for_steps(const LayerSpec& spec, Index offset, Volume& in,
                                        bool is_series) {
  Slide along = spec.across;
  if (along.taps == 1) along.dilation = 1;  // As the net's text will give it back.
  if (is_pooling(spec.kind) || along.stride > 1) {
    fail_usage(
        "{} in --net would merge steps, but this net keeps every one; leave out pooling and "
        "strides{}",
        spec.name(), is_series ? ", or set --lags to a number" : "");
  }
  if (is_series && (spec.both_ways || along.after > 0)) {
    fail_usage("{} in --net would see the future of a series; {}, or set --lags to a number",
               spec.name(), spec.both_ways ? "use its one-way form" : "leave out its padding");
  }
  if (along.after > 0 && along.before + along.after != along.reach() - 1)
    fail_usage("conv in --net must keep a sequence's length; use padding=same, or none");
  if (along.after == 0) along.before = along.reach() - 1;

  LayerSpec on_taps = spec;
  on_taps.across = {.taps = along.taps};
  const bool has_steps = spec.kind == LayerKind::convolution || spec.kind == LayerKind::recurrent;
  if (has_steps) in = {in.channels, 1, along.taps, 1, true};
  LayerConfig layer = make(on_taps, offset, in);
  layer.along = along;
  in = {layer.outputs};
  return layer;
}

LayerConfig LayerConfig::make(const LayerSpec& spec, Index offset, Volume& in, bool keeps_steps) {
  LayerConfig layer{in.units(), 0, spec.activation, offset, spec.kind, spec.share};
  if (spec.kind == LayerKind::recurrent) {
    add_cells(spec, in, keeps_steps, layer);
  } else if (has_window(spec.kind)) {
    layer.scan = scan_for(spec, in);
    in = layer.scan.out;
  } else if (spec.kind == LayerKind::dense) {
    in = {spec.width};
  }
  layer.outputs = in.units();
  constexpr double kMostWeights = 0x1p48;
  if (static_cast<double>(offset) + real_product(layer.fan_in() + 1, layer.outputs) > kMostWeights)
    fail(
        "a layer of {} x {} weights cannot fit in memory, beyond the limit of 2^48 in all; use a "
        "smaller --net",
        layer.fan_in(), layer.outputs);
  return layer;
}

}  // namespace shoal
