#pragma once

#include "data/table/dataset.h"
#include "model/table/predictor.h"
#include "model/trained_model.h"

namespace shoal {

/// Splits a table's predictions into a typical row's, and what each feature adds to that.
class TableParts {
 public:
  /// A target's value, or the log odds of one of its classes.
  struct Quantity {
    Index target = 0;
    std::optional<Index> label{};  ///< Otherwise the class that is predicted for each row.
  };
  /// Some of one group's Encoder::ends().
  struct Rows {
    const GroupModel* trained = nullptr;  ///< Null for none.
    std::vector<Index> ends{};
  };

  /// `by_group` has an item for each of the data's groups. It changes `data` only meanwhile.
  TableParts(Dataset& data, const Predictor& predictor, ThreadPool& pool,
             std::span<const Rows> by_group, std::span<const Quantity> quantities);

  /// Part 0 is the base, and the features follow. It is NaN for a row that was not asked for.
  [[nodiscard]] double at(Index quantity, Index part, Index row) const {
    return places_[row] < 0 ? NAN : parts_[part][quantity * count_ + places_[row]];
  }

 private:
  std::vector<Index> places_;  ///< For each row. Those of a sequence share one.
  Index count_ = 0;
  std::vector<std::vector<double>> parts_;
};

}  // namespace shoal
