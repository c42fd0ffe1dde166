#include "model/table/table_parts.h"

#include <algorithm>

#include "model/core/shapley.h"

namespace shoal {
namespace {

/// Switches an Encoder's features between their own values and those of a typical row, until it is
/// destroyed. That row has each id's centre of a number, and its commonest value of a category.
class TypicalFeatures {
 public:
  /// `scalings` has one for each group, or null.
  TypicalFeatures(Dataset& data, std::span<const Scaling* const> scalings)
      : encoder_(data.encoder), present_(data.schema().features.size(), true) {
    const auto by_group = [&](const ColumnValues& own, const auto& value_of) {
      if (scalings.size() == 1) return own.constant(value_of(*scalings.front()));
      std::vector<double> by_row(data.frame->rows, NAN);
      for (Index group = 0; group < data.groups.size(); ++group) {
        if (scalings[group] == nullptr) continue;
        for (const Index row : data.groups.rows(group)) by_row[row] = value_of(*scalings[group]);
      }
      return own.with_values(std::move(by_row));
    };
    Index category = 0;
    Index dense = 0;
    for (const Feature& feature : data.schema().features) {
      const auto typical = [&](const Scaling& scaling) {
        if (feature.kind != FeatureKind::category) return scaling.inputs[dense].center;
        return scaling.commonest.empty() ? -1.0 : static_cast<double>(scaling.commonest[category]);
      };
      const std::span<ColumnValues> own = encoder_.values_of(std::ssize(others_));
      others_.emplace_back();
      for (const ColumnValues& values : own) {
        others_.back().push_back(by_group(values, typical));
        ++(feature.kind == FeatureKind::category ? category : dense);
      }
    }
  }
  TypicalFeatures(const TypicalFeatures&) = delete;
  TypicalFeatures& operator=(const TypicalFeatures&) = delete;
  ~TypicalFeatures() { keep_own(std::vector(present_.size(), true)); }

  void keep_own(const std::vector<bool>& present) {
    for (Index feature = 0; feature < std::ssize(present); ++feature) {
      if (present[feature] != present_[feature])
        std::ranges::swap_ranges(encoder_.values_of(feature), others_[feature]);
    }
    present_ = present;
  }

 private:
  Encoder& encoder_;
  std::vector<bool> present_;
  std::vector<std::vector<ColumnValues>> others_;  ///< What the encoder does not have now.
};

double log_odds(std::span<const double> probabilities, Index label) {
  constexpr double kLeast = 1e-300;
  double others = 0;
  for (Index i = 0; i < std::ssize(probabilities); ++i) others += i == label ? 0 : probabilities[i];
  return std::log(std::max(probabilities[label], kLeast) / std::max(others, kLeast));
}

}  // namespace

TableParts::TableParts(Dataset& data, const Predictor& predictor, ThreadPool& pool,
                       std::span<const Rows> by_group, std::span<const Quantity> quantities)
    : places_(data.frame->rows, -1) {
  const Schema& schema = data.schema();
  std::vector<const Scaling*> scalings;
  for (const auto& [trained, ends] : by_group) {
    scalings.push_back(trained != nullptr ? &trained->table->scaling : nullptr);
    for (const Index end : ends) {
      data.encoder.for_each_row_of(end, [&](Index row) { places_[row] = count_; });
      ++count_;
    }
  }
  std::vector<Index> firsts{0};
  for (const Target& target : schema.targets) firsts.push_back(firsts.back() + target.answers());
  // Calls visit(quantity, its place, the answers for its target) from many threads.
  const auto predict = [&](const auto& visit) {
    pool.for_each(std::ssize(by_group), [&](Index group) {
      const auto& [trained, ends] = by_group[group];
      if (ends.empty()) return;
      predictor.predict(
          trained->member(), trained->table->scaling, ends,
          [&](Index row, std::span<const double> answers) {
            for (Index i = 0; const Quantity& own : quantities) {
              visit(own, i++ * count_ + places_[row],
                    answers.subspan(firsts[own.target], schema.targets[own.target].answers()));
            }
          });
    });
  };

  const bool has_classes = schema.task == Task::classification;
  std::vector<Index> labels(has_classes ? quantities.size() * count_ : 0);
  if (has_classes) {
    predict([&](const Quantity& own, Index place, std::span<const double> answers) {
      labels[place] = own.label ? *own.label : schema.targets[own.target].choose_class(answers);
    });
  }
  TypicalFeatures features(data, scalings);
  constexpr Index kPredictions = 64;
  parts_ = shapley_parts(
      std::ssize(schema.features), kPredictions, [&](const std::vector<bool>& present) {
        features.keep_own(present);
        std::vector<double> all(quantities.size() * count_);
        predict([&](const Quantity& /*own*/, Index place, std::span<const double> answers) {
          all[place] = has_classes ? log_odds(answers, labels[place]) : answers.front();
        });
        return all;
      });
}

}  // namespace shoal
