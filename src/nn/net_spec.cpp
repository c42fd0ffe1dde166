#include "nn/net_spec.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/limits.h"

namespace shoal {
namespace {

/// Takes one layer's text apart, from left to right.
class LayerReader {
 public:
  explicit LayerReader(const std::string& item) : item_(item), parts_(split(item, ':')) {}

  LayerSpec read() {
    const std::string& first = parts_.front();
    if (!first.empty() && first.front() >= 'a' && first.front() <= 'z') read_kind(take());
    using enum LayerKind;
    if (spec_.kind == recurrent) return read_cells();
    const bool has_width = spec_.kind == dense || spec_.kind == convolution;
    if (has_width) spec_.width = whole(take(), 1, INT32_MAX);
    if (!has_width) spec_.activation = Activation::linear;
    if (spec_.kind == dropout) read_share();
    if (has_window(spec_.kind)) read_window();
    if (next_ < parts_.size() && (has_width || spec_.kind == layer_norm))
      spec_.activation = kActivations.parse(take());
    if (next_ < parts_.size()) refuse();
    return spec_;
  }

 private:
  void read_kind(std::string_view name) {
    const auto others = std::span(kLayerKinds.spellings).first<kLayerKinds.spellings.size() - 1>();
    spec_.both_ways = name.starts_with("bi");
    if (const auto cell = name.substr(spec_.both_ways ? 2 : 0);
        std::ranges::count(kCells.spellings, cell) > 0) {
      spec_.kind = LayerKind::recurrent;
      spec_.cell = kCells.parse(cell);
    } else if (std::ranges::count(others, name) > 0) {
      spec_.kind = kLayerKinds.parse(name);
    } else {
      fail_usage("unknown layer {}; use one of {}, or {}, which run both ways as bilstm does",
                 quote(name), fmt::join(others, ", "), fmt::join(kCells.spellings, ", "));
    }
  }

  LayerSpec read_cells() {
    spec_.width = whole(take(), 1, INT32_MAX);
    spec_.activation = Activation::linear;
    if (next_ < parts_.size() && spec_.cell == Cell::rnn) {
      const std::string& activation = take();
      if (activation == "relu") spec_.cell = Cell::relu_rnn;
      if (activation != "relu" && activation != "tanh") refuse();
    }
    if (next_ < parts_.size()) refuse();
    return spec_;
  }

  [[noreturn]] void refuse() const {
    constexpr std::array kForms{
        "WIDTH or WIDTH:ACTIVATION, as in 64,32:tanh, or none",
        "conv:FILTERS:SIZE, then any of an activation, stride=, padding= and dilation=, as in "
        "conv:16:3x3:relu:padding=same",
        "maxpool:all, or maxpool:SIZE and any of stride= and padding= (at most half the size), as "
        "in maxpool:3:stride=2",
        "avgpool:all, or avgpool:SIZE and any of stride= and padding= (at most half the size), as "
        "in avgpool:3:stride=2",
        "layernorm or layernorm:ACTIVATION",
        "dropout:SHARE with a share of at least 0 and below 1, as in dropout:0.25",
        "its kind and its units, as in lstm:32 or bigru:64; an rnn may add :tanh or :relu"};
    fail_usage("cannot read the layer {} in --net; write {}", quote(item_),
               kForms.at(static_cast<std::size_t>(spec_.kind)));
  }

  const std::string& take() {
    if (next_ == parts_.size()) refuse();
    return parts_[next_++];
  }

  template <class Number>
  [[nodiscard]] Number number(std::string_view text) const {
    Number value = 0;
    const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
    if (read.ec != std::errc() || read.ptr != text.data() + text.size()) refuse();
    return value;
  }

  [[nodiscard]] Index whole(std::string_view text, Index least, Index most) const {
    const auto value = number<Index>(text);
    if (value < least) refuse();
    if (value > most)
      fail_usage("cannot read the layer {} in --net: {} is beyond the limit of {}", quote(item_),
                 value, most);
    return value;
  }

  void read_share() {
    spec_.share = number<float>(take());
    if (std::isnan(spec_.share) || spec_.share < 0 || spec_.share >= 1) refuse();
  }

  /// Removes NAME=VALUE from the parts that are left.
  std::optional<std::string> take_option(const std::string& name) {
    const auto found = std::ranges::find_if(
        parts_, [&](const std::string& part) { return part.starts_with(name + "="); });
    if (found - parts_.begin() < static_cast<Index>(next_) || found == parts_.end()) return {};
    std::string value = found->substr(name.size() + 1);
    parts_.erase(found);
    return value;
  }

  /// Reads "3" or "3x5".
  void set(Index Slide::*field, std::string_view text, Index least) {
    constexpr Index kMost = Index{1} << 24;
    const auto values = split(text, 'x');
    if (values.size() > 2) refuse();
    spec_.two_axes = spec_.two_axes || values.size() == 2;
    spec_.down.*field = whole(values.front(), least, kMost);
    spec_.across.*field = whole(values.back(), least, kMost);
  }

