#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/append.h"
#include "base/fail.h"
#include "model/export/c_parts.h"

namespace shoal::c99 {
namespace {

/// An activation's value at `x`.
std::string formula_of(const Transfer& f) {
  const auto p = [&](std::size_t i) { return literal(f.parameters.at(i)); };
  switch (f.kind) {
    case Activation::relu:
      return "x < 0 ? 0 : x";
    case Activation::leaky_relu:
      return "x < 0 ? x * 0.01f : x";
    case Activation::elu:
      return "x < 0 ? @_expf(x) - 1 : x";
    case Activation::gelu:
      return "x * @_sigmoid(x * (1.5957691f + 0.07135482f * x * x))";
    case Activation::silu:
      return "x * @_sigmoid(x)";
    case Activation::softplus:
      return "(x < 0 ? 0 : x) + (float)@_log(1 + (double)@_expf(-@_abs(x)))";
    case Activation::tanh:
      return "@_tanh(x)";
    case Activation::sigmoid:
      return "@_sigmoid(x)";
    case Activation::logistic:
      return fmt::format("@_sigmoid(x * {}) * {} + {}", p(0), p(1), p(2));
    case Activation::softsign:
      return fmt::format("x * {0} / (1 + @_abs(x * {0})) * {1} + {2}", p(0), p(1), p(2));
    case Activation::ramp: {
      const std::string low = fmt::format("x < {} ? {} : ", p(0), p(2));
      if (std::isinf(f.parameters[1])) return low + (f.parameters[1] < 0 ? p(3) : "x * " + p(4));
      return fmt::format("{}x > {} ? {} : x * {}", low, p(1), p(3), p(4));
    }
    case Activation::signed_log:
      return "(float)((x < 0 ? -1 : 1) * @_log(1 + (double)@_abs(x)))";
    case Activation::sine:
      return fmt::format("(float)@_sine((double)(x * {}) / 6.283185307179586)", p(0));
    case Activation::gaussian:
      return fmt::format("@_expf(x * x * {})", literal(-f.parameters[0] * f.parameters[0]));
    default:
      fail("a C header has no activation {}", f.name());
  }
}

/// A convolution keeps its newest step beside the earlier ones.
Index layer_memory(const LayerConfig& layer) {
  return layer.carried() + (layer.kind == LayerKind::convolution ? layer.scan.in.channels : 0);
}

/// Writes one statement or loop for each layer. They take turns at the arrays `a` and `b`, which
/// all parts share.
class NetCode {
 public:
  explicit NetCode(Source& source) : source_(source) {}

  void write(std::span<const Portable::Part> parts) {
    std::string cases;
    for (std::size_t i = 0; i < parts.size(); ++i)
      cases += fmt::format("  case {}:\n{}    break;\n", i, statements(parts[i].arch));
    if (!shapes_.empty()) source_.table("shapes", shapes_);
    std::string locals;
    for (const auto& [name, count] : arrays_) locals += source_.floats(name, count);
    source_.function(
        "\n$_SHARED void @_net(int part, const float *w, float *memory, const float *inputs,\n"
        "    float *outputs) {\n" +
        locals + "  (void)w;\n  (void)memory;\n  switch (part) {\n" + cases + "  }\n}\n");
  }

 private:
  std::string statements(const Architecture& arch) {
    reads_steps_ = arch.reads_steps();
    in_ = "inputs";
    memory_ = 0;
    for (const LayerConfig& layer : arch.layers) {
      const bool passes = layer.kind == LayerKind::dropout;
      if (passes && layer.activation.kind == Activation::linear && &layer != &arch.layers.back())
        continue;
      out_ = &layer == &arch.layers.back() ? "outputs" : in_ == "a" ? "b" : "a";
      if (out_ != "outputs") reserve(out_, layer.outputs);
      add_layer(layer);
      activate(layer);
      in_ = out_;
      memory_ += layer_memory(layer);
    }
    return std::exchange(body_, {});
  }

  void reserve(const std::string& array, Index count) {
    arrays_[array] = std::max(arrays_[array], count);
  }

  void add_layer(const LayerConfig& layer) {
    if (reads_steps_ && (layer.directions > 1 || layer.along.after > 0)) {
      fail(
          "a C header takes one step at a time, so it cannot hold a net that looks ahead in its "
          "sequence; convert to .onnx, or train with no bidirectional layer and no padding");
    }
    if (layer.kind == LayerKind::dense) {
      body_ += fmt::format("    @_dense(w + {}, w + {}, {}, {}, {}, 1, {});\n", layer.offset,
                           layer.bias_offset(), layer.inputs, layer.outputs, in_, out_);
    } else if (layer.kind == LayerKind::layer_norm) {
      body_ += fmt::format("    @_norm(w + {}, {}, {}, {}, {});\n", layer.offset, layer.outputs,
                           literal(kNormEpsilon), in_, out_);
    } else if (layer.kind == LayerKind::dropout) {
      body_ += fmt::format("    @_copy({}, {}, {});\n", in_, layer.outputs, out_);
    } else if (layer.kind != LayerKind::recurrent) {
      add_window(layer);
    } else if (reads_steps_) {
      const std::string state = fmt::format("memory + {}", memory_);
      body_ += cell_step(layer.cell, layer.offset, in_ + ", 1", state, out_, "    ");
    } else {
      add_sweeps(layer);
    }
  }

