#include "backend/gpu/formula_source.h"

#include <algorithm>
#include <array>

#include "backend/gpu/symbol.h"
#include "kernels/mixture.h"
#include "kernels/numbers.h"
#include "nn/elementwise/cells-inl.h"
#include "nn/elementwise/imported-inl.h"
#include "nn/elementwise/losses-inl.h"
#include "nn/elementwise/updates-inl.h"
#include "nn/mixture.h"

namespace shoal {
namespace {

namespace formula = HWY_NAMESPACE::formula;

template <class Item>
int number_in(std::vector<Item>& items, const Item& item) {
  const auto number = std::ranges::find(items, item) - items.begin();
  if (number == std::ssize(items)) items.push_back(item);
  return static_cast<int>(number);
}

/// A function that chooses by its first parameter. Where that is a constant, it costs nothing.
class Choice {
 public:
  explicit Choice(std::string_view head) : text_(fmt::format("FUNCTION float {} {{\n", head)) {}

  /// An array among the parameters, and its new values.
  using Output = std::pair<std::string_view, std::span<const Symbol>>;

  /// The outputs are written in their order, so none may be a plain copy of an earlier one.
  void add(std::size_t number, const Symbol& result, std::initializer_list<Output> outputs = {}) {
    Statements statements;
    const std::string name = statements.value_of(result);
    std::string writes;
    for (const auto& [array, values] : outputs) {
      for (std::size_t i = 0; i < values.size(); ++i)
        writes += fmt::format("    {}[{}] = {};\n", array, i, statements.value_of(values[i]));
    }
    text_ += fmt::format("  if (number == {}) {{\n{}{}    return {};\n  }}\n", number,
                         statements.text(), writes, name);
  }
  [[nodiscard]] std::string text() const { return text_ + "  return NAN;\n}\n"; }

 private:
  std::string text_;
};

std::vector<Symbol> elements_of(std::string_view array, Index count) {
  std::vector<Symbol> elements(count);
  for (Index i = 0; i < count; ++i) elements[i] = Symbol::named(fmt::format("{}[{}]", array, i));
  return elements;
}

/// What update rules read of an OptimizerConfig, as members of a kernel's `struct Rule`.
struct RuleSymbols {
  static Symbol member(std::string_view name) {
    return Symbol::named(fmt::format("rule.{}", name));
  }

