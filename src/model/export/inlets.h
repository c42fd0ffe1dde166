#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/trained_model.h"

namespace shoal {

/// The raw columns that an exported model takes, and what an Encoder would make of them.
struct Inlets {
  /// The level of a text that sets no input.
  static constexpr Index kUnknown = -1;
  /// That of a missing text, where it has no input of its own but the step before stands in.
  static constexpr Index kCarried = -2;

  /// (x + x * kRounder) - x * kRounder rounds x as Packed does.
  static constexpr double kRounder = 65536;

  struct Number {
    Feature feature;        ///< A date is its days since 1970.
    bool required = false;  ///< Whether a row without it has no answer.
  };
  struct Category {
    std::string name;
    Index levels = 0;
    std::map<std::string, Index> spellings{};  ///< Each with its level.
  };

  /// A day that means no value in one of the numbers, as with --missing 9999-12-31.
  struct DateMark {
    Index number = 0;
    double day = 0;
  };

  /// The features, in order. A forecaster's targets follow them. A recording gives the numbers of
  /// one step.
  explicit Inlets(const TrainedModel& model);

  /// `test` of each number's feature.
  template <class Test>
  [[nodiscard]] std::vector<bool> which(const Test& test) const {
    std::vector<bool> mask;
    mask.reserve(numbers.size());
    for (const Number& number : numbers) mask.push_back(test(number.feature));
    return mask;
  }

  std::vector<Number> numbers;
  std::vector<Category> categories;
  std::vector<double> sentinels;  ///< Numbers that mean no value, but not in a date.
  std::vector<DateMark> date_marks;
};

}  // namespace shoal
