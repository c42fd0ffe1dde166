#include "data/table/column_values.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "io/cell.h"

namespace shoal {

ColumnValues ColumnValues::after(const FeatureStep& step, std::span<const Index> previous,
                                 const Frame& frame) const {
  using Kind = FeatureStep::Kind;
  // These three cases store nothing for each row.
  if (step.kind == Kind::value) return *this;
  ColumnValues result(*column_, by_code_);
  if (step.kind == Kind::missing_flag) {
    result.flags_missing_ = true;
    return result;
  }
  if (!by_code_.empty() && !step.replaces_value()) {
    for (double& value : result.by_code_) value = step.apply(value);
    return result;
  }
  result.by_row_.reserve(frame.rows);
  with_reader([&](const auto& read) {
    for (Index row = 0; row < frame.rows; ++row) {
      const double value = read(row);
      if (value <= step.lower_limit()) {
        fail("{}: the logarithm in --transform cannot take {}; use {}", frame.locate(row, *column_),
             format_number(value), value > -1 ? "log1p" : "another transform, or none");
      }
      const double before = step.kind == Kind::difference ? read(previous[row]) : 0;
      result.by_row_.push_back(step.apply(value, false, before));
    }
  });
  return result;
}

Index ColumnValues::count_missing() const {
  if (by_code_.empty()) return column_->missing;
  return std::ranges::count_if(column_->codes,
                               [&](auto code) { return std::isnan(by_code_[code]); });
}

std::uint64_t ColumnValues::hash(std::span<const Index> rows, std::uint64_t seed) const {
  std::array<double, 256> values{};
  while (!rows.empty()) {
    const auto some = rows.first(std::min(values.size(), rows.size()));
    with_reader([&](const auto& read) { std::ranges::transform(some, values.begin(), read); });
    seed = hash_values(std::span(values).first(some.size()), seed);
    rows = rows.subspan(some.size());
  }
  return seed;
}

Scale Moments::scale() const {
  if (count == 0) return {};
  const double mean = (sums[0] + sums[1]) / static_cast<double>(count);
  const double variance = (squares[0] + squares[1]) / static_cast<double>(count) - mean * mean;
  const double spread = std::sqrt(std::max(variance, 0.0));
  // Less than this is the rounding of a cell's last digit.
  const bool constant = spread <= std::abs(origin) * 2 / Packed::kExactBelow;
  return {origin + mean, constant ? 0 : spread};
}

void ColumnValues::add_to(Moments& moments, std::span<const Index> rows) const {
  moments = with_reader([&](const auto& read) {
    Moments own = moments;  // A copy can stay in registers.
    for (auto row = rows.begin(); row != rows.end() && std::isnan(own.origin); ++row)
      own.origin = read(*row);
    own.count += std::ssize(rows);
    const auto add = [&](Index row, int lane) {
      const double step = read(row) - own.origin;
      if (std::isnan(step)) [[unlikely]] {
        --own.count;
        return;
      }
      own.sums[lane] += step;
      own.squares[lane] += step * step;
    };
    for (std::size_t i = 1; i < rows.size(); i += 2) {
      add(rows[i - 1], 0);
      add(rows[i], 1);
    }
    if (rows.size() % 2 == 1) add(rows.back(), 0);
    return own;
  });
}

void ColumnValues::write(std::span<const Index> rows, Scale scale, float if_missing, float* out,
                         Index stride) const {
  with_reader([&, scaled = Scaler(scale)](const auto& read) {
    for (const Index row : rows) {
      *out = scaled(read(row), if_missing);
      out += stride;
    }
  });
}

}  // namespace shoal