  void add_window(const LayerConfig& layer) {
    Scan scan = layer.scan;
    if (reads_steps_) {
      scan.in.width = layer.along.reach();
      scan.across.dilation = layer.along.dilation;
      body_ += fmt::format("    @_push(memory + {}, {}, {}, {});\n", memory_, scan.in.width,
                           scan.in.channels, in_);
      in_ = fmt::format("memory + {}", memory_);
    }
    const bool pools = is_pooling(layer.kind);
    body_ += fmt::format("    @_{}(@_shapes + {}, {}, {}, {});\n", pools ? "pool" : "conv",
                         shapes_.size(),
                         pools ? std::string(layer.kind == LayerKind::max_pool ? "1" : "0")
                               : fmt::format("w + {}", layer.offset),
                         in_, out_);
    const auto add_axis = [&](Index inputs, Index outputs, const Slide& slide) {
      append(shapes_, {inputs, outputs, slide.taps, slide.stride, slide.dilation, slide.before});
    };
    add_axis(scan.in.height, scan.out.height, scan.down);
    add_axis(scan.in.width, scan.out.width, scan.across);
    append(shapes_,
           {scan.in.channels, scan.out.channels, scan.in.channel_step(), scan.in.place_step()});
  }

  /// `in` is a pointer and a stride.
  std::string cell_step(const CellConfig& cell, Index offset, const std::string& in,
                        const std::string& state, const std::string& out, std::string_view indent) {
    reserve("sums", cell.sums() * (cell.has_feedback() ? 2 : 1));
    const Index biases = offset + cell.bias_offset();
    std::string code = fmt::format("{}@_dense(w + {}, w + {}, {}, {}, {}, sums);\n", indent, offset,
                                   biases, cell.inputs, cell.sums(), in);
    if (cell.has_feedback()) {
      code += fmt::format("{}@_dense(w + {}, w + {}, {}, {}, {}, 1, sums + {});\n", indent,
                          offset + cell.feedback_offset(), biases + cell.sums(), cell.units,
                          cell.sums(), state, cell.sums());
    }
    const bool relu = cell.kind == Cell::relu_rnn;
    return code + fmt::format("{0}@_{1}(sums, {2}, {3}{4});\n{0}@_copy({3}, {2}, {5});\n", indent,
                              kCells[relu ? Cell::rnn : cell.kind], cell.units, state,
                              relu ? ", 1" : when(cell.kind == Cell::rnn, ", 0"), out);
  }

  /// Through a row's own steps. If only the last outputs count, each step overwrites those before.
  void add_sweeps(const LayerConfig& layer) {
    const CellConfig& cell = layer.cell;
    const auto& [in, out, down, across] = layer.scan;
    reserve("cells", cell.states() * cell.units);
    for (Index way = 0; way < layer.directions; ++way) {
      body_ += fmt::format("    @_clear(cells, {});\n", cell.states() * cell.units);
      body_ += way == 0 ? fmt::format("    for (long t = 0; t < {}; ++t) {{\n", in.width)
                        : fmt::format("    for (long t = {}; t >= 0; --t) {{\n", in.width - 1);
      body_ += cell_step(
          cell, layer.offset + way * cell.weights(),
          fmt::format("{} + t * {}, {}", in_, in.place_step(), in.channel_step()), "cells",
          fmt::format("{} + t * {} + {}", out_, out.axes > 0 ? out.channels : 0, way * cell.units),
          "      ");
      body_ += "    }\n";
    }
  }

  void activate(const LayerConfig& layer) {
    const Transfer& f = layer.activation;
    if (f.kind == Activation::softmax) {
      body_ += fmt::format("    @_softmax({}, {}, {}, {});\n", out_, layer.outputs,
                           literal(std::log(f.parameters[0])), literal(f.parameters[1]));
    } else if (f.kind != Activation::linear) {
      const auto [known, is_new] = activations_.emplace(formula_of(f), activations_.size());
      body_ += fmt::format("    @_activate{}({}, {});\n", known->second, out_, layer.outputs);
      if (!is_new) return;
      source_.function(fmt::format(R"(
$_SHARED void @_activate{}(float *values, long count) {{ /* {} */
  for (long i = 0; i < count; ++i) {{
    const float x = values[i];
    values[i] = {};
  }}
}}
)",
                                   known->second, f.name(), known->first));
    }
  }

  Source& source_;
  bool reads_steps_ = false;
  std::string body_;
  std::string in_;
  std::string out_;
  std::map<std::string, Index> arrays_;       ///< Each local one with its size.
  std::map<std::string, Index> activations_;  ///< Each formula with its function's number.
  std::vector<Index> shapes_;
  Index memory_ = 0;  ///< Where the next layer's begins.
};

}  // namespace

Index memory_of(const Architecture& arch) {
  Index count = 0;
  for (const LayerConfig& layer : arch.layers) count += layer_memory(layer);
  return count;
}

void add_nets(Source& source, std::span<const Portable::Part> parts) {
  NetCode(source).write(parts);
}

}  // namespace shoal::c99
