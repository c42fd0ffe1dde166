#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "data/table/preprocessing.h"
#include "io/frame.h"

namespace shoal {

/// (value - center) / spread. A spread of 0 marks a constant, which becomes 0 whatever its value.
struct Scale {
  double center = 0;
  double spread = 0;

  [[nodiscard]] double factor() const { return spread > 0 ? 1 / spread : 0; }
};

constexpr Scale kAsIs{0, 1};

/// The values that are taken as they are. Any other is taken as the nearest of those.
struct Bounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  /// NaN stays NaN.
  [[nodiscard]] double clamp(double value) const {
    return value < low ? low : value > high ? high : value;
  }
  [[nodiscard]] bool excludes(double value) const { return value < low || value > high; }
  [[nodiscard]] Bounds joined(const Bounds& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// Applies a Scale to a net's inputs or targets.
class Scaler {
 public:
  /// Further out than this, a value's square would overflow a float.
  static constexpr double kFarthest = 1e9;

  explicit Scaler(Scale scale) : center_(scale.center), factor_(scale.factor()) {}

  float operator()(double raw, float if_missing) const {
    const double value = (raw - center_) * factor_;
    if (std::abs(value) <= kFarthest) [[likely]]
      return static_cast<float>(value);
    return std::isnan(value) ? if_missing : static_cast<float>(std::copysign(kFarthest, value));
  }

 private:
  double center_;
  double factor_;
};

/// Sums that give a Scale. Measured from the first value, a constant gives exact zeros and an
/// offset cancels early.
struct Moments {
  double origin = NAN;
  std::array<double, 2> sums{};  ///< Of the even and the odd rows.
  std::array<double, 2> squares{};
  Index count = 0;

  /// The mean and standard deviation.
  [[nodiscard]] Scale scale() const;
};

/// One number for each row of a table, drawn from one column; NaN where there is none.
class ColumnValues {
 public:
  /// The column's numbers.
  explicit ColumnValues(const Column& column) : column_(&column) {}
  /// A value for each of the column's texts.
  ColumnValues(const Column& column, std::vector<double> by_code)
      : column_(&column), by_code_(std::move(by_code)) {}

  /// The result of a step for each row. Differences are from each row's `previous`. Throws for a
  /// value that the step cannot take.
  [[nodiscard]] ColumnValues after(const FeatureStep& step, std::span<const Index> previous,
                                   const Frame& frame) const;

  /// With these values, one for each row, in place of its own.
  [[nodiscard]] ColumnValues with_values(std::vector<double> by_row) const {
    ColumnValues other(*column_, by_code_);
    other.by_row_ = std::move(by_row);
    return other;
  }

  /// With that value for every row.
  [[nodiscard]] ColumnValues constant(double value) const {
    ColumnValues other(*column_);
    other.constant_ = value;
    return other;
  }

  [[nodiscard]] const Column& column() const { return *column_; }

  /// Calls visit(read), where read(row) gives a row's value. The choice of source is thus made
  /// once, outside the caller's loop.
  template <class Visit>
  auto with_reader(const Visit& visit) const {
    if (flags_missing_ || constant_)
      return visit([this](Index row) {
        return constant_ ? *constant_ : cell_is_missing(row) ? 1.0 : 0.0;
      });
    if (!by_row_.empty()) return visit([this](Index row) { return by_row_[row]; });
    if (!by_code_.empty())
      return visit([this](Index row) { return by_code_[column_->codes[row]]; });
    return column_->with_numbers(visit);
  }

  double operator[](Index row) const {
    return with_reader([row](const auto& read) { return read(row); });
  }

  /// In the whole table.
  [[nodiscard]] Index count_missing() const;

  [[nodiscard]] std::uint64_t hash(std::span<const Index> rows, std::uint64_t seed) const;

  /// The mean and standard deviation of the values that `rows` have.
  [[nodiscard]] Scale measure(std::span<const Index> rows) const {
    Moments moments;
    add_to(moments, rows);
    return moments.scale();
  }
  /// The same in pieces, which give the same bits if all but the last have an even size.
  void add_to(Moments& moments, std::span<const Index> rows) const;

  /// Writes the rows' scaled values `stride` apart, with `if_missing` where there is none.
  void write(std::span<const Index> rows, Scale scale, float if_missing, float* out,
             Index stride) const;

 private:
  [[nodiscard]] bool cell_is_missing(Index row) const {
    return std::isnan(by_code_.empty() ? column_->number(row) : by_code_[column_->codes[row]]);
  }

  const Column* column_;
  std::vector<double> by_code_;
  std::vector<double> by_row_;
  bool flags_missing_ = false;
  std::optional<double> constant_;
};

}  // namespace shoal