  Symbol weight_decay = member("weight_decay");
  Symbol momentum = member("momentum");
  Symbol beta1 = member("beta1");
  Symbol beta2 = member("beta2");
  Symbol epsilon = member("epsilon");
  Symbol grow = member("grow");
  Symbol shrink = member("shrink");
  Symbol min_step = member("min_step");
  Symbol max_step = member("max_step");
};

}  // namespace

Formulas Formulas::with_usual(const Architecture& arch) {
  Formulas all;
  for (const Activation f : {Activation::linear, Activation::relu}) all.number(f);
  for (const Loss loss : {Loss::mse, Loss::mae, Loss::poisson, Loss::cross_entropy})
    all.number(Head{loss});
  all.add(arch);
  return all;
}

void Formulas::add(const Architecture& arch) {
  number(Activation::linear);
  for (const LayerConfig& layer : arch.layers) number(layer.activation);
  if (arch.labels_steps()) return;  // Its loss is the lattice's.
  for (const Head& head : arch.heads) number(head);
}

int Formulas::number(const Transfer& f) {
  return number_in(transfers_, f);
}

int Formulas::number(const Head& head) {
  return number_in(heads_, head);
}

std::string Formulas::source() const {
  const Symbol x = Symbol::named("x");
  const Symbol y = Symbol::named("y");
  const Symbol target = Symbol::named("target");
  std::array choices{Choice("activation(int number, float x)"),
                     Choice("activation_derivative(int number, float x, float y)"),
                     Choice("loss_value(int number, float y, float target)"),
                     Choice("loss_derivative(int number, float y, float target)")};
  for (std::size_t i = 0; i < transfers_.size(); ++i) {
    if (transfers_[i].joins_units()) continue;
    formula::with_formula(transfers_[i], [&](auto f) {
      choices[0].add(i, f.value(x));
      choices[1].add(i, f.derivative(x, y));
    });
  }
  for (std::size_t i = 0; i < heads_.size(); ++i) {
    if (loss_kind(heads_[i]) != 0) continue;
    formula::with_formula(heads_[i], [&](auto loss) {
      choices[2].add(i, loss.value(y, target));
      choices[3].add(i, loss.derivative(y, target));
    });
  }
  std::string text = kernels::numbers;
  for (const Choice& choice : choices) text += choice.text();
  return text;
}

int loss_kind(const Head& head) {
  if (head.loss == Loss::sharpe) return 3;
  if (head.loss == Loss::mixture) return 4;
  if (head.outputs == 1) return 0;
  return head.loss == Loss::error_rate ? 2 : 1;
}

std::string mixture_source() {
  return fmt::format(
      "#define QUANTILES {}\n#define QUANTILE_LEVELS {:e}f\n#define MEAN_SHARE {:e}f\n#define "
      "MEAN_DELTA {:e}f\n{}",
      mixture::kQuantiles, fmt::join(mixture::kLevels, "f, "), mixture::kMeanShare,
      mixture::kMeanHuberDelta, kernels::mixture);
}

std::string cell_source(std::span<const Cell> cells) {
  Choice forward(
      "cell_step(int number, const float* in, const float* loop, float* state, float* saved)");
  Choice back(
      "cell_step_back(int number, const float* saved, float before, float* delta, float* in, "
      "float* loop)");
  for (const Cell cell : cells) {
    const CellConfig config{cell};
    const auto number = static_cast<std::size_t>(cell);
    formula::with_formula(cell, [&]<class Formula>(Formula) {
      auto in = elements_of("in", config.gates());
      auto loop = elements_of("loop", config.gates());
      auto state = elements_of("state", config.states());
      std::vector<Symbol> saved(config.saved());
      Symbol leak = Formula::step(in.data(), loop.data(), state.data(), saved.data());
      forward.add(number, leak, {{"saved", saved}, {"state", state}});

      saved = elements_of("saved", config.saved());
      auto delta = elements_of("delta", config.states());
      leak = Formula::step_back(saved.data(), Symbol::named("before"), delta.data(), in.data(),
                                loop.data());
      back.add(number, leak, {{"in", in}, {"loop", loop}, {"delta", delta}});
    });
  }
  return kernels::numbers + forward.text() + back.text();
}

std::string rule_source() {
  const UpdateScalars<Symbol> step{Symbol::named("step.rate"), Symbol::named("step.gradient_scale"),
                                   Symbol::named("step.first_correction"),
                                   Symbol::named("step.second_correction"),
                                   Symbol::named("step.loss_rose")};
  std::string text =
      "FUNCTION void apply_rule(int optimizer, struct Rule rule, struct Step step, float "
      "gradient,\n"
      "                         float* weight, float* slot0, float* slot1) {\n"
      "  const float w = *weight, s0 = *slot0, s1 = *slot1;\n";
  for (const Optimizer optimizer : {Optimizer::adam, Optimizer::sgd, Optimizer::rprop}) {
    Symbol weight = Symbol::named("w");
    std::array slots{Symbol::named("s0"), Symbol::named("s1")};
    formula::with_formula(optimizer, RuleSymbols(), step, [&](const auto& rule) {
      rule.apply(Symbol::named("gradient"), weight, slots.data());
    });
    Statements statements;
    const std::array names{statements.value_of(weight), statements.value_of(slots[0]),
                           statements.value_of(slots[1])};
    text += fmt::format(
        "#define RULE_{} {}\n  if (optimizer == {}) {{\n{}    *weight = {};\n    *slot0 = {};\n    "
        "*slot1 = {};\n  }}\n",
        kOptimizers[optimizer], static_cast<int>(optimizer), static_cast<int>(optimizer),
        statements.text(), names[0], names[1], names[2]);
  }
  return text +
         "}\n"
         "FUNCTION float soft_threshold(float weight, float step) {\n"
         "  return weight > step ? weight - step : weight < -step ? weight + step : weight * "
         "0.0f;\n}\n";
}

}  // namespace shoal
