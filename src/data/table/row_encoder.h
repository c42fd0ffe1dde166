#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/table/dataset.h"
#include "data/table/encoder.h"

namespace shoal {

/// What an Encoder does for a table, for one row at a time. read() turns a cell into its value and
/// takes the steps that come before a difference. encode() takes the rest.
class RowEncoder {
 public:
  /// `schema` must outlive it.
  RowEncoder(const Schema& schema, const Scaling& scaling, Reading reading, char decimal);

  /// Each throws for a cell that the feature cannot take.
  double read(Index feature, double number);
  double read(Index feature, std::string_view text);

  /// Writes a row's inputs from its values. Differences are from those of the row `before`.
  void encode(std::span<const double> values, std::span<const double> before,
              std::span<float> inputs) const;

  /// The first rule that it had to apply to each feature.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  double read_number(Index feature, double number);
  double read_category(Index feature, std::string_view text);
  double read_date(Index feature, std::string_view text);
  double read_missing(Index feature);
  /// Returns the value, and warns if it is beyond its bounds.
  double noting_bounds(Index feature, double value);
  [[noreturn]] void refuse(Index feature, std::string_view problem) const;

  const Schema& schema_;
  Preprocessing preprocessing_;
  std::vector<Scaler> scalers_;
  std::vector<Bounds> bounds_;  ///< For each dense input.
  Reading reading_;
  char decimal_;
  std::vector<Dictionary> levels_;  ///< For each feature.
  std::vector<bool> warned_;
  std::vector<std::string> warnings_;
};

}  // namespace shoal
