#pragma once

#include <optional>
#include <string>

#include "model/table/metric_sums.h"

namespace shoal {

/// What a table's held-out scores amount to, in words.
struct TableVerdict {
  std::vector<std::string> sentences;  ///< One for each target that can be judged.
  std::optional<bool> is_good;         ///< Whether all clearly beat the baseline, or none does.

  [[nodiscard]] std::string text() const;
};

TableVerdict table_verdict(const Schema& schema, const Score& score);

}  // namespace shoal
