#pragma once

#include <numeric>
#include <tuple>
#include <vector>

#include "base/aligned.h"
#include "nn/ops/ctc.h"

namespace shoal {

/// Memory that only grows, and is never cleared.
template <class T>
class Reusable {
 public:
  /// What it held may be lost.
  T* reserve(Index count) {
    if (count > std::ssize(values_)) {
      values_ = decltype(values_)();
      values_.resize(count);
    }
    return values_.data();
  }

 private:
  std::vector<T, AlignedAllocator<T>> values_;
};

/// What one thread needs for the CTC loss of one sequence after another.
struct CtcWorkspace {
  template <class F>
  struct Arrays {
    Reusable<std::conditional_t<sizeof(F) == 4, std::int32_t, std::int64_t>> places;
    Reusable<F> shifts;
    Reusable<F> probs;
    Reusable<F> rows;
    Reusable<F> through;
    Reusable<F> softmax;
  };

  /// Gives a *slot* to each class that these labels use, and the last one to the blank.
  void share_slots(std::span<const Label> labels, Label blank) {
    classes.clear();
    slots.clear();
    for (const Label label : labels) {
      if (label >= std::ssize(slot_of_)) slot_of_.resize(Index{label} + 1);
      // An entry that another target left names no slot of this class.
      Label& slot = slot_of_[label];
      if (slot >= std::ssize(classes) || classes[slot] != label) {
        slot = static_cast<Label>(classes.size());
        classes.push_back(label);
      }
      slots.push_back(slot);
    }
    classes.push_back(blank);
  }

  /// The same with a slot for each label, so that a class may have several.
  void own_slots(std::span<const Label> labels, Label blank) {
    classes.assign(labels.begin(), labels.end());
    classes.push_back(blank);
    slots.resize(labels.size());
    std::iota(slots.begin(), slots.end(), 0);
  }

  template <class F>
  Arrays<F>& arrays() {
    return std::get<Arrays<F>>(arrays_);
  }

  std::vector<Label> classes;  ///< Of each slot.
  std::vector<Label> slots;    ///< Of each label.

 private:
  std::vector<Label> slot_of_;
  std::tuple<Arrays<float>, Arrays<double>> arrays_;
};

}  // namespace shoal
