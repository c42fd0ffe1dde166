// From options to a TrainConfig, and the rules on which of them go together.

#include <algorithm>

#include "api/options/constants.h"
#include "api/options/settings.h"
#include "nn/net_spec.h"
#include "train/image_defaults.h"

namespace shoal {
namespace {

/// Whether it costs the square of the number of weights.
bool needs_few_weights(Optimizer optimizer) {
  return optimizer == Optimizer::lm || optimizer == Optimizer::nelder_mead;
}

/// For recordings and for transcripts.
constexpr const char* kUsualSpeechNet = "bigru:64";

Loss usual_loss(Task task) {
  if (task == Task::ctc) return Loss::ctc;
  return task == Task::regression ? Loss::mse : Loss::cross_entropy;
}

const char* usual_net(Optimizer optimizer, bool reads_steps) {
  if (reads_steps) return is_population(optimizer) ? "lstm:8" : "lstm:32";
  return needs_few_weights(optimizer) ? "16:tanh" : "64,64";
}

/// Those that only some optimizers take.
constexpr std::array kOptionsOfSome{"population", "async", "lr",       "weight-decay", "batch",
                                    "dropout",    "clip",  "schedule", "bptt"};

/// Whether the option means anything to that optimizer.
bool suits(std::string_view option, Optimizer optimizer) {
  if (option == "population") return is_population(optimizer);
  if (option == "async") return optimizer == Optimizer::pso || takes_batches(optimizer);
  if (option == "lr") return is_update_rule(optimizer) || optimizer == Optimizer::pgpe;
  if (option == "bptt") return is_update_rule(optimizer);
  if (option == "weight-decay") return !is_population(optimizer);
  if (option == "batch" && is_population(optimizer)) return optimizer != Optimizer::nelder_mead;
  return takes_batches(optimizer);
}

/// The settings without those that the optimizer has no use for. Unless `lenient`, any that would
/// have had an effect is a UsageError.
OptionValues suited(OptionValues values, Optimizer optimizer, bool lenient) {
  for (const std::string_view option : kOptionsOfSome) {
    const auto found = values.find(option);
    if (found == values.end() || suits(option, optimizer)) continue;
    const std::string& value = found->second.back();
    if (!lenient && value != "false" && parse_double(value) != 0.0) {
      fail_usage("--optimizer {} takes no --{}, which is for {}", kOptimizers[optimizer], option,
                 optimizers_for(option));
    }
    values.erase(found);
  }
  return values;
}

void check_loss(Loss loss, Optimizer optimizer, Task task) {
  if (is_for_classes(loss) != (task == Task::classification) ||
      (loss == Loss::ctc) != (task == Task::ctc))
    fail_usage("--loss {} does not suit {}; leave it out, or set --task", kLosses[loss],
               kTasks[task]);
  if (!has_gradient(loss) && !is_population(optimizer)) {
    fail_usage("--loss {} has no gradient for --optimizer {} to follow; use one of {}",
               kLosses[loss], kOptimizers[optimizer], optimizers_for("population"));
  }
  if (optimizer == Optimizer::lm && loss != Loss::mse)
    fail_usage("--optimizer lm is for --loss mse; for {} use lbfgs", kLosses[loss]);
}

}  // namespace

std::string optimizers_for(std::string_view option) {
  std::vector<std::string_view> names;
  for (const std::string_view name : kOptimizers.spellings) {
    if (suits(option, kOptimizers.parse(name))) names.push_back(name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::optional<Task> Settings::task() const {
  if (has("task")) return kTasks.parse(*text("task"));
  const auto loss = this->loss();
  if (has("tokens") || loss == Loss::ctc) return Task::ctc;
  return loss && is_for_classes(*loss) ? std::optional(Task::classification) : std::nullopt;
}

std::optional<Loss> Settings::loss() const {
  return has("loss") ? std::optional(kLosses.parse(*text("loss"))) : std::nullopt;
}

Optimizer Settings::optimizer() const {
  if (has("optimizer")) return kOptimizers.parse(*text("optimizer"));
  return has_gradient(loss().value_or(Loss::mse)) ? Optimizer::adam : Optimizer::pgpe;
}

TrainConfig Settings::method(Task task) const {
  // In a sweep, an option may be meant for another of its points.
  const bool alone = !has("sweep");
  const Settings own(suited(values_, optimizer(), !alone));
  if (has("tokens") && task != Task::ctc)
    fail_usage("--tokens is for --task ctc, and not for {}", kTasks[task]);
  const char* usual =
      task == Task::ctc ? kUsualSpeechNet : usual_net(optimizer(), all_lags() || has("sequence"));
  TrainConfig method{
      .hidden = parse_net(text("net").value_or(usual)),
      .head = {.loss = loss().value_or(usual_loss(task))},
      .optim = {.optimizer = optimizer(),
                .schedule = kSchedules.parse(own.text("schedule").value_or("linear")),
                .bptt = own.whole("bptt").value_or(0),
                .dropout = static_cast<float>(own.real("dropout").value_or(0)),
                .async = own.flag("async")},
      .epochs = whole("epochs"),
      .batch = own.whole("batch"),
      .population = own.whole("population"),
      .rate = own.real("lr"),
      .weight_decay = own.real("weight-decay"),
      .clip = own.real("clip"),
      .patience = whole("patience"),
      .target_loss = real("stop-at")};
  const Loss loss = method.head.loss;
  check_loss(loss, optimizer(), task);
  method.check_layers();
  for (const LayerSpec& layer : method.hidden) {
    if (layer.share > 0 && !suits("dropout", optimizer()) && alone && !has("init")) {
      fail_usage("--optimizer {} takes no dropout in --net, which is for {}",
                 kOptimizers[optimizer()], optimizers_for("dropout"));
    }
  }
  if (method.target_loss.value_or(0) < 0 && loss != Loss::sharpe)
    fail_usage("--stop-at: --loss {} is never below 0", kLosses[loss]);
  if (method.optim.async && method.optim.optimizer == Optimizer::pso && method.batch > 0)
    fail_usage(
        "--async compares scores from different times, so it needs all rows; leave out --batch");
  if (method.batch > 0 && method.batch < method.optim.bptt) {
    fail_usage("--batch {} cuts the gradient sooner than --bptt {}; give a larger one, or none",
               *method.batch, method.optim.bptt);
  }
  for (const std::string& assignment : list("set")) {
    if (!set_constant(assignment, method) && alone) {
      fail_usage("--set {} has no effect with --optimizer {}, --loss {} and this --net", assignment,
                 kOptimizers[optimizer()], kLosses[loss]);
    }
  }
  return method;
}

void Settings::check_sweep_has_effect() const {
  const std::vector<OptionValues> points = sweep_points();
  const auto some_point = [&](const auto& holds) {
    return std::ranges::any_of(points, [&](const OptionValues& point) { return holds(at(point)); });
  };
  const auto refuse_unless_taken = [&](const std::string& assignment, std::string_view given) {
    if (some_point([&](const Settings& own) {
          TrainConfig method = own.method(own.task().value_or(Task::regression));
          return set_constant(assignment, method);
        }))
      return;
    fail_usage("{} has no effect with this --optimizer, --loss and --net", given);
  };
  for (const auto& [name, values] : points.front()) {
    if (is_constant(name))
      refuse_unless_taken(fmt::format("{}={}", name, values.front()),
                          fmt::format("--sweep {}=...", name));
  }
  for (const std::string& assignment : list("set"))
    refuse_unless_taken(assignment, "--set " + assignment);
  for (const std::string_view option : kOptionsOfSome) {
    if (some_point([&](const Settings& own) { return suits(option, own.optimizer()); })) continue;
    for (const OptionValues& point : points) {
      const Settings own = at(point);
      if (own.has(option))
        suited({{std::string(option), own.list(option)}}, own.optimizer(), false);
    }
  }
}

TrainConfig Settings::method(const TrainedModel& model) const {
  TrainConfig own = method(model.encog ? task().value_or(Task::regression) : model.schema.task);
  if (own.optim.bptt > 0 && !model.schema.all_lags && !model.has_context())
    fail_usage(
        "--bptt is for a net that runs through a whole series, and the model in --init does not");
  if (model.schema.image && !has("net") && !needs_few_weights(optimizer()))
    own.hidden = parse_net(usual_image_net(*model.schema.image, takes_batches(optimizer())));
  if (model.schema.recording && !has("net")) own.hidden = parse_net(kUsualSpeechNet);
  if (model.schema.recording && model.schema.task != Task::ctc && !has_recurrent_layer(own.hidden))
    fail_usage("one answer for a whole recording needs a recurrent layer in --net, such as {}",
               kUsualSpeechNet);
  return own;
}

Goal Settings::goal() const {
  std::vector<Loss> losses;
  for (const OptionValues& point : sweep_points())
    losses.push_back(at(point).loss().value_or(Loss::mse));
  if (std::ranges::count(losses, Loss::error_rate) > 0) return Goal::accuracy;
  const Index sharpe = std::ranges::count(losses, Loss::sharpe);
  if (sharpe == 0) return Goal::fit;
  if (sharpe < std::ssize(losses))
    fail_usage("--sweep cannot compare sharpe, which gives positions, with other losses");
  if (horizon() > 0) {
    fail_usage(
        "--loss sharpe gives positions, not forecasts; use --horizon 0, with the return that "
        "follows each row as the target");
  }
  return Goal::sharpe;
}

}  // namespace shoal
