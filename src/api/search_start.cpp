#include "api/search_start.h"

#include <algorithm>

#include "api/weights.h"
#include "model/members/encog/encog_layers.h"
#include "model/members/encog/encog_member.h"
#include "nn/initial_weights.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

OptionValues search_options(const Settings& settings) {
  OptionValues values{{"net", {"16:tanh"}}, {"optimizer", {"pgpe"}}};
  for (const char* name : {"net", "optimizer", "population", "lr", "set"}) {
    if (settings.has(name)) values[name] = settings.values().at(name);
  }
  return values;
}

TrainConfig search_config(const Settings& own) {
  if (!is_population(own.optimizer())) {
    fail_usage("a search has no gradient for --optimizer {} to follow; use one of {}",
               kOptimizers[own.optimizer()], optimizers_for("population"));
  }
  return own.config(Task::regression);
}

void check_search_model(const TrainedModel& model, Index inputs, Index outputs,
                        const Settings& settings) {
  const std::string path = settings.init.value_or("its first model");
  if (!model.schema.by_position || !model.groups.front().is_trained()) {
    fail(
        "{} reads named columns; a search can start from a search's model, an imported net or an "
        "Encog network",
        printable(path));
  }
  if (model.traits().is_sequential) {
    fail(
        "{} has context units, which a search cannot run; search with --net rnn:N, or train it on "
        "a table with a population method, such as --optimizer pgpe",
        printable(path));
  }
  const Architecture& arch = model.groups.front().member().arch();
  if (model.groups.size() > 1 || model.runs > 1 || arch.reach == Reach::sequence)
    fail("{} is no single net for rows or for a series, so a search cannot start from it",
         printable(path));
  if (arch.step_inputs() != inputs || arch.outputs() != outputs) {
    fail("{} has {} and {}, but the search has {} and {}", printable(path),
         count_of(arch.step_inputs(), "input"), count_of(arch.outputs(), "output"), inputs,
         outputs);
  }
  if (!settings.layers) return;
  if (arch.reads_steps() && !has_recurrent_layer(*settings.layers))
    fail_usage("{} has the net {}, which --net cannot change; leave that out", printable(path),
               format_net(arch));
  // That refuses any other net than the model's.
  static_cast<void>(Settings({{"net", settings.values().at("net")}}).inheriting(model));
}

}  // namespace

SearchStart::SearchStart(Index inputs, Index outputs, const Settings& settings,
                         std::optional<TrainedModel> model)
    : init(std::move(model)), options(search_options(settings)) {
  constexpr Index kMostUnits = 10'000'000;
  if (std::min(inputs, outputs) < 1 || std::max(inputs, outputs) > kMostUnits) {
    fail_usage("a search needs from 1 to {} inputs and outputs, not {} and {}", kMostUnits, inputs,
               outputs);
  }
  const TrainConfig config = search_config(Settings(options));
  if (init) {
    check_search_model(*init, inputs, outputs, settings);
    if (const EgNetwork* network = encog_network_of(*init)) init = model_from_encog(*network);
    const TableMember& own = init->groups.front().member();
    options.erase("net");
    arch = own.arch();
    arch.heads.assign(outputs, Head{});
    space.start = own.weights;
    space.start_is_trained = true;
  } else {
    arch = Architecture::make(Volume{inputs}, config.hidden, std::vector<Head>(outputs),
                              has_recurrent_layer(config.hidden) ? Reach::series : Reach::row);
  }
  const double needed = config.solver_bytes(arch, settings.threads());
  if (const double usable = usable_memory(); needed > usable) {
    fail(
        "this search needs about {:.3g} GB of memory and {:.3g} GB can be had; use a smaller --net "
        "or --population",
        needed / 1e9, usable / 1e9);
  }
  optim = config.optimizer_for(arch, 1);
  options["population"] = {std::to_string(optim.population)};
  options["seed"] = {std::to_string(settings.training.seed)};
  const std::vector<bool> live(inputs, true);
  if (!space.start_is_trained)
    space.start = initial_weights(arch, settings.training.seed, live, config.memory.value_or(0));
  space.scales = weight_scales(arch, live);
}

TrainedModel SearchStart::model_with(std::span<const float> weights) const {
  if (!init) {
    return imported_model(positional_schema(arch.step_inputs(), arch.outputs(), arch.reads_steps()),
                          format_net(arch), weights);
  }
  if (const EgNetwork* network = encog_network_of(*init))
    return model_from_encog(
        with_weights(*network, arch, weights, std::vector(arch.inputs(), kAsIs)));
  TrainedModel model = *init;
  replace_weights(model, init->groups.front(), weights);
  return model;
}

}  // namespace shoal
