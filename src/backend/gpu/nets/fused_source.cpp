#include "backend/gpu/nets/fused_source.h"

#include <algorithm>
#include <array>

#include "backend/gpu/nets/orders.h"
#include "kernels/fused.h"
#include "kernels/fused_layers.h"
#include "kernels/row_loss.h"

namespace shoal {
namespace {

constexpr Index kNowhere = -1;
constexpr std::array<Index, 4> kBlockSides{1, 2, 3, 4};

/// A layer, or the skip. Places are in floats of local memory; that of the matrix is among the
/// weights.
struct FusedStage {
  LayerConfig layer;
  bool has_bias;
  Index pitch;
  Index matrix;
  Index in;
  Index out;
  Index derivatives;
};

/// Where everything lies in local memory, with `tile` rows at a time.
struct FusedLayout {
  FusedLayout(const Architecture& arch, Index tile) : tile(tile), pitch(tile + 4) {
    Index widest = 0;
    Index in = take_units(round_up(arch.fields(), 4));
    for (const LayerConfig& layer : arch.layers) {
      // The loss overwrites the last layer's outputs before their derivative is needed.
      const bool keeps = &layer == &arch.layers.back() ? layer.activation.kind != Activation::linear
                                                       : layer.activation.derivative_needs_input();
      const Index out = take_units(layer.outputs);
      add(layer, true, std::exchange(in, out), out, keeps ? take_units(layer.outputs) : kNowhere);
      widest = std::max(widest, layer.outputs);
    }
    if (arch.skip)
      add({.inputs = arch.inputs(), .outputs = arch.outputs(), .offset = arch.skip_offset()}, false,
          0, in, kNowhere);
    threads = padded > 2560 || widest > 64 ? 256 : padded > 512 || widest > 16 ? 128 : 64;
  }

  Index take_units(Index count) { return std::exchange(shares, shares + count * pitch); }
  void add(const LayerConfig& layer, bool has_bias, Index in, Index out, Index derivatives) {
    const Index row_pitch = round_up(layer.inputs + 1, 4) | 4;
    stages.push_back({layer, has_bias, row_pitch, padded, in, out, derivatives});
    padded += layer.outputs * row_pitch;
  }

  [[nodiscard]] Index weights() const { return shares + threads + 4; }
  [[nodiscard]] Index gradient() const { return weights() + padded; }
  [[nodiscard]] Index bytes() const { return 4 * (gradient() + padded); }

  Index tile;
  Index pitch;
  Index shares = 0;
  Index padded = 0;
  Index threads = 0;
  std::vector<FusedStage> stages;
};

/// Writes the functions that call kernels/fused_layers.cl for one net.
class FusedWriter {
 public:
  FusedWriter(const Architecture& arch, FusedLayout layout)
      : arch_(arch),
        layout_(std::move(layout)),
        formulas_(arch),
        layers_(std::ssize(arch.layers)) {}

  std::string source() {
    return order_source(formulas_) + constants() + kernels::row_loss + kernels::fused_layers +
           forward() + heads() + backward() + places() + kernels::fused;
  }

 private:
  [[nodiscard]] Index answers() const { return layout_.stages.back().out; }

  [[nodiscard]] std::string constants() const {
    std::string text =
        fmt::format("#define SPACE LOCAL\n#define THREADS THREADS_OF({})\n", layout_.threads);
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, Index>>{
             {"TILE", layout_.tile},
             {"PITCH", layout_.pitch},
             {"FIELDS", round_up(arch_.fields(), 4)},
             {"TARGETS", arch_.targets()},
             {"OUTPUTS", arch_.outputs()},
             {"ANSWERS", answers()},
             {"SUMS", arch_.loss_sums()},
             {"SHARES", layout_.shares},
             {"WEIGHTS", layout_.weights()},
             {"GRADIENT", layout_.gradient()},
             {"PADDED", layout_.padded},
             {"SIZE", arch_.padded_weights()},
             {"HOLDS_WEIGHTS", arch_.held.empty() ? 0 : 1},
             {"LOCAL_BYTES_train", layout_.bytes()},
             {"LOCAL_BYTES_differentiate", layout_.bytes()},
             {"LOCAL_BYTES_evaluate", 4 * layout_.gradient()}}) {
      text += fmt::format("#define {} {}\n", name, value);
    }
    return text;
  }

  /// The time of `items` blocks of `down` x `across` sums. A load costs as much as four
  /// multiply-adds, and a turn in which most threads idle leaves room for another group.
  [[nodiscard]] Index time_of(Index items, Index down, Index across) const {
    const Index each = down * across + down + across;
    return each * (round_up(items, layout_.threads) + round_up(items, 32));
  }

  /// Those of layer `i`, which the next layer's dropout may drop.
  std::string activation_of(Index i, std::string_view condition) {
    const FusedStage& stage = layout_.stages[i];
    return fmt::format("{}, {} ? {} : NOWHERE, {}", formulas_.number(stage.layer.activation),
                       condition, stage.derivatives, i + 1 < layers_ ? i + 1 : 0);
  }

