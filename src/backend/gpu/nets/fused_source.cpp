#include "backend/gpu/nets/fused_source.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backend/gpu/nets/orders.h"
#include "backend/gpu/tensor_source.h"
#include "kernels/fused.h"
#include "kernels/fused_layers.h"
#include "kernels/fused_rows.h"
#include "kernels/fused_tensor_layers.h"
#include "kernels/row_loss.h"

namespace shoal {
namespace {

constexpr Index kNowhere = -1;
constexpr std::array<Index, 4> kBlockSides{1, 2, 3, 4};

/// Of a matrix for tensor cores.
constexpr Index kBlockUnits = 16;
constexpr Index kBlockInputs = 8;
constexpr Index kBlockFloats = kBlockUnits * kBlockInputs;

/// A layer, or the skip. Places are in floats of local memory; that of the matrix is among the
/// weights.
struct FusedStage {
  LayerConfig layer;
  bool has_bias;
  Index pitch;  ///< The floats in a row of the matrix, or for tensor cores the blocks.
  Index matrix;
  Index end;  ///< Of the matrix.
  Index in;
  Index out;
  Index derivatives;
  Index delta = out;
};

/// Where everything lies in local memory, with `tile` rows at a time.
struct FusedLayout {
  FusedLayout(const Architecture& arch, Index tile, TensorCores cores)
      : tile(tile), pitch(tile + 4), cores(cores) {
    Index widest = 0;
    Index in = take_units(arch.fields());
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
    if (cores) {
      threads = padded > 4096 ? 256 : 128;
      padded = round_up(padded, threads / 32 * kBlockFloats);
    } else {
      threads = padded > 2560 || widest > 64 ? 256 : padded > 512 || widest > 16 ? 128 : 64;
    }
    shares = floats;
    weights = shares + threads + (cores ? 8 : 4);
    gradient = weights + padded;
    floats = gradient + padded;
    if (!cores) return;
    // The gradients come after all deltas, and need the hidden layers' outputs.
    for (FusedStage& stage : std::span(stages).first(arch.layers.size() - 1))
      stage.delta =
          stage.derivatives != kNowhere ? stage.derivatives : take_units(stage.layer.outputs);
  }

  Index take_units(Index count) { return std::exchange(floats, floats + count * pitch); }
  void add(const LayerConfig& layer, bool has_bias, Index in, Index out, Index derivatives) {
    const Index row_pitch = cores ? ceil_div(layer.inputs + (has_bias ? 1 : 0), kBlockInputs)
                                  : round_up(layer.inputs + 1, 4) | 4;
    const Index size =
        row_pitch * (cores ? ceil_div(layer.outputs, kBlockUnits) * kBlockFloats : layer.outputs);
    stages.push_back({layer, has_bias, row_pitch, padded, padded + size, in, out, derivatives});
    padded += size;
  }

  [[nodiscard]] Index bytes() const { return 4 * floats; }

  Index tile;
  Index pitch;
  TensorCores cores;
  Index floats = 0;
  Index shares = 0;
  Index weights = 0;
  Index gradient = 0;
  Index padded = 0;
  Index threads = 0;
  std::vector<FusedStage> stages;
};

/// Writes the functions that call kernels/fused_layers.cl or fused_tensor_layers.cl for one net.
class FusedWriter {
 public:
  FusedWriter(const Architecture& arch, FusedLayout layout)
      : arch_(arch),
        layout_(std::move(layout)),
        formulas_(arch),
        layers_(std::ssize(arch.layers)) {}

  std::string source(const std::string& beside) {
    return order_source(formulas_) + tensor_source(layout_.cores) + beside + constants() +
           kernels::row_loss + kernels::fused_rows +
           (layout_.cores ? kernels::fused_tensor_layers : kernels::fused_layers) + forward() +
           heads() + backward() + (layout_.cores ? blocks() : places()) + kernels::fused;
  }

 private:
  [[nodiscard]] Index answers() const { return layout_.stages.back().out; }