  void read_window() {
    const bool pools = is_pooling(spec_.kind);
    const std::string size = take();
    if (pools && size == "all") {
      spec_.down.taps = spec_.across.taps = 0;
      return;
    }
    set(&Slide::taps, size, 1);
    set(&Slide::stride, take_option("stride").value_or(pools ? size : "1"), 1);
    if (!pools) set(&Slide::dilation, take_option("dilation").value_or("1"), 1);
    const std::string padding = take_option("padding").value_or("0");
    if (padding != "same") set(&Slide::before, padding, 0);
    for (Slide* slide : {&spec_.down, &spec_.across}) {
      if (padding == "same") slide->before = (slide->reach() - 1) / 2;
      slide->after = padding == "same" ? slide->reach() / 2 : slide->before;
      if ((pools && slide->before > slide->taps / 2) || slide->reach() > Index{1} << 24) refuse();
    }
    const auto is_option = [](const std::string& part) { return part.find('=') != part.npos; };
    if (std::ranges::any_of(parts_, is_option)) refuse();
  }

  std::string item_;
  std::vector<std::string> parts_;
  std::size_t next_ = 0;
  LayerSpec spec_;
};

/// ":stride=2:padding=1", without those that are the default.
std::string format_slides(const Scan& scan, bool pools) {
  const Slide& down = scan.in.axes == 2 ? scan.down : scan.across;
  const Slide& across = scan.across;
  std::string text;
  const auto add = [&](std::string_view name, Index Slide::*field, bool usual) {
    if (usual) return;
    text += fmt::format(":{}={}", name, down.*field);
    if (across.*field != down.*field) text += fmt::format("x{}", across.*field);
  };
  add("stride", &Slide::stride,
      down.stride == (pools ? down.taps : 1) && across.stride == (pools ? across.taps : 1));
  const bool uneven = down.before != down.after || across.before != across.after;
  if (uneven) text += ":padding=same";
  add("padding", &Slide::before, uneven || down.before + across.before == 0);
  add("dilation", &Slide::dilation, down.dilation * across.dilation == 1);
  return text;
}

std::string format_layer(const LayerConfig& layer) {
  const std::string_view kind = kLayerKinds[layer.kind];
  const std::string_view activation = layer.activation.name();
  if (layer.kind == LayerKind::dense) return fmt::format("{}:{}", layer.outputs, activation);
  if (layer.kind == LayerKind::layer_norm) return fmt::format("{}:{}", kind, activation);
  if (layer.kind == LayerKind::dropout) return fmt::format("{}:{}", kind, layer.share);
  if (layer.kind == LayerKind::recurrent) {
    const LayerSpec spec{
        .kind = layer.kind, .cell = layer.cell.kind, .both_ways = layer.directions > 1};
    return fmt::format("{}:{}{}", spec.name(), layer.cell.units,
                       spec.cell == Cell::relu_rnn ? ":relu" : "");
  }
  Scan scan = layer.scan;
  if (layer.along.taps > 1) {
    scan.across = layer.along;
    if (scan.across.after == 0) scan.across.before = 0;
  }
  const std::string size = scan.in.axes == 2
                               ? fmt::format("{}x{}", scan.down.taps, scan.across.taps)
                               : std::to_string(scan.across.taps);
  if (is_pooling(layer.kind)) return fmt::format("{}:{}{}", kind, size, format_slides(scan, true));
  return fmt::format("{}:{}:{}:{}{}", kind, scan.out.channels, size, activation,
                     format_slides(scan, false));
}

}  // namespace

std::vector<LayerSpec> parse_net(std::string_view text) {
  std::vector<LayerSpec> hidden;
  if (trim(text) == "none") return hidden;
  if (const Index layers = std::ranges::count(text, ',') + 1; layers > kMostHiddenLayers)
    fail_usage("--net has {} layers, beyond the limit of {}", layers, kMostHiddenLayers);
  for (const std::string& item : split(text, ',')) hidden.push_back(LayerReader(item).read());
  return hidden;
}

std::string format_net(const Architecture& arch) {
  std::vector<std::string> items;
  for (const LayerConfig& layer : std::span(arch.layers).first(arch.layers.size() - 1))
    items.push_back(format_layer(layer));
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ","));
}

std::string format_shape(const Architecture& arch) {
  std::string shape;
  for (const LayerConfig& layer : arch.layers) {
    const bool scans = has_window(layer.kind) || layer.kind == LayerKind::recurrent;
    if (!scans && layer.kind != LayerKind::dense) continue;
    const bool has_axes = scans && !arch.reads_steps();
    if (shape.empty())
      shape = format_volume(has_axes ? layer.scan.in : Volume{layer.inputs / layer.along.taps});
    shape += "-" + format_volume(has_axes ? layer.scan.out : Volume{layer.outputs});
  }
  return shape;
}

std::vector<Index> sizes_of(const Volume& volume) {
  std::vector<Index> sizes;
  if (volume.axes == 2) sizes.push_back(volume.height);
  if (volume.axes > 0) sizes.push_back(volume.width);
  sizes.insert(volume.channels_last ? sizes.end() : sizes.begin(), volume.channels);
  return sizes;
}

std::string format_volume(const Volume& volume) {
  return fmt::format("{}", fmt::join(sizes_of(volume), "x"));
}

}  // namespace shoal
