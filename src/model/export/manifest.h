#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/export/input_columns.h"

namespace shoal {

/// What an exported model's inputs and outputs stand for. Users' names appear nowhere else in it
/// but as the categories and classes themselves.
struct Manifest {
  struct List {
    std::string_view key;
    std::vector<std::string> names;
  };

  Manifest() = default;
  Manifest(const Schema& schema, const InputColumns& columns);

  std::string rows;  ///< A sentence on how the rows of one call or one state belong together.
  /// Those of `numbers`, `dates`, `categories`, `targets`, `probabilities`, `alphabet` and
  /// `quantiles` that are not empty. The dates are among the numbers.
  std::vector<List> lists;
};

}  // namespace shoal