  [[nodiscard]] std::string constants() const {
    std::string text =
        fmt::format("#define SPACE LOCAL\n#define THREADS THREADS_OF({})\n", layout_.threads);
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, Index>>{
             {"TILE", layout_.tile},
             {"PITCH", layout_.pitch},
             {"INPUTS", arch_.inputs()},
             {"FIRST_UNITS", arch_.layers.front().outputs},
             {"SKIP", arch_.skip_offset()},
             {"SKIP_UNITS", arch_.skip ? arch_.outputs() : 0},
             {"TARGETS", arch_.targets()},
             {"OUTPUTS", arch_.outputs()},
             {"ANSWERS", answers()},
             {"SUMS", arch_.loss_sums()},
             {"SHARES", layout_.shares},
             {"WEIGHTS", layout_.weights},
             {"GRADIENT", layout_.gradient},
             {"PADDED", layout_.padded},
             {"BLOCKS", layout_.stages.back().end / kBlockFloats},
             {"VECTOR_PAD", kVectorPad},
             {"HOLDS_WEIGHTS", arch_.held.empty() ? 0 : 1},
             {"LOCAL_BYTES_train", layout_.bytes()},
             {"LOCAL_BYTES_differentiate", layout_.bytes()},
             {"LOCAL_BYTES_evaluate", 4 * layout_.gradient}}) {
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

  static std::string shape_of(const FusedStage& stage, std::string_view area, Index out) {
    return fmt::format("{} + {}, {}, {}, {}, {}, {}", area, stage.matrix, stage.pitch,
                       stage.layer.inputs, stage.layer.outputs, stage.in, out);
  }

  std::string forward() {
    std::string text =
        "FUNCTION void run_forward(LOCAL float* memory, int rows, struct Dropping dropping, bool "
        "trains) {\n";
    for (Index i = 0; i < std::ssize(layout_.stages); ++i) {
      const FusedStage& stage = layout_.stages[i];
      std::string shape = shape_of(stage, "WEIGHTS", stage.out);
      if (!layout_.cores) {
        shape += fmt::format(", {}", std::ranges::min(kBlockSides, {}, [&](Index side) {
                               return time_of(
                                   ceil_div(stage.layer.outputs, side) * layout_.tile / 4, side, 4);
                             }));
      }
      text += fmt::format(
          "  forward(THREAD, memory, rows, dropping, {}, {}, {});\n  SLICE_BARRIER();\n", shape,
          !stage.has_bias, activation_of(i, "trains"));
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
      end += arch_.equal_heads(first);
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
                       shape_of(stage, "GRADIENT", stage.delta), best[1], best[2], stage.has_bias);
  }

  std::string backward() {
    std::string text =
        "FUNCTION void run_backward(LOCAL float* memory, int rows, struct Dropping dropping, bool "
        "adds) {\n";
    if (arch_.skip && !layout_.cores) text += gradient_of(layout_.stages.back());
    for (Index i = layers_ - 1; i >= 0; --i) {
      const FusedStage& stage = layout_.stages[i];
      if (!layout_.cores) text += gradient_of(stage) + "  BARRIER();\n";
      if (i == 0) break;
      text += fmt::format("  backward(THREAD, memory, rows, dropping, {}, {}, {});\n",
                          shape_of(stage, "WEIGHTS", stage.delta), layout_.stages[i - 1].delta,
                          activation_of(i - 1, "true"));
      if (i > 1 || !layout_.cores) text += "  SLICE_BARRIER();\n";
    }
    if (layout_.cores) text += "  BARRIER();\n  find_gradients(THREAD, memory, rows, adds);\n";
    return text + "}\n";
  }

  [[nodiscard]] std::string blocks() const {
    std::string text = "FUNCTION struct Block block_at(int block) {\n";
    for (const FusedStage& stage : layout_.stages) {
      const LayerConfig& layer = stage.layer;
      if (&stage != &layout_.stages.back())
        text += fmt::format("  if (block < {})", stage.end / kBlockFloats);
      text += fmt::format("  return block_of_matrix(block - {}, {}, {}, {}, {}, {}, {}, {});\n",
                          stage.matrix / kBlockFloats, stage.pitch, layer.inputs, layer.outputs,
                          stage.in, stage.delta, layer.offset, stage.has_bias);
    }
    return text + "}\n";
  }

  [[nodiscard]] std::string places() const {
    std::string text = "STAGE int padded_place_of(int at) {\n";
    for (const FusedStage& stage : layout_.stages) {
      const LayerConfig& layer = stage.layer;
      text += fmt::format("  if (at < {}) return place_in_matrix(at - {}, {}, {}, {}, {}, {});\n",
                          stage.end, stage.matrix, stage.pitch, layer.inputs, layer.outputs,
                          layer.offset, stage.has_bias);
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

/// The same net with 8, 16, 24, 32, 48, 64, 96 ... inputs. Nets that then are equal share kernels.
Architecture with_spare_inputs(Architecture arch) {
  constexpr Index kMostWaste = 4;
  const bool joins_wider = arch.most_inputs <= kMostWaste * arch.inputs();
  const Index inputs = std::max(arch.inputs(), joins_wider ? arch.most_inputs : 0);
  const auto step = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(inputs)) / 2);
  LayerConfig& first = arch.layers.front();
  const Index end = first.end();
  first.inputs = round_up(inputs, std::max<Index>(8, step));
  for (LayerConfig& later : std::span(arch.layers).subspan(1)) later.offset += first.end() - end;
  return arch;
}

}  // namespace

std::optional<std::string> fused_source(const Architecture& arch, Index local_bytes,
                                        TensorCores tensor_cores, const std::string& beside) {
  if (!can_fuse(arch)) return std::nullopt;
  Architecture alone = arch;
  alone.most_inputs = 0;
  for (const Architecture& own : {with_spare_inputs(arch), with_spare_inputs(alone), arch}) {
    for (const Index tile : {64, 32, 16}) {
      FusedLayout layout(own, tile, tensor_cores);
      if (layout.bytes() <= local_bytes) return FusedWriter(own, std::move(layout)).source(beside);
    }
  }
  return tensor_cores ? fused_source(arch, local_bytes, {}, beside) : std::nullopt;
}

}  // namespace shoal
