#include "model/export/onnx_predictor.h"

#include "model/export/onnx_encoding.h"
#include "model/export/onnx_net.h"

namespace shoal::onnx {
namespace {

/// The outputs of a net that has a share in the answers.
struct NetOutputs {
  Tensor all;
  const Portable::Part* part;
};

std::vector<NetOutputs> run_nets(const Portable& model, const Tensor& inputs) {
  std::vector<NetOutputs> outputs;
  Tensor first;
  for (const Portable::Part& part : model.parts) {
    const bool takes_all = model.joins_rows() || part.arch.inputs() >= model.inputs;
    const Tensor taken = takes_all ? inputs : slice(inputs, 1, 0, part.arch.inputs());
    for (Index net = 0; net < part.nets(); ++net) {
      const Tensor own = run_net(part.arch, part.weights_of(net), taken);
      if (!first) first = own;
      if (part.share > 0) outputs.push_back({part.adds_first ? own + first : own, &part});
    }
  }
  return outputs;
}

/// The sum of each net's answer() times its share.
Tensor blended(const std::vector<NetOutputs>& outputs,
               const std::function<Tensor(const NetOutputs&)>& answer) {
  Tensor total;
  for (const NetOutputs& net : outputs) {
    const double share = net.part->net_share();
    const Tensor own = share == 1 ? answer(net) : answer(net) * share;
    total = total ? total + own : own;
  }
  return total;
}

Tensor values_of(Tensor y, const std::vector<TargetDecoder>& decoders) {
  std::vector<bool> exponential;
  std::vector<bool> logs;
  std::vector<double> centers;
  std::vector<double> spreads;
  std::vector<Bounds> bounds;
  std::vector<double> shifts;
  for (const TargetDecoder& decoder : decoders) {
    const bool shifted = decoder.transform.transform == Transform::log1p;
    exponential.push_back(decoder.exponential);
    logs.push_back(shifted || decoder.transform.is_log());
    centers.push_back(decoder.trained ? decoder.scale.center : kNoValue);
    spreads.push_back(decoder.scale.spread);
    bounds.push_back(decoder.bounds);
    shifts.push_back(shifted ? 1 : 0);
  }
  y = bounded(replace(y, exponential, [&] { return op("Exp", {y}); }) * spreads + centers, bounds);
  return replace(y, logs, [&] { return op("Exp", {y}) - shifts; });
}

/// NaN in place of what is not finite, and in the rows that are `refused`.
Tensor finite_or_nan(const Tensor& answers, const Tensor& refused) {
  const Tensor broken = is_beyond(answers, std::numeric_limits<double>::max());
  return where(refused ? either(broken, refused) : broken, kNoValue, answers);
}

/// Probabilities whose largest is the class that Target::choose_class() gives.
Tensor after_threshold(const Tensor& probabilities, const Target& target) {
  if (!target.class_threshold) return probabilities;
  std::vector<bool> is_own(target.classes.size());
  is_own[target.class_threshold->label] = true;
  return replace(probabilities, is_own, [&] {
    return where(less(probabilities, target.class_threshold->probability), probabilities - 2,
                 probabilities + 2);
  });
}

void add_classes(const Portable& model, const std::vector<NetOutputs>& outputs,
                 const Tensor& refused, Index rows) {
  Graph& graph = *outputs.front().all.graph;
  std::vector<Tensor> probabilities;
  std::vector<Tensor> labels;
  Index first = 0;
  for (const Target& target : model.schema.targets) {
    const Tensor all = blended(outputs, [&](const NetOutputs& net) {
      const Tensor logits = slice(net.all, 1, first, first + target.outputs());
      return op("Softmax", {target.outputs() == 1 ? logits * std::vector{0.0, 1.0} : logits});
    });
    const bool trained = model.is_trained(std::ssize(labels));
    const Tensor own = finite_or_nan(trained ? all : all * kNoValue, refused);
    std::vector<std::string> names = target.classes;
    names.emplace_back();
    const Tensor best =
        op(Type::i64, "ArgMax", {after_threshold(own, target)}, {Attribute::whole("axis", 1)});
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
  const std::vector<NetOutputs> outputs = run_nets(model, net_inputs(model, table));

  const Tensor refused =
      table.refused && model.joins_rows() ? any(table.refused, 0) : table.refused;
  const Index rows = model.arch().reach == Reach::sequence ? 1 : Graph::kRows;
  if (schema.task == Task::ctc) {
    graph.output("log_probabilities",
                 finite_or_nan(op("LogSoftmax", {outputs.front().all}), refused),
                 {Graph::kSteps, model.arch().outputs()});
  } else if (schema.task == Task::classification) {
    add_classes(model, outputs, refused, rows);
  } else {
    const Tensor values = blended(
        outputs, [](const NetOutputs& net) { return values_of(net.all, net.part->decoders); });
    graph.output("prediction", finite_or_nan(values, refused), {rows, schema.answers()});
  }
}

}  // namespace shoal::onnx
