#pragma once

#include <span>
#include <vector>

#include "base/aligned.h"
#include "io/encog/eg_network.h"
#include "nn/ops/ops.h"

namespace shoal {

/// The serial pass of an Encog network: all of its units' values, laid out as Encog has them, so
/// that its copies into the context units can be made literally. Vectors run along the units.
class EncogCell {
 public:
  /// What run() reads and writes for `rows` rows.
  struct Block {
    Index rows = 1;
    Tile inputs{};
    Tile outputs{};             ///< Or none.
    float* contexts = nullptr;  ///< Or none. For each row, the state as each layer met it.
  };

  /// Of encog_architecture(network), after a reset, and with no weights yet.
  EncogCell(const EgNetwork& network, const Architecture& arch);

  void load(std::span<const float> weights);
  /// From now on the first layer's sums start at the result, which the caller sets for each row,
  /// and its bias and the inputs add nothing to them.
  std::span<float> given_sums();

  /// Every context unit, the input layer's first.
  [[nodiscard]] Index state_size() const { return state_size_; }
  void read_state(std::span<float> state) const;
  void write_state(std::span<const float> state);
  void reset();

  void run(const Block& block);

  /// A layer and, unless it is the last, the way from it to the next.
  struct Stage {
    Index start = 0;  ///< In the values.
    Index units = 0;
    EgRun context{};
    EgRun copy_from{};
    Index copy_to = 0;
    LayerConfig next{};
    Index first_summed = 0;  ///< Of the values that the matrix has a row for,
    Index summed = 0;        ///< and their number.
    Floats matrix{};         ///< The biases, then a row for each such value, padded.
  };

  /// What the kernels work on.
  struct Memory {
    std::vector<Stage> stages;
    std::vector<float> values;
    Floats sums;
    Floats tile;  ///< For an activation that joins units.
  };

 private:
  Memory memory_;
  Index state_size_ = 0;
};

}  // namespace shoal
