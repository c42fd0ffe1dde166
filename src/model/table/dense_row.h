#pragma once

#include <span>
#include <vector>

#include "backend/cpu/cpu_ops.h"
#include "nn/architecture.h"

namespace shoal {

/// Runs a dense net on one row, with the bits that a tile would give it.
///
/// One row would leave all but one lane of each vector idle. So here the row is the matrix of each
/// product, and the weights, turned over, are its tile: the vectors run along the units.
class DenseRow {
 public:
  static bool suits(const Architecture& arch);

  /// Copies one net's weights.
  DenseRow(const CpuOps& ops, const Architecture& arch, std::span<const float> weights);

  /// The outputs last until the next call.
  std::span<const float> run(const float* inputs);

 private:
  struct Layer {
    Index inputs;
    Index outputs;
    Transfer activation;
    Index stride;  ///< Of `memory`'s rows: one for each input, the biases, the sums, the outputs.
    Buffer memory;
  };

  const CpuOps& ops_;
  std::vector<Layer> layers_;
};

}  // namespace shoal
