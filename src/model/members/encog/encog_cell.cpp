#include "model/members/encog/encog_cell.h"

#include <algorithm>

namespace shoal {

EncogCell::EncogCell(const EgNetwork& network, const Architecture& arch) {
  memory_.values.resize(network.start(-1));
  Index start = std::ssize(memory_.values);
  Index widest = 0;
  for (Index l = 0; l < std::ssize(network.layers); ++l) {
    const EgLayer& layer = network.layers[l];
    start -= layer.feeds();
    Stage& stage = memory_.stages.emplace_back(
        Stage{.start = start,
              .units = layer.units,
              .context = {start + layer.first_context(), layer.contexts()},
              .copy_from = network.copied(l),
              .copy_to = layer.fills.first,
              .first_summed = start,
              .summed = layer.contexts() > 0 ? layer.feeds() : layer.units});
    // Only a copy can see it here: its weights are the architecture's biases.
    if (layer.has_bias) memory_.values[start + layer.units] = static_cast<float>(layer.bias);
    state_size_ += layer.contexts();
    if (l == std::ssize(arch.layers)) break;
    stage.next = arch.layers[l];
    const Index width = round_up(stage.next.outputs, kVectorPad);
    stage.matrix.resize((1 + stage.summed) * width);
    widest = std::max(widest, width);
    if (stage.next.activation.joins_units())
      memory_.tile.resize(std::max<Index>(std::ssize(memory_.tile), 2 * width * kVectorPad));
  }
  memory_.sums.resize(widest);
}

void EncogCell::load(std::span<const float> weights) {
  for (Stage& stage : std::span(memory_.stages).first(memory_.stages.size() - 1)) {
    const LayerConfig& layer = stage.next;
    const Index width = round_up(layer.outputs, kVectorPad);
    std::copy_n(&weights[layer.bias_offset()], layer.outputs, stage.matrix.begin());
    for (Index i = 0; i < layer.inputs; ++i) {
      const Index value = i < stage.units ? stage.start + i : stage.context.first + i - stage.units;
      if (value < stage.first_summed) continue;
      float* row = &stage.matrix[(1 + value - stage.first_summed) * width];
      for (Index unit = 0; unit < layer.outputs; ++unit)
        row[unit] = weights[layer.offset + unit * layer.inputs + i];
    }
  }
}

std::span<float> EncogCell::given_sums() {
  Stage& stage = memory_.stages.front();
  if (stage.first_summed != stage.context.first) {
    const Index width = round_up(stage.next.outputs, kVectorPad);
    stage.matrix.erase(stage.matrix.begin() + width,
                       stage.matrix.end() - stage.context.count * width);
    stage.first_summed = stage.context.first;
    stage.summed = stage.context.count;
  }
  return std::span(stage.matrix).first(stage.next.outputs);
}

void EncogCell::read_state(std::span<float> state) const {
  auto to = state.begin();
  for (const Stage& stage : memory_.stages)
    to = std::copy_n(memory_.values.begin() + stage.context.first, stage.context.count, to);
}

void EncogCell::write_state(std::span<const float> state) {
  for (const Stage& stage : memory_.stages) {
    std::copy_n(state.begin(), stage.context.count, memory_.values.begin() + stage.context.first);
    state = state.subspan(stage.context.count);
  }
}

void EncogCell::reset() {
  for (const Stage& stage : memory_.stages)
    std::fill_n(memory_.values.begin() + stage.context.first, stage.context.count, 0.0F);
}

}  // namespace shoal
