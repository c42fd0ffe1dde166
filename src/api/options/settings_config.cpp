// From options to a TrainConfig, and the rules on which of them go together.

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "api/options/constants.h"
#include "api/options/option_table.h"
#include "api/options/settings.h"
#include "nn/net_spec.h"
#include "nn/volume.h"

namespace shoal {
namespace {

/// The --net for images or sequences: convolution and pooling until little is left of each axis,
/// then one dense layer.
std::string usual_image_net(const Volume& image, bool with_dropout) {
  const bool flat = image.axes == 1;
  const Index most = flat ? 16 : 7;
  const auto pool_for = [&](Index size) -> Index {
    return size > 16 * most ? 4 : size > most ? 2 : 1;
  };
  std::string net;
  Index height = image.height;
  Index width = image.width;
  for (Index filters = 16; net.empty() || std::max(height, width) > most;
       filters = std::min<Index>(2 * filters, 64)) {
    net += fmt::format("conv:{}:{}:padding=same,", filters, flat ? 5 : 3);
    const Index down = pool_for(height);
    const Index across = pool_for(width);
    if (down * across == 1) break;
    net += flat ? fmt::format("maxpool:{},", across) : fmt::format("maxpool:{}x{},", down, across);
    height /= down;
    width /= across;
  }
  return net + (with_dropout ? "dropout:0.25,64" : "64");
}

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

/// Whether the option means anything to that optimizer.
bool suits(std::string_view option, Optimizer optimizer) {
  const auto test = find_option(option).suits;
  return test == nullptr || test(optimizer);
}

/// The options without those that the optimizer has no use for. Unless `lenient`, any that would
/// have had an effect is a UsageError.
OptionValues suited(OptionValues values, Optimizer optimizer, bool lenient) {
  std::erase_if(values, [&](const auto& option) {
    const auto& [name, all] = option;
    if (suits(name, optimizer)) return false;
    if (!lenient && !all.empty() && all.back() != "false" && parse_double(all.back()) != 0.0) {
      fail_usage("--optimizer {} takes no --{}, which is for {}", kOptimizers[optimizer], name,
                 optimizers_for(name));
    }
    return true;
  });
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
  if (columns.task) return columns.task;
  if (columns.tokens || training.loss == Loss::ctc) return Task::ctc;
  return training.loss && is_for_classes(*training.loss) ? std::optional(Task::classification)
                                                         : std::nullopt;
}

Optimizer Settings::optimizer() const {
  return given_optimizer.value_or(
      has_gradient(training.loss.value_or(Loss::mse)) ? Optimizer::adam : Optimizer::pgpe);
}

TrainConfig Settings::config(Task task) const {
  // In a sweep, an option may be meant for another of its points.
  const bool alone = !has("sweep");
  TrainConfig config = Settings(suited(values_, optimizer(), !alone)).net;
  if (columns.tokens && task != Task::ctc)
    fail_usage("--tokens is for --task ctc, and not for {}", kTasks[task]);
  const char* usual = task == Task::ctc
                          ? kUsualSpeechNet
                          : usual_net(optimizer(), columns.all_lags || columns.sequence);
  config.hidden = layers ? *layers : parse_net(usual);
  config.optim.optimizer = optimizer();
  const Loss loss = config.head.loss = training.loss.value_or(usual_loss(task));
  check_loss(loss, optimizer(), task);
  config.check_layers();
  for (const LayerSpec& layer : config.hidden) {
    if (layer.share > 0 && !suits("dropout", optimizer()) && alone && !init) {
      fail_usage("--optimizer {} takes no dropout in --net, which is for {}",
                 kOptimizers[optimizer()], optimizers_for("dropout"));
    }
  }
  if (config.target_loss.value_or(0) < 0 && loss != Loss::sharpe)
    fail_usage("--stop-at: --loss {} is never below 0", kLosses[loss]);
  if (config.optim.async && config.optim.optimizer == Optimizer::pso && config.batch > 0)
    fail_usage(
        "--async compares scores from different times, so it needs all rows; leave out --batch");
  if (config.batch > 0 && config.batch < config.optim.bptt) {
    fail_usage("--batch {} cuts the gradient sooner than --bptt {}; give a larger one, or none",
               *config.batch, config.optim.bptt);
  }
  for (const std::string& assignment : constants) {
    if (!set_constant(assignment, config) && alone) {
      fail_usage("--set {} has no effect with --optimizer {}, --loss {} and this --net", assignment,
                 kOptimizers[optimizer()], kLosses[loss]);
    }
  }
  return config;
}

void Settings::check_sweep_has_effect() const {
  const std::vector<OptionValues> points = sweep_points();
  const auto some_point = [&](const auto& holds) {
    return std::ranges::any_of(points, [&](const OptionValues& point) { return holds(at(point)); });
  };
  const auto refuse_unless_taken = [&](const std::string& assignment, std::string_view given) {
    if (some_point([&](const Settings& own) {
          TrainConfig config = own.config(own.task().value_or(Task::regression));
          return set_constant(assignment, config);
        }))
      return;
    fail_usage("{} has no effect with this --optimizer, --loss and --net", given);
  };
  for (const auto& [name, values] : points.front()) {
    if (is_constant(name))
      refuse_unless_taken(fmt::format("{}={}", name, values.front()),
                          fmt::format("--sweep {}=...", name));
  }
  for (const std::string& assignment : constants)
    refuse_unless_taken(assignment, "--set " + assignment);
  for (const OptionValues& point : points) {
    const Settings own = at(point);
    for (const auto& option : own.values_) {
      if (!suits(option.first, own.optimizer()) && !some_point([&](const Settings& other) {
            return suits(option.first, other.optimizer());
          }))
        suited({option}, own.optimizer(), false);
    }
  }
}

TrainConfig Settings::config(const TrainedModel& model) const {
  // Raw outputs are numbers, but can be held to a loss for classes too.
  const TableMember::Traits traits = model.traits();
  TrainConfig own =
      config(traits.has_raw_outputs ? task().value_or(Task::regression) : model.schema.task);
  if (own.optim.bptt > 0 && !model.schema.all_lags && !traits.is_sequential)
    fail_usage(
        "--bptt is for a net that runs through a whole series, and the model in --init does not");
  if (model.schema.image && !layers && !needs_few_weights(optimizer()))
    own.hidden = parse_net(usual_image_net(*model.schema.image, takes_batches(optimizer())));
  if (model.schema.recording && !layers) own.hidden = parse_net(kUsualSpeechNet);
  if (model.schema.recording && model.schema.task != Task::ctc && !has_recurrent_layer(own.hidden))
    fail_usage("one answer for a whole recording needs a recurrent layer in --net, such as {}",
               kUsualSpeechNet);
  return own;
}

Goal Settings::goal() const {
  std::vector<Loss> losses;
  for (const OptionValues& point : sweep_points())
    losses.push_back(at(point).training.loss.value_or(Loss::mse));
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

TrainOptions for_trainer(const OptionValues& given, const OptionValues& all,
                         const TrainedModel& model) {
  const Settings settings(all);
  TrainOptions options = settings.training;
  options.reading = settings.reading();
  options.forecast = settings.forecast;
  // The first release had no other way to forecast.
  options.chooses_nets = settings.chooses_nets() || model.schema.has_own_calendars;
  options.blends = model.schema.is_robust && !settings.plain_net_option();
  options.tunes_nets = std::ranges::any_of(all, [](const auto& option) {
    const OptionSpec& spec = find_option(option.first);
    return spec.has(OptionSpec::kSweepable) || spec.has(OptionSpec::kOfOptimizer) ||
           option.first == "transform" || option.first == "stop-at";
  });
  options.given = given;
  options.all = all;
  options.given_points = Settings(given).sweep_points();
  options.points = settings.sweep_points();
  options.at = [settings, &model](const OptionValues& point) {
    const Settings own = settings.at(point);
    return Candidate{point, own.config(model), own.layers.has_value(), own.training.loss};
  };
  return options;
}

}  // namespace shoal
