#pragma once

#include <span>
#include <string>
#include <vector>

#include "nn/architecture.h"

namespace shoal {

/// The activations and heads that some kernels need. The kernels know each by its number.
class Formulas {
 public:
  Formulas() = default;
  explicit Formulas(const Architecture& arch) { add(arch); }
  /// With those of the default nets too, so that all of these share a program.
  static Formulas with_usual(const Architecture& arch);

  /// It is added if it is new.
  int number(const Transfer& f);
  int number(const Head& head);
  [[nodiscard]] std::size_t size() const { return transfers_.size() + heads_.size(); }

  /// kernels/numbers.cl, then activation(number, x), activation_derivative(number, x, y), and
  /// loss_value and loss_derivative(number, y, target), for those that treat each unit alone.
  [[nodiscard]] std::string source() const;

 private:
  void add(const Architecture& arch);

  std::vector<Transfer> transfers_;
  std::vector<Head> heads_;
};

/// How row_loss() in kernels/row_loss.cl treats a head.
int loss_kind(const Head& head);

/// Defines mixture_loss(), as kernels/mixture.cl has it.
std::string mixture_source();

/// Defines cell_step(cell, in, loop, state, saved) and cell_step_back(cell, saved, before, delta,
/// in, loop), as elementwise/cells-inl.h has them, for these cells.
std::string cell_source(std::span<const Cell> cells);

/// Defines apply_rule(optimizer, rule, step, gradient, weight, slot0, slot1), of which the last
/// three are pointers, with the structs of kernels/orders.cl.
std::string rule_source();

}  // namespace shoal