  static std::string shape_of(const FusedStage& stage, std::string_view area) {
    return fmt::format("{} + {}, {}, {}, {}, {}, {}", area, stage.matrix, stage.pitch,
                       stage.layer.inputs, stage.layer.outputs, stage.in, stage.out);
  }

  std::string forward() {
    std::string text =
        "FUNCTION void run_forward(LOCAL float* memory, int rows, struct Dropping dropping, bool "
        "trains) {\n";
    for (Index i = 0; i < std::ssize(layout_.stages); ++i) {
      const FusedStage& stage = layout_.stages[i];
      const Index block = std::ranges::min(kBlockSides, {}, [&](Index side) {
        return time_of(ceil_div(stage.layer.outputs, side) * layout_.tile / 4, side, 4);
      });
      text += fmt::format(
          "  forward(THREAD, memory, rows, dropping, {}, {}, {}, {});\n  BARRIER();\n",
          shape_of(stage, "WEIGHTS"), block, !stage.has_bias, activation_of(i, "trains"));
    }
    return text + "}\n";
  }

  std::string heads() {
    std::string text =
        "FUNCTION void run_heads(LOCAL float* memory, int rows, bool trains, float* sums) {\n";
    const Index derivatives = layout_.stages[layers_ - 1].derivatives;
    Index unit = 0;
    Index own_sums = 1;
    for (Index first = 0, end = 0; first < arch_.targets(); first = end) {
      const Head& head = arch_.heads[first];
      ++end;
      while (end < arch_.targets() && arch_.heads[end] == head && head.own_sums() == 0) ++end;
      text += fmt::format(
          "  head_loss(THREAD, memory, rows, {}, {}, {}, {}, {}, {}, {}, trains ? {} : NOWHERE, "
          "sums + {});\n",
          loss_kind(head), formulas_.number(head), end - first, head.outputs,
          answers() + unit * layout_.pitch, (arch_.inputs() + first) * layout_.pitch,
          (arch_.fields() - 1) * layout_.pitch,
          derivatives == kNowhere ? kNowhere : derivatives + unit * layout_.pitch,
          head.own_sums() > 0 ? own_sums : 0);
      unit += (end - first) * head.outputs;
      own_sums += head.own_sums();
    }
    return text + "}\n";
  }

  [[nodiscard]] std::string gradient_of(const FusedStage& stage) const {
    std::array<Index, 3> best{std::numeric_limits<Index>::max()};
    for (const Index down : kBlockSides) {
      for (const Index across : kBlockSides) {
        const Index items =
            ceil_div(stage.layer.outputs, down) * ceil_div(stage.layer.inputs, across);
        best = std::min(best, {time_of(items, down, across), down, across});
      }
    }
    return fmt::format("  find_gradient(THREAD, memory, rows, adds, {}, {}, {}, {});\n",
                       shape_of(stage, "GRADIENT"), best[1], best[2], stage.has_bias);
  }

  std::string backward() {
    std::string text =
        "FUNCTION void run_backward(LOCAL float* memory, int rows, struct Dropping dropping, bool "
        "adds) {\n";
    if (arch_.skip) text += gradient_of(layout_.stages.back());
    for (Index i = layers_ - 1; i >= 0; --i) {
      text += gradient_of(layout_.stages[i]) + "  BARRIER();\n";
      if (i == 0) break;
      text += fmt::format("  backward(THREAD, memory, rows, dropping, {}, {});\n  BARRIER();\n",
                          shape_of(layout_.stages[i], "WEIGHTS"), activation_of(i - 1, "true"));
    }
    return text + "}\n";
  }

  [[nodiscard]] std::string places() const {
    std::string text = "STAGE int place_of(int at) {\n";
    for (const FusedStage& stage : layout_.stages) {
      const LayerConfig& layer = stage.layer;
      text += fmt::format("  if (at < {}) return place_in_net(at - {}, {}, {}, {}, {}, {});\n",
                          stage.matrix + layer.outputs * stage.pitch, stage.matrix, stage.pitch,
                          layer.inputs, layer.outputs, layer.offset, stage.has_bias);
    }
    return text + "  return NOWHERE;\n}\n";
  }

  const Architecture& arch_;
  FusedLayout layout_;
  Formulas formulas_;
  Index layers_;
};

bool can_fuse(const Architecture& arch) {
  constexpr Index kMostLayers = 12;  // The time to compile grows with them.
  constexpr Index kMostSums = 13;
  const auto joins_units = [](const LayerConfig& layer) { return layer.activation.joins_units(); };
  return arch.is_dense() && arch.side == 0 && std::ssize(arch.layers) <= kMostLayers &&
         arch.loss_sums() <= kMostSums && std::ranges::none_of(arch.layers, joins_units);
}

}  // namespace

std::optional<std::string> fused_source(const Architecture& arch, Index local_bytes) {
  if (!can_fuse(arch)) return std::nullopt;
  for (const Index tile : {64, 32, 16}) {
    FusedLayout layout(arch, tile);
    if (layout.bytes() <= local_bytes) return FusedWriter(arch, std::move(layout)).source();
  }
  return std::nullopt;
}

}  // namespace shoal
