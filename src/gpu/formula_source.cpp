#include "gpu/formula_source.h"

#include <algorithm>
#include <array>

#include "formula/imported-inl.h"
#include "formula/losses-inl.h"
#include "formula/updates-inl.h"
#include "gpu/symbol.h"
#include "kernels/numbers.h"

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

  void add(std::size_t number, const Symbol& result) {
    Statements statements;
    const std::string name = statements.value_of(result);
    text_ += fmt::format("  if (number == {}) {{\n{}    return {};\n  }}\n", number,
                         statements.text(), name);
  }
  [[nodiscard]] std::string text() const { return text_ + "  return NAN;\n}\n"; }

 private:
  std::string text_;
};

/// The members of a Recipe that update rules read, and the same of a kernel's `struct Rule`.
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

Formulas::Formulas(const Plan& plan) {
  number(Activation::linear);
  for (const LayerPlan& layer : plan.layers) number(layer.activation);
  for (const Head& head : plan.heads) number(head);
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
                     Choice("activation_slope(int number, float x, float y)"),
                     Choice("loss_value(int number, float y, float target)"),
                     Choice("loss_slope(int number, float y, float target)")};
  for (std::size_t i = 0; i < transfers_.size(); ++i) {
    if (transfers_[i].joins_units()) continue;
    formula::with_formula(transfers_[i], [&](auto f) {
      choices[0].add(i, f.value(x));
      choices[1].add(i, f.slope(x, y));
    });
  }
  for (std::size_t i = 0; i < heads_.size(); ++i) {
    if (loss_kind(heads_[i]) != 0) continue;
    formula::with_formula(heads_[i], [&](auto loss) {
      choices[2].add(i, loss.value(y, target));
      choices[3].add(i, loss.slope(y, target));
    });
  }
  std::string text = kernels::numbers;
  for (const Choice& choice : choices) text += choice.text();
  return text;
}

int loss_kind(const Head& head) {
  if (head.loss == Loss::sharpe) return 3;
  if (head.outputs == 1) return 0;
  return head.loss == Loss::error_rate ? 2 : 1;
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
  return text + "}\n";
}

}  // namespace shoal
