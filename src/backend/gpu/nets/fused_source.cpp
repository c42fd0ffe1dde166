#include "backend/gpu/nets/fused_source.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backend/gpu/nets/fused_layout.h"
#include "backend/gpu/nets/orders.h"
#include "backend/gpu/tensor_source.h"
#include "kernels/fused.h"
#include "kernels/fused_gradients.h"
#include "kernels/fused_layers.h"
#include "kernels/fused_rows.h"
#include "kernels/fused_steps.h"
#include "kernels/fused_tensor_layers.h"
#include "kernels/row_loss.h"

namespace shoal {
namespace {

using FusedStage = FusedLayout::Stage;
constexpr Index kNowhere = FusedLayout::kNowhere;
constexpr std::array<Index, 4> kBlockSides{1, 2, 3, 4};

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
           kernels::row_loss + kernels::fused_rows + matrices() +
           (layout_.cores ? kernels::fused_tensor_layers : kernels::fused_layers) + forward() +
           heads() + backward() + kernels::fused;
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
             {"PART", layout_.part},
             {"SHARES", layout_.shares},
             {"WEIGHTS", layout_.weights},
             {"DRAWN", layout_.drawn},
             {"GRADIENT", layout_.gradient},
             {"ZEROS", layout_.zeros},
             {"ONES", layout_.ones},
             {"PADDED", layout_.padded()},
             {"VECTOR_PAD", kVectorPad},
             {"HOLDS_WEIGHTS", arch_.held.empty() ? 0 : 1},
             {"LOCAL_BYTES_train", layout_.bytes()},
             {"LOCAL_BYTES_differentiate", layout_.bytes()},
             {"LOCAL_BYTES_evaluate", 4 * layout_.drawn}}) {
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
        "adds, float* gradient) {\n";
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
    return text + (layout_.cores ? tensor_gradients() : "") + "}\n";
  }

  [[nodiscard]] std::string tensor_gradients() const {
    std::string text =
        "  BARRIER();\n  const int thread = THREAD;\n"
        "  _Pragma(\"unroll 1\") for (int first = 0; first < rows; first += SLICE) {\n";
    for (const FusedStage& stage : layout_.stages)
      text += fmt::format("    add_gradient(thread, memory, first, matrix_at({}), gradient);\n",
                          stage.matrix);
    return text + "  }\n";
  }

  [[nodiscard]] std::string matrices() const {
    std::string text = "FUNCTION struct Matrix matrix_at(int at) {\n";
    for (const FusedStage& stage : layout_.stages) {
      const LayerConfig& layer = stage.layer;
      text += &stage == &layout_.stages.back() ? " " : fmt::format("  if (at < {})", stage.end);
      text += fmt::format(
          " {{\n    const struct Matrix own = {{{}, {}, {}, {}, {}, {}, {}, {}, {}}};\n    return "
          "own;\n  }}\n",
          stage.matrix, stage.pitch, stage.warps_down, layer.inputs, layer.outputs, stage.in,
          stage.delta, layer.offset, stage.has_bias);
    }
    return text + "}\n";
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

/// The same net with 8, 16, 24, 32, 48, 64, 96 or 128 inputs, or a multiple of 64. Nets that then
/// are equal share kernels.
Architecture with_spare_inputs(Architecture arch) {
  constexpr Index kMostWaste = 4;
  const bool joins_wider = arch.most_inputs <= kMostWaste * arch.inputs();
  const Index inputs = std::max(arch.inputs(), joins_wider ? arch.most_inputs : 0);
  const auto step = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(inputs)) / 2);
  LayerConfig& first = arch.layers.front();
  const Index end = first.end();
  first.inputs = round_up(inputs, std::clamp<Index>(step, 8, 64));
  for (LayerConfig& later : std::span(arch.layers).subspan(1)) later.offset += first.end() - end;
  return arch;
}

}  // namespace

std::string FusedSource::steps() const {
  return shared + kernels::fused_steps;
}

std::string FusedSource::gradients() const {
  return shared + kernels::fused_gradients;
}

std::optional<FusedSource> fused_source(const Architecture& arch, Index local_bytes,
                                        TensorCores tensor_cores, const std::string& beside) {
  if (!can_fuse(arch)) return std::nullopt;
  Architecture alone = arch;
  alone.most_inputs = 0;
  for (const Architecture& own : {with_spare_inputs(arch), with_spare_inputs(alone), arch}) {
    if (auto layout = FusedLayout::fit(own, local_bytes, tensor_cores))
      return FusedSource{FusedWriter(own, std::move(*layout)).source(beside)};
  }
  return tensor_cores ? fused_source(arch, local_bytes, {}, beside) : std::nullopt;
}

}  // namespace shoal
