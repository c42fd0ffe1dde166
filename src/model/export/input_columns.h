#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/table/preprocessing.h"

namespace shoal {

struct TableEncoding;

/// The raw columns that an exported model takes, each with its preprocessing steps.
struct InputColumns {
  /// The level of a text that sets no input.
  static constexpr Index kUnknown = -1;
  /// That of a missing text, where it has no input of its own but the step before stands in.
  static constexpr Index kCarried = -2;

  /// (x + x * kRounder) - x * kRounder rounds x as Packed does.
  static constexpr double kRounder = 65536;

  struct Number {
    std::string name;
    bool is_date = false;   ///< It is then given as its days since 1970.
    bool required = false;  ///< Whether a row without it has no answer.
    std::vector<FeatureStep> steps{};

    /// A cell at or below this has no answer.
    [[nodiscard]] double lower_limit() const {
      return std::max(-Packed::kLargest, steps.empty() ? -HUGE_VAL : steps.front().lower_limit());
    }
  };
  /// Its levels are those that the model has a use for. The first `step.inputs` have an input each.
  struct Category {
    std::string name;
    FeatureStep step;
    std::vector<Index> values{};               ///< What an Encoder gives for each level.
    std::map<std::string, Index> spellings{};  ///< Each with its level.
  };

  /// A day that means no value in one of the numbers, as with --missing 9999-12-31.
  struct DateMark {
    Index number = 0;
    double day = 0;
  };

  /// The features in order, and then any targets that are inputs. A recording gives the numbers of
  /// one step. `options` are those of training, whose --missing is built into the export. With
  /// an `encoding`, the categories have its levels, and their steps give its inputs' places.
  InputColumns(const Schema& schema,
               const std::map<std::string, std::vector<std::string>, std::less<>>& options,
               const TableEncoding* encoding = nullptr);

  std::vector<Number> numbers;
  std::vector<Category> categories;
  std::vector<double> sentinels;  ///< Numbers that mean no value, but not in a date.
  std::vector<DateMark> date_marks;
};

}  // namespace shoal
