#pragma once

#include <vector>

#include "data/table/infer_schema.h"

namespace shoal {

/// A table's columns as the fields of Encog's records. All hold numbers.
struct RecordColumns {
  std::vector<const Column*> inputs;
  std::vector<const Column*> ideals;
  const Column* significance = nullptr;  ///< Null where it is always 1.

  /// The features and targets in the order given. Where there are none, the columns y0, y1, ...
  /// or the labels are the ideals and all others the inputs. A column `significance` is the weight.
  static RecordColumns by_roles(Columns& table, const Roles& roles, bool needs_ideals = true);
  /// Throws unless the table has just these columns.
  static RecordColumns by_position(Columns& table, Index inputs, Index ideals);

  /// In a record's order.
  [[nodiscard]] std::vector<const Column*> all() const;
};

}  // namespace shoal
