#include "model/positional.h"

namespace shoal {

Fleet positional_fleet(Plan plan, std::vector<float> weights) {
  Fleet fleet;
  fleet.schema.by_position = true;
  fleet.schema.all_lags = plan.reads_steps();
  const Index inputs = plan.step_inputs();
  for (Index i = 0; i < inputs; ++i) fleet.schema.features.push_back({fmt::format("x{}", i)});
  for (Index i = 0; i < plan.outputs(); ++i)
    fleet.schema.targets.push_back({fmt::format("y{}", i)});
  fleet.options["validate"] = {"0"};
  plan.heads.assign(plan.outputs(), Head{});
  fleet.entries.push_back({.id = "",
                           .scaling = {.inputs = std::vector(inputs, kAsIs),
                                       .targets = std::vector(plan.outputs(), kAsIs),
                                       .baseline = std::vector<double>(plan.outputs())},
                           .members = {{.status = Status::imported, .has_weights = true}},
                           .weights = std::move(weights),
                           .score = {.targets = std::vector<Tally>(plan.outputs())}});
  fleet.variants.push_back({{}, std::move(plan)});
  return fleet;
}

}  // namespace shoal
