#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "data/table/encoder.h"
#include "nn/ops/bins.h"

namespace shoal {

/// What the targets were, on average, for each value of one column.
struct TargetMeans {
  Index source = 0;              ///< The column's place among a row's values.
  std::vector<double> keys{};    ///< Its values, in rising order.
  std::vector<float> means{};    ///< Keys x TableEncoding::mean_width. Any other value gets zeros.
  std::vector<float> weights{};  ///< Of each key's rows, for training that goes on.

  /// The place of that key, or -1.
  [[nodiscard]] Index find(double value) const;
};

/// How one id's rows become the inputs of a blend's nets.
///
/// A row's values are its dense inputs before they are scaled, and then each category's place among
/// all the schema's one-hot inputs. Its record has, in the order of bins():
///
///   - each dense input within its bounds and scaled, with compressed() tails;
///   - the target means of each column that has some;
///   - a position for each category that has one-hot inputs;
///   - a position for each dense input that has ramps.
struct TableEncoding {
  /// Further out than this, a scaled input grows as a logarithm.
  static constexpr float kLinearWithin = 3;
  /// An outer ramp goes on for so many times its own width, unless it is a date's.
  static constexpr float kRampReach = 4;

  std::vector<Index> ramps{};  ///< How many each dense input has.
  /// For each input with ramps in turn, their ends in rising order, scaled but not compressed.
  std::vector<float> edges{};
  std::vector<float> reaches{};   ///< For each of those inputs: kRampReach or 0.
  std::vector<Index> one_hots{};  ///< How many each category has.
  std::vector<Index> levels{};    ///< Their values, for each category in turn, in rising order.
  Index mean_width = 0;
  /// If there are means: how each of the mean_width signals was standardised for them.
  std::vector<double> mean_centers{};
  std::vector<double> mean_spreads{};
  std::vector<TargetMeans> means{};

  static float compressed(float scaled) {
    const float beyond = std::abs(scaled) - kLinearWithin;
    return beyond > 0 ? std::copysign(kLinearWithin + std::log1p(beyond), scaled) : scaled;
  }

  [[nodiscard]] Index values() const { return std::ssize(ramps) + std::ssize(one_hots); }
  [[nodiscard]] Index mean_fields() const { return std::ssize(means) * mean_width; }
  /// A linear model goes without the ramps, which come last.
  [[nodiscard]] Bins bins(bool with_ramps = true) const;
  /// For each input of bins(), the place among a row's values of the one that it is made from.
  [[nodiscard]] std::vector<Index> sources() const;
  /// Adds the ramps that `fresh` has beyond its own, at the same scales.
  void widen(const TableEncoding& fresh);
  /// For each of its inputs, the place among those that it has after widen().
  [[nodiscard]] std::vector<Index> places_in(const TableEncoding& wider) const;
  /// Whether its parts suit each other and the schema.
  [[nodiscard]] bool suits(const Schema& schema) const;

  /// The next two write bins().fields() floats for each row.
  void encode(const Scaling& scaling, std::span<const double> values, float* record) const;
  void encode(const Encoder& encoder, const Scaling& scaling, std::span<const Index> rows,
              float* records) const;
};

/// The column that gives the row's value at that place.
inline const ColumnValues& values_at(const Encoder& encoder, Index source) {
  const Index dense = std::ssize(encoder.inputs());
  return source < dense ? encoder.inputs()[source] : encoder.categories()[source - dense];
}

/// The ramps and one-hot inputs that suit those rows, with no target means yet. Ramps lie between
/// quantiles, and one-hot inputs are for the commonest values.
TableEncoding choose_encoding(const Encoder& encoder, std::span<const Index> rows,
                              const Scaling& scaling, Index most_ramps, Index most_one_hots,
                              ThreadPool& pool);

}  // namespace shoal
