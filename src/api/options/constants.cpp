#include "api/options/constants.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "api/options/values.h"

namespace shoal {
namespace {

struct Constant {
  std::string_view name;
  void (*set)(std::string_view, TrainConfig&);
  bool (*applies)(const TrainConfig&);
};

/// `Field` is a member of TrainConfig, OptimizerConfig, SolverConstants or Head.
template <auto Field, auto Parse>
void store(std::string_view text, TrainConfig& config) {
  if constexpr (std::is_invocable_v<decltype(Field), TrainConfig>) {
    config.*Field = Parse(text);
  } else if constexpr (std::is_invocable_v<decltype(Field), Head>) {
    config.head.*Field = Parse(text);
  } else if constexpr (std::is_invocable_v<decltype(Field), OptimizerConfig>) {
    config.optim.*Field = Parse(text);
  } else {
    config.optim.solver.*Field = Parse(text);
  }
}

Topology parse_topology(std::string_view text) {
  return kTopologies.parse(text);
}

Index parse_memory(std::string_view text) {
  return parse_whole(text, 1);
}

template <Optimizer... Wanted>
bool is(const TrainConfig& config) {
  return ((config.optim.optimizer == Wanted) || ...);
}
template <Loss Wanted>
bool has_loss(const TrainConfig& config) {
  return config.head.loss == Wanted;
}
bool has_population(const TrainConfig& config) {
  return is_population(config.optim.optimizer);
}
bool has_gates(const TrainConfig& config) {
  return std::ranges::any_of(config.hidden, [](const LayerSpec& layer) {
    return layer.kind == LayerKind::recurrent && CellConfig{layer.cell}.gates() > 1;
  });
}

constexpr auto kConstants = [] {
  using enum Optimizer;
  using Solver = SolverConstants;
  return std::to_array<Constant>({
      {"warmup", store<&OptimizerConfig::warmup, parse_share>, is<adam, sgd>},
      {"momentum", store<&OptimizerConfig::momentum, parse_share>, is<sgd>},
      {"beta1", store<&OptimizerConfig::beta1, parse_share>, is<adam>},
      {"beta2", store<&OptimizerConfig::beta2, parse_share>, is<adam>},
      {"epsilon", store<&OptimizerConfig::epsilon, parse_positive>, is<adam>},
      {"grow", store<&OptimizerConfig::grow, parse_above_one>, is<rprop>},
      {"shrink", store<&OptimizerConfig::shrink, parse_share>, is<rprop>},
      {"min-step", store<&OptimizerConfig::min_step, parse_not_negative>, is<rprop>},
      {"max-step", store<&OptimizerConfig::max_step, parse_positive>, is<rprop>},
      {"huber-delta", store<&Head::huber_delta, parse_positive>, has_loss<Loss::huber>},
      {"tweedie-power", store<&Head::tweedie_power, parse_tweedie_power>, has_loss<Loss::tweedie>},
      {"memory", store<&TrainConfig::memory, parse_memory>, has_gates},
      {"sigma", store<&Solver::sigma, parse_positive>, has_population},
      {"topology", store<&Solver::topology, parse_topology>, is<pso>},
      {"inertia", store<&Solver::inertia, parse_not_negative>, is<pso>},
      {"c1", store<&Solver::c1, parse_not_negative>, is<pso>},
      {"c2", store<&Solver::c2, parse_not_negative>, is<pso>},
      {"max-velocity", store<&Solver::max_velocity, parse_positive>, is<pso>},
      {"max-position", store<&Solver::max_position, parse_positive>, is<pso>},
      {"elite", store<&Solver::elite, parse_share>, is<ga>},
      {"first-step", store<&Solver::first_step, parse_positive>, is<nelder_mead>},
      {"tolerance", store<&Solver::tolerance, parse_not_negative>, is<nelder_mead>},
  });
}();

}  // namespace

bool is_constant(std::string_view name) {
  return std::ranges::count(kConstants, name, &Constant::name) > 0;
}

std::vector<std::string_view> constant_names() {
  std::vector<std::string_view> names(kConstants.size());
  std::ranges::transform(kConstants, names.begin(), &Constant::name);
  return names;
}

bool set_constant(std::string_view assignment, TrainConfig& config) {
  const auto [name, value] = parse_assignment(assignment);
  const auto* constant = std::ranges::find(kConstants, name, &Constant::name);
  if (constant == kConstants.end()) {
    fail_usage("unknown constant {}; use one of {}", quote(name),
               fmt::join(constant_names(), ", "));
  }
  constant->set(value, config);
  return constant->applies(config);
}

}  // namespace shoal
