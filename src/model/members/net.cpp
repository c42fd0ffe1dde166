#include "model/members/net.h"

#include "base/archive.h"
#include "model/core/file_checks.h"
#include "model/table/row_runner.h"
#include "nn/initial_weights.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

[[maybe_unused]] const bool kNetIsRegistered = register_member<NetMember>();

}  // namespace

Architecture architecture_for(const Schema& schema, std::span<const LayerSpec> hidden, Head head) {
  std::vector<Head> heads;
  for (const Target& target : schema.targets) {
    head.outputs = target.outputs();
    heads.push_back(head);
  }
  return Architecture::make(schema.volume(), hidden, std::move(heads), schema.reach());
}

void NetMember::visit(Fields& fields) {
  fields("layers", layers_);
  fields("loss", loss_, kLosses);
}

MemberSummary NetMember::summary() const {
  return {layers_, format_shape(*arch_), arch_->weights(), loss_};
}

void NetMember::set_arch(Architecture arch) {
  layers_ = format_net(arch);
  loss_ = arch.heads.front().loss;
  arch_ = std::make_shared<const Architecture>(std::move(arch));
}

void NetMember::configure(const Schema& schema, TrainConfig& config, bool keeps_layers) {
  if (keeps_layers) config.hidden = parse_net(layers_);
  config.check_layers();
  set_arch(architecture_for(schema, config.hidden, config.head));
}

void NetMember::restore(const Schema& schema, const TableMember* like) {
  const auto* other =
      like != nullptr && like->kind() == kName ? static_cast<const NetMember*>(like) : nullptr;
  if (other != nullptr && other->layers_ == layers_ && other->loss_ == loss_) {
    arch_ = other->arch_;
    return;
  }
  if (like != nullptr) fail("a member differs from its variant");
  if ((loss_ == Loss::ctc) != (schema.task == Task::ctc)) fail("its loss does not suit its task");
  set_arch(architecture_for(schema, parse_net(layers_), {loss_}));
  check_units_fit(*arch_);
}

FitTask NetMember::net_task(const TableFit& task) const {
  const OptimizerConfig optim = task.config.optimizer_for(*arch_, task.training.size());
  return {.arch = *arch_,
          .optim = optim,
          .stop = task.config.stop_rule(optim),
          .training = task.training,
          .validation = task.validation,
          .seed = task.seed,
          .start = {},
          .start_may_compete = !task.earlier_saw_validation,
          .live_inputs = &task.live_inputs};
}

void NetMember::fit_runs(TaskContext& context, const TableFit& task, const FitTask& net,
                         Device* own_device) {
  const auto key = [&](std::uint64_t seed) { return pack(seed, task.point); };
  const auto start = [&](Index run) -> std::span<const float> {
    if (task.earlier == nullptr || !task.earlier->runs[run].has_weights) return {};
    return task.earlier->weights_at(
        std::ranges::count(std::span(task.earlier->runs).first(run), true, &Outcome::has_weights));
  };
  const auto initial = [&](std::uint64_t seed) {
    // A token depends on the steps near it, however long its sequence is.
    const bool remembers = arch_->reads_steps() && !arch_->labels_steps();
    const Index memory = task.config.memory.value_or(remembers ? task.training.steps_per_row() : 0);
    return InitialWeights(*arch_, seed, *net.live_inputs, memory);
  };
  // What a diverged net reached before it failed is better than nothing.
  set_runs(fit_nets(context, net, task.runs, own_device, key, start, initial), true);
}

void NetMember::fit(TaskContext& context, const TableFit& task) {
  fit_runs(context, task, net_task(task), nullptr);
}

void NetMember::predict(const TableRowsToAnswer& task, std::span<float> outputs) const {
  const auto run = [&](RowRange rows) { task.device.evaluate(*arch_, weights, rows, outputs); };
  if (task.encoded) {
    run(*task.encoded);
  } else if (arch_->reads_steps()) {
    run(task.encoder.encode_steps(task.rows, task.scaling, task.pool));
  } else {
    run(task.encoder.encode(task.rows, task.scaling, task.pool));
  }
}

std::unique_ptr<RowStepper> NetMember::stepper(const Schema& schema,
                                               const Scaling& /*scaling*/) const {
  for (const LayerConfig& layer : arch_->layers) {
    if (arch_->reads_steps() && (layer.directions > 1 || layer.along.after > 0)) {
      fail_usage(
          "a stream cannot run a net that looks ahead in its sequence; give predict() whole "
          "sequences, or train with no bidirectional layer and no padding");
    }
  }
  return std::make_unique<RowRunner>(*arch_, weights, schema.inputs());
}

}  // namespace shoal
