#pragma once

#include <cstdint>
#include <span>

#include "base/index.h"

namespace shoal {

/// The number of a class.
using Label = std::int32_t;

/// One sequence of a batch, with the labels that it should spell.
struct CtcItem {
  Index first = 0;                ///< The place of its first score, and of the gradient by that.
  Index steps = 0;                ///< May be 0.
  std::span<const Label> labels;  ///< In the host's memory. All are in range, and none is blank.
  float scale = 1;                ///< Multiplies its gradient.
  float weight = 1;               ///< Multiplies its loss in a sum,
  Index net = 0;                  ///< which is this net's. The nets' items come in their order.
};

/// The scores of some sequences. A step's classes are adjacent. They need no alignment, and nothing
/// beyond an item's own scores is read or written.
template <class T>
struct CtcBatch {
  const T* scores = nullptr;
  Index classes = 0;
  Index stride = 0;  ///< From one step of a sequence to its next.
  Label blank = 0;
  /// If not, the scores are taken as the logarithms of probabilities, and nothing normalises them.
  /// In both forms a score of minus infinity rules its class out at that step.
  bool from_logits = true;
  std::span<const CtcItem> items;
  T* gradient = nullptr;  ///< Laid out as the scores, and apart from them. Null for the loss alone.
};

/// A larger loss counts as infinite. Only a mask such as -1e9 or -1e30 gives one, and it stands for
/// minus infinity; nor would the sums over the paths be exact any more.
template <class T>
constexpr double kMostLoss = sizeof(T) == sizeof(float) ? 5e8 : 1e15;

inline bool is_label(Label label, Index classes, Label blank) {
  return label >= 0 && label < classes && label != blank;
}

/// The fewest steps that can spell these labels: one each, and a blank between equal neighbours.
inline Index least_steps(std::span<const Label> labels) {
  Index steps = std::ssize(labels);
  for (std::size_t i = 1; i < labels.size(); ++i) steps += labels[i] == labels[i - 1] ? 1 : 0;
  return steps;
}

/// The CTC loss on a device, with the memory that it needs. One thread calls it at a time.
///
/// An item's loss is minus the logarithm of the sum over all paths that spell its labels. It is
/// infinite if there is no such path or it is beyond about kMostLoss, and NaN if a score that it
/// depends on is NaN or plus infinity, or if a step's logits are all minus infinity. In those cases
/// its gradient is 0. An item's results never depend on the other items.
class CtcLattice {
 public:
  virtual ~CtcLattice() = default;

  /// Writes each item's loss to the host's memory, and overwrites the gradient of its steps.
  virtual void run(const CtcBatch<float>& batch, std::span<double> losses) = 0;
  virtual void run(const CtcBatch<double>& batch, std::span<double> losses) = 0;

  /// The same, but adds the weighted losses to each net's sum, as Ops::loss() does.
  virtual void add(const CtcBatch<float>& batch, std::span<double> sums) = 0;
};

}  // namespace shoal
