#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

/// Collects the cells that lie beyond their id's bounds, and names the first few in the file.
class FarCells {
 public:
  explicit FarCells(const Encoder& encoder) : encoder_(encoder) {}

  // Any thread may call these three.
  void add_features(std::span<const Index> rows, const Scaling& scaling);
  void add_targets(std::span<const Index> rows, const Scaling& scaling);
  /// Targets beyond those bounds that were trained on all the same.
  void add_doubted(std::span<const Index> rows, std::span<const Bounds> bounds);

  /// A sentence for each of those three that has any.
  [[nodiscard]] std::vector<std::string> warnings(Use use) const;

 private:
  struct Found {
    Index count = 0;
    std::vector<std::pair<Index, const Column*>> first;  ///< By row, and then by column.
  };

  void add(std::span<const Index> rows, std::span<const ColumnValues> columns,
           std::span<const Bounds> bounds, Found& found);
  [[nodiscard]] std::string list(const Found& found) const;

  const Encoder& encoder_;
  std::mutex mutex_;
  Found features_;
  Found targets_;
  Found doubted_;
};

}  // namespace shoal
