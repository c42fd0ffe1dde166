#include "api/search_start.h"

#include <algorithm>

#include "model/file/storage.h"
#include "model/members/encog/encog_export.h"
#include "model/members/encog/encog_model.h"
#include "model/positional.h"
#include "nn/initial_weights.h"

namespace shoal {
namespace {

/// Any option that a search does not read could only get in the way.
TrainConfig search_method(const Settings& settings) {
  OptionValues values{{"net", {"16:tanh"}}, {"optimizer", {"pgpe"}}};
  for (const char* name : {"net", "optimizer", "population", "lr", "set"}) {
    if (settings.has(name)) values[name] = settings.list(name);
  }
  for (const char* name : {"loss", "epochs", "max-time", "stop-at", "async"}) {
    if (settings.has(name))
      fail_usage("a search takes no --{}: its caller gives the losses, and says when to stop",
                 name);
  }
  const Settings own(std::move(values));
  if (!is_population(own.optimizer())) {
    fail_usage("a search has no gradient for --optimizer {} to follow; use one of {}",
               kOptimizers[own.optimizer()], optimizers_for("population"));
  }
  return own.method(Task::regression);
}

TrainedModel load_search_model(const std::string& path, Index inputs, Index outputs,
                               const Settings& settings) {
  TrainedModel model = load_model(path);
  if (!model.schema.by_position || !model.entries.front().can_predict()) {
    fail("{} reads named columns; a search can start from a search's model or an Encog network",
         path);
  }
  if (model.has_context()) {
    fail(
        "{} has context units, and a search keeps no state between rows; train it on a table with "
        "a population method, such as --optimizer pgpe",
        path);
  }
  const Architecture& arch = model.arch(model.entries.front());
  if (arch.step_inputs() != inputs || arch.outputs() != outputs) {
    fail("{} has {} and {}, but the search has {} and {}", path,
         count_of(arch.step_inputs(), "input"), count_of(arch.outputs(), "output"), inputs,
         outputs);
  }
  // That refuses another net than the model's.
  if (settings.has("net"))
    static_cast<void>(Settings({{"net", settings.list("net")}}).inheriting(model));
  return model;
}

}  // namespace

SearchStart::SearchStart(Index inputs, Index outputs, const Settings& settings) {
  constexpr Index kMostUnits = 10'000'000;
  if (std::min(inputs, outputs) < 1 || std::max(inputs, outputs) > kMostUnits) {
    fail_usage("a search needs from 1 to {} inputs and outputs, not {} and {}", kMostUnits, inputs,
               outputs);
  }
  const TrainConfig method = search_method(settings);
  if (const auto path = settings.text("init")) {
    TrainedModel model = load_search_model(*path, inputs, outputs, settings);
    if (model.encog) model = model_from_encog(std::move(*model.encog));
    arch = model.arch(model.entries.front());
    arch.heads.assign(outputs, Head{});
    space.start = std::move(model.entries.front().weights);
    space.start_is_trained = true;
    encog = std::move(model.encog);
  } else {
    arch = Architecture::make(Volume{inputs}, method.hidden, std::vector<Head>(outputs),
                              has_recurrent_layer(method.hidden) ? Reach::series : Reach::row);
  }
  const double needed = method.solver_bytes(arch, settings.threads());
  if (const double usable = usable_memory(); needed > usable) {
    fail(
        "this search needs about {:.3g} GB of memory and {:.3g} GB can be had; use a smaller --net "
        "or --population",
        needed / 1e9, usable / 1e9);
  }
  optim = method.optimizer_for(arch, 1);
  const std::vector<bool> live(inputs, true);
  if (!space.start_is_trained)
    space.start = initial_weights(arch, settings.seed(), live, method.memory.value_or(0));
  space.scales = weight_scales(arch, live);
}

TrainedModel SearchStart::fleet_with(std::vector<float> weights) const {
  TrainedModel model = positional_fleet(arch, std::move(weights));
  model.encog = encog;
  if (encog) model.encog = encog_network(model, model.entries.front());
  return model;
}

}  // namespace shoal
