#include "model/export/onnx_net.h"

#include <algorithm>
#include <cmath>

#include "base/append.h"
#include "base/fail.h"

namespace shoal::onnx {
namespace {

using Weights = std::span<const float>;

Tensor activated(const Tensor& x, const Transfer& f, Index units) {
  const auto [a, b, c, d, e] = f.parameters;
  switch (f.kind) {
    case Activation::linear:
      return x;
    case Activation::relu:
      return op("Relu", {x});
    case Activation::leaky_relu:
      return op("LeakyRelu", {x}, {Attribute::real("alpha", 0.01F)});
    case Activation::elu:
      return op("Elu", {x});
    case Activation::gelu:
      return x * op("Sigmoid", {x * (x * x * (1.5957691216 * 0.044715) + 1.5957691216)});
    case Activation::silu:
      return x * op("Sigmoid", {x});
    case Activation::softplus:
      return op("Softplus", {x});
    case Activation::tanh:
      return op("Tanh", {x});
    case Activation::sigmoid:
      return op("Sigmoid", {x});
    case Activation::logistic:
      return op("Sigmoid", {x * a}) * b + c;
    case Activation::softsign:
      return op("Softsign", {x * a}) * b + c;
    case Activation::ramp:
      return where(less(x, a), c, where(less(b, x), d, x * e));
    case Activation::signed_log:
      return op("Sign", {x}) * op("Log", {op("Abs", {x}) + 1});
    case Activation::sine:
      return op("Sin", {x * a});
    case Activation::gaussian:
      return op("Exp", {x * x * (-a * a)});
    case Activation::softmax: {
      const Tensor odds = op("Exp", {where(less(std::log(a), x), std::log(a), x)});
      const Tensor total = sum(odds, 1);
      return where(less(total, b), 1 / static_cast<double>(units), odds / total);
    }
    case Activation::winners:
      break;
  }
  fail("ONNX has no activation {}", f.name());
}

/// x times a row-major matrix's transpose, plus `addend`.
Tensor product(const Tensor& x, Weights matrix, Index outputs, const Tensor& addend) {
  return op("Gemm", {x, x.graph->constant(matrix, {outputs, std::ssize(matrix) / outputs}), addend},
            {Attribute::whole("transB", 1)});
}

/// `weights` are a matrix and then its biases.
Tensor affine(const Tensor& x, Weights weights, Index outputs) {
  return product(x, weights.first(weights.size() - outputs), outputs,
                 x.graph->constant(weights.last(outputs), {outputs}));
}

Tensor normalised(const Tensor& x, Weights weights, Index units) {
  const Tensor centred = x - mean(x, 1);
  const Tensor deviation = op("Sqrt", {mean(centred * centred, 1) + kNormEpsilon});
  const Tensor gained = centred / deviation * x.graph->constant(weights.first(units), {units});
  return gained + x.graph->constant(weights.last(units), {units});
}

/// As rows x channels x places, with one axis of those or two.
Tensor channels_first(const Tensor& x, const Volume& in) {
  Dims dims{-1, in.width};
  if (in.axes == 2) dims.insert(dims.begin() + 1, in.height);
  dims.insert(in.channels_last ? dims.end() : dims.begin() + 1, in.channels);
  Tensor shaped = reshape(x, dims);
  if (!in.channels_last) return shaped;
  return transpose(shaped, in.axes == 2 ? Dims{0, 3, 1, 2} : Dims{0, 2, 1});
}

/// A convolution or pooling of rows x channels x places.
Tensor slid(const Tensor& x, const LayerConfig& layer, Weights weights,
            const std::vector<Slide>& slides) {
  const auto each = [&](Index Slide::*field) {
    Dims values(slides.size());
    std::ranges::transform(slides, values.begin(), field);
    return values;
  };
  Dims pads = each(&Slide::before);
  append(pads, each(&Slide::after));
  Attributes attributes{Attribute::wholes("kernel_shape", each(&Slide::taps)),
                        Attribute::wholes("strides", each(&Slide::stride)),
                        Attribute::wholes("pads", pads)};
  if (layer.kind == LayerKind::max_pool) return op("MaxPool", {x}, attributes);
  if (layer.kind == LayerKind::average_pool) {
    attributes.push_back(Attribute::whole("count_include_pad", 1));
    return op("AveragePool", {x}, attributes);
  }
  attributes.push_back(Attribute::wholes("dilations", each(&Slide::dilation)));
  const Index filters = layer.biases();
  Dims dims{filters, layer.scan.in.channels};
  append(dims, each(&Slide::taps));
  return op("Conv",
            {x, x.graph->constant(weights.first(weights.size() - filters), dims),
             x.graph->constant(weights.last(filters), {filters})},
            attributes);
}

/// By LSTM, GRU or RNN.
Tensor standard_cells(const Tensor& x, const LayerConfig& layer, Weights weights) {
  const CellConfig& cell = layer.cell;
  // Where each of ONNX's gates lies among PyTorch's.
  const Dims gates = cell.kind == Cell::lstm  ? Dims{0, 3, 1, 2}
                     : cell.kind == Cell::gru ? Dims{1, 0, 2}
                                              : Dims{0};
  std::vector<float> from_inputs;
  std::vector<float> from_outputs;
  std::vector<float> biases;
  while (!weights.empty()) {
    const auto move_to = [&](std::vector<float>& part, Index columns) {
      const Index size = cell.units * columns;
      for (const Index gate : gates) append(part, weights.subspan(gate * size, size));
      weights = weights.subspan(cell.gates() * size);
    };
    move_to(from_inputs, cell.inputs);
    move_to(from_outputs, cell.units);
    move_to(biases, 1);
    move_to(biases, 1);
  }
  const Index ways = layer.directions;
  Attributes attributes{Attribute::whole("hidden_size", cell.units),
                        Attribute::text("direction", ways == 2 ? "bidirectional" : "forward")};
  if (cell.kind == Cell::gru) attributes.push_back(Attribute::whole("linear_before_reset", 1));
  if (cell.kind == Cell::relu_rnn)
    attributes.push_back(Attribute::texts("activations", std::vector<std::string>(ways, "Relu")));
  const Tensor all = op(cell.kind == Cell::lstm  ? "LSTM"
                        : cell.kind == Cell::gru ? "GRU"
                                                 : "RNN",
                        {x, x.graph->constant(from_inputs, {ways, cell.sums(), cell.inputs}),
                         x.graph->constant(from_outputs, {ways, cell.sums(), cell.units}),
                         x.graph->constant(biases, {ways, 2 * cell.sums()})},
                        attributes);
  return reshape(transpose(all, {0, 2, 1, 3}), {0, 0, ways * cell.units});
}

/// One direction of cells whose gates do not see their state.
Tensor scanned_cells(const Tensor& x, const CellConfig& cell, Weights weights, bool backward) {
  const Tensor matrix =
      x.graph->constant(weights.first(cell.bias_offset()), {cell.sums(), cell.inputs});
  const Tensor products = op("MatMul", {x, transpose(matrix, {1, 0})});
  const Tensor sums = products + x.graph->constant(weights.last(cell.sums()), {cell.sums()});
  const Tensor gates = slice(sums, 2, 0, cell.units);
  const Tensor zeros =
      op(Type::f32, "ConstantOfShape", {slice(op(Type::i64, "Shape", {gates}), 0, 1)});
  const bool latches = cell.kind == Cell::latch;
  return scan(
      zeros, {latches ? less(0, gates) : op("Sigmoid", {gates}), slice(sums, 2, cell.units)},
      [&](const Tensor& state, const std::vector<Tensor>& in) {
        return latches ? where(in[0], in[1], state) : state + in[0] * (in[1] - state);
      },
      backward);
}

/// From steps x rows x inputs to steps x rows x outputs.
Tensor cells(const Tensor& x, const LayerConfig& layer, Weights weights) {
  if (layer.cell.has_feedback()) return standard_cells(x, layer, weights);
  const Index size = layer.cell.weights();
  std::vector<Tensor> ways(layer.directions);
  for (Index way = 0; way < layer.directions; ++way)
    ways[way] = scanned_cells(x, layer.cell, weights.subspan(way * size, size), way == 1);
  return concat(ways, 2);
}

/// Of those outputs, each direction's last, as rows x outputs.
Tensor summed_up(const Tensor& all, const LayerConfig& layer) {
  const Index units = layer.cell.units;
  Tensor last = slice(all, 0, -1);
  if (layer.directions == 2)
    last = concat({slice(last, 2, 0, units), slice(slice(all, 0, 0, 1), 2, units)}, 2);
  return reshape(last, {-1, layer.directions * units});
}

/// A layer with a window or cells, on each row's own volume.
Tensor within_rows(const Tensor& x, const LayerConfig& layer, Weights weights) {
  const Scan& way = layer.scan;
  const Tensor in = channels_first(x, way.in);
  if (layer.kind != LayerKind::recurrent) {
    const auto slides =
        way.in.axes == 2 ? std::vector{way.down, way.across} : std::vector{way.across};
    return reshape(slid(in, layer, weights, slides), {-1, layer.outputs});
  }
  const Tensor all = cells(transpose(in, {2, 0, 1}), layer, weights);
  return way.out.axes == 0 ? summed_up(all, layer)
                           : reshape(transpose(all, {1, 0, 2}), {-1, layer.outputs});
}

/// The same where the rows are steps.
Tensor along_rows(const Tensor& x, const LayerConfig& layer, Weights weights, bool sums_up) {
  const Index channels = layer.scan.in.channels;
  if (layer.kind == LayerKind::convolution) {
    const Tensor in = transpose(reshape(x, {1, -1, channels}), {0, 2, 1});
    return reshape(transpose(slid(in, layer, weights, {layer.along}), {0, 2, 1}),
                   {-1, layer.outputs});
  }
  const Tensor all = cells(reshape(x, {-1, 1, channels}), layer, weights);
  return sums_up ? summed_up(all, layer) : reshape(all, {-1, layer.outputs});
}

}  // namespace

Tensor run_net(const Architecture& arch, std::span<const float> weights, const Tensor& inputs) {
  const LayerConfig* sums_up = nullptr;
  for (const LayerConfig& layer : arch.layers) {
    if (layer.kind == LayerKind::recurrent && arch.reach == Reach::sequence && !arch.labels_steps())
      sums_up = &layer;
  }
  Tensor x = arch.side > 0 ? slice(inputs, 1, 0, -arch.side) : inputs;
  for (const LayerConfig& layer : arch.layers) {
    const Weights own = weights.subspan(layer.offset, layer.end() - layer.offset);
    if (layer.kind == LayerKind::dense) {
      x = affine(x, own, layer.outputs);
    } else if (layer.kind == LayerKind::layer_norm) {
      x = normalised(x, own, layer.outputs);
    } else if (layer.kind != LayerKind::dropout) {
      x = arch.reads_steps() ? along_rows(x, layer, own, &layer == sums_up)
                             : within_rows(x, layer, own);
    }
    x = activated(x, layer.activation, layer.outputs);
  }
  if (arch.skip) {
    x = product(slice(inputs, 1, -arch.skip_inputs()), weights.subspan(arch.skip_offset()),
                arch.outputs(), x);
  }
  return cast(x, Type::f64);
}

}  // namespace shoal::onnx
