#include "model/positional.h"

namespace shoal {

TrainedModel positional_fleet(Architecture arch, std::vector<float> weights) {
  TrainedModel model;
  model.schema.by_position = true;
  model.schema.all_lags = arch.reads_steps();
  const Index inputs = arch.step_inputs();
  for (Index i = 0; i < inputs; ++i) model.schema.features.push_back({fmt::format("x{}", i)});
  for (Index i = 0; i < arch.outputs(); ++i)
    model.schema.targets.push_back({fmt::format("y{}", i)});
  model.options["validate"] = {"0"};
  arch.heads.assign(arch.outputs(), Head{});
  model.entries.push_back({.id = "",
                           .scaling = {.inputs = std::vector(inputs, kAsIs),
                                       .targets = std::vector(arch.outputs(), kAsIs),
                                       .baseline = std::vector<double>(arch.outputs())},
                           .members = {{.status = Status::imported, .has_weights = true}},
                           .weights = std::move(weights),
                           .score = {.targets = std::vector<MetricSums>(arch.outputs())}});
  model.variants.push_back({{}, std::move(arch)});
  return model;
}

}  // namespace shoal
