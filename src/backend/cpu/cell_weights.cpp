#include "backend/cpu/cell_weights.h"

#include <algorithm>

namespace shoal {

CellWeights::CellWeights(const CellConfig& cell, Index vector)
    : cell_(cell),
      width_(round_up(cell.units, vector)),
      stride_(tile_stride(sums())),
      forward_(fields() * stride_) {}

template <class Visit>
void CellWeights::for_each_sum(const Visit& visit) const {
  for (Index gate = 0; gate < cell_.gates(); ++gate) {
    for (Index unit = 0; unit < cell_.units; ++unit)
      visit(gate * cell_.units + unit, gate * width_ + unit);
  }
}

void CellWeights::pack(const float* weights) {
  const Index inputs = cell_.inputs;
  const Index feedback = cell_.feedback();
  const float* biases = weights + cell_.bias_offset();
  for_each_sum([&](Index row, Index place) {
    float* column = &forward_[place];
    for (Index i = 0; i < inputs; ++i) column[i * stride_] = weights[row * inputs + i];
    column[inputs * stride_] = biases[row];
    if (feedback == 0) return;
    if (splits() && place >= 2 * width_) {
      column[(inputs + 1) * stride_] = biases[cell_.sums() + row];
    } else {
      column[inputs * stride_] += biases[cell_.sums() + row];
    }
    column += before_field() * stride_;
    const float* own = weights + cell_.feedback_offset() + row * feedback;
    for (Index i = 0; i < feedback; ++i) column[i * stride_] = own[i];
  });
}

void CellWeights::pack_back(const float* weights, bool to_inputs) {
  const auto copy = [&](const float* matrix, Index columns, Floats& to) {
    to.resize(sums() * tile_stride(columns));
    for_each_sum([&](Index row, Index place) {
      std::copy_n(matrix + row * columns, columns, &to[place * tile_stride(columns)]);
    });
  };
  if (cell_.has_feedback()) copy(weights + cell_.feedback_offset(), cell_.units, to_outputs_);
  if (to_inputs) copy(weights, cell_.inputs, to_inputs_);
}

void CellWeights::unpack_gradient(const float* sums, bool add, float* gradient) const {
  if (!add) std::fill_n(gradient, cell_.weights(), 0.0F);
  const Index inputs = cell_.inputs;
  const Index feedback = cell_.feedback();
  float* biases = gradient + cell_.bias_offset();
  for_each_sum([&](Index row, Index place) {
    const float* column = sums + place;
    for (Index i = 0; i < inputs; ++i) gradient[row * inputs + i] += column[i * stride_];
    biases[row] += column[inputs * stride_];
    if (feedback == 0) return;
    column += before_field() * stride_;
    biases[cell_.sums() + row] += column[-stride_];
    float* own = gradient + cell_.feedback_offset() + row * feedback;
    for (Index i = 0; i < feedback; ++i) own[i] += column[i * stride_];
  });
}

}  // namespace shoal
