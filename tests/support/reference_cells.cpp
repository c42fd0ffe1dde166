#include "support/reference_cells.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace shoal::test {
namespace {

double gate(double x) {
  return 1 / (1 + std::exp(-x));
}
double hard_gate(double x) {
  return x > 0 ? 1 : 0;
}
double complement(double x) {
  return 1 - x;
}
double squashed(double x) {
  return std::tanh(x);
}
double rectified(double x) {
  return std::max(x, 0.0);
}

/// A value with its derivatives by one unit's sums from the inputs (0-3) and from the outputs
/// before (4-7), and by its output (8) and cell (9) before. So no derivative of a cell is written
/// by hand.
struct Dual {
  double value = 0;
  std::array<double, 10> gradients{};
};

Dual combined(double value, double by_a, const Dual& a, double by_b = 0, const Dual& b = {}) {
  Dual result{value};
  for (std::size_t i = 0; i < a.gradients.size(); ++i)
    result.gradients[i] = by_a * a.gradients[i] + by_b * b.gradients[i];
  return result;
}
Dual operator+(const Dual& a, const Dual& b) {
  return combined(a.value + b.value, 1, a, 1, b);
}
Dual operator*(const Dual& a, const Dual& b) {
  return combined(a.value * b.value, b.value, a, a.value, b);
}
Dual complement(const Dual& a) {
  return combined(1 - a.value, -1, a);
}
Dual gate(const Dual& a) {
  const double y = gate(a.value);
  return combined(y, y * (1 - y), a);
}
Dual squashed(const Dual& a) {
  const double y = std::tanh(a.value);
  return combined(y, 1 - y * y, a);
}

Dual rectified(const Dual& a) {
  return a.value > 0 ? a : Dual{};
}
/// A step from 0 to 1, with the derivatives of the gate.
Dual hard_gate(const Dual& a) {
  return {hard_gate(a.value), gate(a).gradients};
}

/// The next output and cell, by the equations in PyTorch's manual.
template <class T>
std::array<T, 2> next_state(Cell cell, const std::array<T, 10>& v) {
  if (cell == Cell::rnn) return {squashed(v[0] + v[4])};
  if (cell == Cell::relu_rnn) return {rectified(v[0] + v[4])};
  if (cell == Cell::lstm) {
    const T c = gate(v[1] + v[5]) * v[9] + gate(v[0] + v[4]) * squashed(v[2] + v[6]);
    return {gate(v[3] + v[7]) * squashed(c), c};
  }
  if (cell == Cell::gru) {
    const T z = gate(v[1] + v[5]);
    return {complement(z) * squashed(v[2] + gate(v[0] + v[4]) * v[6]) + z * v[8]};
  }
  const T z = cell == Cell::latch ? hard_gate(v[0]) : gate(v[0]);
  return {complement(z) * v[8] + z * v[1]};
}

std::array<Dual, 10> variables(const std::array<double, 10>& values) {
  std::array<Dual, 10> all;
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].value = values[i];
    all[i].gradients[i] = 1;
  }
  return all;
}

/// One direction of a layer over one sequence.
class Way {
 public:
  Way(const LayerConfig& layer, Index way, const Vector& weights, const Vector& in)
      : cell_(layer.cell),
        steps_(std::ssize(in) / cell_.inputs),
        reverse_(way > 0),
        first_(layer.offset + way * cell_.weights()),
        weights_(weights),
        in_(in),
        states_((steps_ + 1) * 2 * cell_.units) {
    for (Index turn = 0; turn < steps_; ++turn) {
      for (Index unit = 0; unit < cell_.units; ++unit) {
        const auto next = next_state(cell_.kind, arguments(turn, unit));
        std::ranges::copy(next, &states_[place(turn + 1, unit)]);
      }
    }
  }

  void write(double* out, Index stride) const {
    for (Index turn = 0; turn < steps_; ++turn) {
      for (Index unit = 0; unit < cell_.units; ++unit)
        out[time(turn) * stride + unit] = states_[place(turn + 1, unit)];
    }
  }

