#include "model/export/onnx_predictor.h"

#include "model/export/onnx_inputs.h"
#include "model/export/onnx_net.h"

namespace shoal::onnx {
namespace {

Tensor net_inputs(const Portable& model, const Encoded& table) {
  if (!model.first_sums.empty()) {
    Graph& graph = *table.dense.graph;
    const Index units = model.arch.inputs();
    const std::span all(model.first_sums);
    const Tensor sums = op("Gemm",
                           {table.dense,
                            graph.constant(Type::f64, all.first(all.size() - units),
                                           {units, std::ssize(model.input_columns.numbers)}),
                            graph.constant(Type::f64, all.last(units), {units})},
                           {Attribute::whole("transB", 1)});
    return cast(clip(sums, -1e38, 1e38), Type::f32);
  }
  Tensor dense;
  if (table.dense)
    dense = cast(where(is_nan(table.dense), 0, standardised(table.dense, model.scales)), Type::f32);
  Tensor row = concat({dense, table.one_hot}, 1);
  const Index lags = model.lags();
  if (lags == 1) return row;
  return reshape(windows_of(row, lags, lags - 1, 1), {-1, model.arch.inputs()});
}

Tensor values_of(Tensor y, const std::vector<TargetDecoder>& decoders) {
  std::vector<bool> exponential;
  std::vector<bool> logs;
  std::vector<double> centers;
  std::vector<double> spreads;
  std::vector<double> shifts;
  for (const TargetDecoder& decoder : decoders) {
    const bool shifted = decoder.transform.transform == Transform::log1p;
    exponential.push_back(decoder.exponential);
    logs.push_back(shifted || decoder.transform.is_log());
    centers.push_back(decoder.trained ? decoder.scale.center : kNoValue);
    spreads.push_back(decoder.scale.spread);
    shifts.push_back(shifted ? 1 : 0);
  }
  y = replace(y, exponential, [&] { return op("Exp", {y}); }) * spreads + centers;
  return replace(y, logs, [&] { return op("Exp", {y}) - shifts; });
}

/// NaN in place of what is not finite, and in the rows that are `refused`.
Tensor finite_or_nan(const Tensor& answers, const Tensor& refused) {
  const Tensor broken = is_beyond(answers, std::numeric_limits<double>::max());
  return where(refused ? either(broken, refused) : broken, kNoValue, answers);
}

void add_classes(const Portable& model, const std::vector<Tensor>& outputs, const Tensor& refused,
                 Index rows) {
  Graph& graph = *outputs.front().graph;
  std::vector<Tensor> probabilities;
  std::vector<Tensor> labels;
  Index first = 0;
  for (const Target& target : model.schema.targets) {
    std::vector<Tensor> members;
    for (const Tensor& all : outputs) {
      const Tensor logits = slice(all, 1, first, first + target.outputs());
      members.push_back(
          op("Softmax", {target.outputs() == 1 ? logits * std::vector{0.0, 1.0} : logits}));
    }
    const bool trained = model.decoders[labels.size()].trained;
    const Tensor own = finite_or_nan(trained ? mean(members) : mean(members) * kNoValue, refused);
    std::vector<std::string> names = target.classes;
    names.emplace_back();
    const Tensor best = op(Type::i64, "ArgMax", {own}, {Attribute::whole("axis", 1)});
    const Tensor chosen = where(any(is_nan(own), 1), static_cast<double>(target.answers()), best);
    labels.push_back(op("Gather", {graph.constant(names), chosen}));
    probabilities.push_back(own);
    first += target.outputs();
  }
  graph.output("prediction", concat(labels, 1), {rows, std::ssize(labels)});
  graph.output("probabilities", concat(probabilities, 1), {rows, model.schema.answers()});
}

}  // namespace

void add_predictor(Graph& graph, const Portable& model) {
  const Schema& schema = model.schema;
  const Encoded table = read_table(graph, schema, model.input_columns);
  const Tensor inputs = net_inputs(model, table);
  std::vector<Tensor> outputs(model.members);
  for (Index member = 0; member < model.members; ++member)
    outputs[member] = run_net(model.arch, model.weights_of(member), inputs);

  const Tensor refused =
      table.refused && model.joins_rows() ? any(table.refused, 0) : table.refused;
  const Index rows = model.arch.reach == Reach::sequence ? 1 : Graph::kRows;
  if (schema.task == Task::ctc) {
    graph.output("log_probabilities", finite_or_nan(op("LogSoftmax", outputs), refused),
                 {Graph::kSteps, model.arch.outputs()});
  } else if (schema.task == Task::classification) {
    add_classes(model, outputs, refused, rows);
  } else {
    for (Tensor& output : outputs) output = values_of(output, model.decoders);
    graph.output("prediction", finite_or_nan(mean(outputs), refused), {rows, schema.answers()});
  }
}

}  // namespace shoal::onnx
