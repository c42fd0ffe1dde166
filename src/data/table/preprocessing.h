#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "data/table/schema.h"
#include "data/time/date_column.h"

namespace shoal {

/// One step on the way from a feature's cell to a net's inputs.
///
/// A feature's value starts as its cell: a number, a date's day, or a category's place among its
/// levels. NaN means that it is missing. The first steps replace that value, and the others each
/// make inputs from it. Every input that is not one-hot is then scaled by its group's Scale.
struct FeatureStep {
  /// A feature's steps come in this order. To add a kind, give it a case in apply(), a place in
  /// for_each_step(), and a case in c_encoder.cpp and in onnx_inputs.cpp.
  enum class Kind {
    log,
    log1p,
    difference,    ///< From the row before. It is the last kind that replaces the value.
    value,         ///< The value itself.
    wave,          ///< A date's sine, or after a quarter turn its cosine.
    missing_flag,  ///< 1 if the cell is missing, else 0.
    one_hot,
  };

  Kind kind = Kind::value;
  Imputation imputation = Imputation::mean;
  Index feature = 0;
  Index first_input = 0;  ///< Among the inputs of a row, where the one-hot ones come last.
  Index inputs = 0;       ///< How many it makes.
  double period = 0;      ///< Of a wave, in days.
  double quarter_turns = 0;

  [[nodiscard]] bool replaces_value() const { return kind <= Kind::difference; }
  /// Whether its result lies within -1 and 1, and so needs no scaling.
  [[nodiscard]] bool is_bounded() const { return kind == Kind::wave || kind == Kind::missing_flag; }
  /// A value at or below this is an error.
  [[nodiscard]] double lower_limit() const {
    return kind == Kind::log ? 0 : kind == Kind::log1p ? -1 : -HUGE_VAL;
  }

  /// Its result for the value `x`. `before` is the value in the row before.
  [[nodiscard]] double apply(double x, bool cell_is_missing = false, double before = 0) const {
    switch (kind) {
      case Kind::log:
        return std::log(x);
      case Kind::log1p:
        return std::log1p(x);
      case Kind::difference:
        return x - before;
      case Kind::wave:
        return date_wave(x, period, quarter_turns);
      case Kind::missing_flag:
        return cell_is_missing ? 1 : 0;
      case Kind::value:
      case Kind::one_hot:
        break;
    }
    return x;
  }
};

/// The logarithm that a transform begins with, if any.
inline std::optional<FeatureStep> logarithm_of(Transform transform) {
  if (transform == Transform::log1p) return FeatureStep{FeatureStep::Kind::log1p};
  if (PointTransform{transform}.is_log()) return FeatureStep{FeatureStep::Kind::log};
  return std::nullopt;
}

/// The rule for how a feature becomes inputs. Calls visit() with each of its steps, of which the
/// kind, the count of inputs and the constants are set.
template <class Visit>
void for_each_step(const Feature& feature, const Visit& visit) {
  using Kind = FeatureStep::Kind;
  if (feature.kind == FeatureKind::category)
    return visit(FeatureStep{.kind = Kind::one_hot, .inputs = std::ssize(feature.levels)});
  if (feature.kind == FeatureKind::number) {
    if (const auto logarithm = logarithm_of(feature.transform)) visit(*logarithm);
    if (takes_differences(feature.transform)) visit(FeatureStep{Kind::difference});
  }
  visit(FeatureStep{.kind = Kind::value, .inputs = 1});
  for (const double period : feature.periods) {
    for (const double turns : {0, 1})
      visit(FeatureStep{.kind = Kind::wave, .inputs = 1, .period = period, .quarter_turns = turns});
  }
  if (feature.missing > 0) visit(FeatureStep{.kind = Kind::missing_flag, .inputs = 1});
}

/// The steps of all of a schema's features, as the encoders and the exporters read them.
class Preprocessing {
 public:
  explicit Preprocessing(const Schema& schema);

  /// Feature by feature.
  [[nodiscard]] std::span<const FeatureStep> steps() const { return steps_; }
  [[nodiscard]] std::span<const FeatureStep> steps_of(Index feature) const {
    return steps().subspan(starts_[feature], starts_[feature + 1] - starts_[feature]);
  }

 private:
  std::vector<FeatureStep> steps_;
  std::vector<Index> starts_{0};
};

/// The timing of each input, in the order of the steps.
std::vector<Timing> input_timings(const Schema& schema);

}  // namespace shoal