  void carry_back(const double* delta, Index stride, Index bptt, Vector& gradient,
                  Vector& below) const {
    Vector later(2 * cell_.units);
    Vector earlier(later.size());
    for (Index turn = steps_ - 1; turn >= 0; --turn) {
      if (bptt > 0 && (time(turn) + (reverse_ ? 0 : 1)) % bptt == 0) std::ranges::fill(later, 0);
      std::ranges::fill(earlier, 0);
      for (Index unit = 0; unit < cell_.units; ++unit) {
        const auto next = next_state(cell_.kind, variables(arguments(turn, unit)));
        const auto by = combined(0, later[2 * unit] + delta[time(turn) * stride + unit], next[0],
                                 later[2 * unit + 1], next[1])
                            .gradients;
        earlier[2 * unit] += by[8];
        earlier[2 * unit + 1] += by[9];
        for_each_term(turn, unit, [&](Index sum, Index weight, Index source, double value) {
          gradient[weight] += by[sum] * value;
          if (source >= 0 && sum < 4)
            below[time(turn) * cell_.inputs + source] += by[sum] * weights_[weight];
          if (source >= 0 && sum >= 4) earlier[2 * source] += by[sum] * weights_[weight];
        });
      }
      later.swap(earlier);
    }
  }

 private:
  [[nodiscard]] Index time(Index turn) const { return reverse_ ? steps_ - 1 - turn : turn; }
  [[nodiscard]] Index place(Index turn, Index unit) const {
    return 2 * (turn * cell_.units + unit);
  }

  /// Calls visit(sum, weight, input or unit or -1 for a bias, its value).
  template <class Visit>
  void for_each_term(Index turn, Index unit, const Visit& visit) const {
    for (Index g = 0; g < cell_.gates(); ++g) {
      const Index row = g * cell_.units + unit;
      for (Index i = 0; i < cell_.inputs; ++i)
        visit(g, first_ + row * cell_.inputs + i, i, in_[time(turn) * cell_.inputs + i]);
      visit(g, first_ + cell_.bias_offset() + row, -1, 1.0);
      if (!cell_.has_feedback()) continue;
      for (Index i = 0; i < cell_.units; ++i)
        visit(4 + g, first_ + cell_.feedback_offset() + row * cell_.units + i, i,
              states_[place(turn, i)]);
      visit(4 + g, first_ + cell_.bias_offset() + cell_.sums() + row, -1, 1.0);
    }
  }

  [[nodiscard]] std::array<double, 10> arguments(Index turn, Index unit) const {
    std::array<double, 10> values{};
    for_each_term(turn, unit, [&](Index sum, Index weight, Index /*source*/, double value) {
      values[sum] += weights_[weight] * value;
    });
    values[8] = states_[place(turn, unit)];
    values[9] = states_[place(turn, unit) + 1];
    return values;
  }

  CellConfig cell_;
  Index steps_;
  bool reverse_;
  Index first_;
  const Vector& weights_;
  const Vector& in_;
  Vector states_;  ///< Before each turn, each unit's output and cell.
};

}  // namespace

Vector reference_cells(const LayerConfig& layer, const Vector& weights, const Vector& in) {
  const Index stride = layer.directions * layer.cell.units;
  Vector out(std::ssize(in) / layer.cell.inputs * stride);
  for (Index way = 0; way < layer.directions; ++way)
    Way(layer, way, weights, in).write(&out[way * layer.cell.units], stride);
  return out;
}

Vector reference_cells_back(const LayerConfig& layer, const Vector& weights, const Vector& in,
                            const Vector& delta, Vector& gradient, Index bptt) {
  Vector below(in.size());
  for (Index way = 0; way < layer.directions; ++way) {
    Way(layer, way, weights, in)
        .carry_back(&delta[way * layer.cell.units], layer.directions * layer.cell.units, bptt,
                    gradient, below);
  }
  return below;
}

}  // namespace shoal::test
