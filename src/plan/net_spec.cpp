#include "plan/net_spec.h"

#include <charconv>

namespace shoal {

std::vector<LayerSpec> parse_net(std::string_view text) {
  std::vector<LayerSpec> hidden;
  if (trim(text) == "none") return hidden;
  for (const std::string& item : split(text, ',')) {
    const auto parts = split(item, ':');
    const std::string& width = parts.front();
    std::int32_t units = 0;
    const auto read = std::from_chars(width.data(), width.data() + width.size(), units);
    if (read.ptr != width.data() + width.size() || units < 1 || parts.size() > 2) {
      fail_usage(
          "cannot read the layer {} in --net; write WIDTH or WIDTH:ACTIVATION, as in "
          "64,32:tanh, or none",
          quote(item));
    }
    hidden.push_back({.width = units});
    if (parts.size() == 2) hidden.back().activation = kActivations.parse(parts[1]);
  }
  return hidden;
}

std::string format_net(const Plan& plan) {
  std::vector<std::string> items;
  for (const LayerPlan& layer : std::span(plan.layers).first(plan.layers.size() - 1)) {
    items.push_back(fmt::format("{}:{}", layer.outputs, layer.activation.name()));
  }
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ","));
}

std::string format_shape(const Plan& plan) {
  std::string shape = std::to_string(plan.inputs());
  for (const LayerPlan& layer : plan.layers) shape += fmt::format("-{}", layer.outputs);
  return shape;
}

}  // namespace shoal
