#include "model/export/input_columns.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "data/table/columns.h"
#include "data/table/table_encoding.h"
#include "io/dates/dates.h"

namespace shoal {
namespace {

/// Leaves a category with the levels that have one-hot inputs, and then the others that have means.
void keep_own_levels(InputColumns::Category& category, const TableEncoding& encoding, Index place) {
  const Index before = std::reduce(encoding.one_hots.begin(), encoding.one_hots.begin() + place);
  const auto hot = std::span(encoding.levels).subspan(before, encoding.one_hots[place]);
  category.step.first_input = std::ssize(encoding.ramps) + encoding.mean_fields() + before;
  category.step.inputs = std::ssize(hot);
  category.values.assign(hot.begin(), hot.end());
  for (const TargetMeans& means : encoding.means) {
    if (means.source != std::ssize(encoding.ramps) + place) continue;
    for (const double key : means.keys) {
      const Index value = key >= 0 && key < Packed::kExactBelow ? static_cast<Index>(key) : -1;
      if (!std::ranges::binary_search(hot, value)) category.values.push_back(value);
    }
  }
}

/// `first` is the value of the feature's first level.
void add_spellings(InputColumns::Category& category, const Feature& feature, Index first,
                   std::vector<std::string> marks) {
  for (Index level = 0; level < std::ssize(category.values); ++level) {
    const Index place = category.values[level] - first;
    if (place < 0 || place >= std::ssize(feature.levels)) continue;  // No text gives it.
    const std::string key(level_key(feature.levels[place]));
    std::vector<std::string> texts{feature.levels[place], key, key + ".0"};
    texts.insert(texts.end(), kTruths.begin(), kTruths.end());
    for (const std::string& text : texts) {
      if (level_key(text) == key) category.spellings.emplace(text, level);
    }
  }
  const Index missing = category.step.imputation == Imputation::previous ? InputColumns::kCarried
                        : category.spellings.contains("")                ? category.spellings[""]
                                                                         : InputColumns::kUnknown;
  marks.emplace_back();
  for (const std::string& mark : marks) category.spellings[mark] = missing;
}

/// The day that `mark` names in this column, unless it is no date or could be several.
std::optional<double> marked_day(std::string_view mark, const Feature& feature) {
  if (feature.kind != FeatureKind::date) return std::nullopt;
  std::optional<double> found;
  for (const DateOrder order : kEveryDateOrder) {
    if (feature.date_order && feature.date_order != order) continue;
    const auto day = parse_date(mark, order);
    if (day && found && day != found) return std::nullopt;
    if (day) found = day;
  }
  return found;
}

}  // namespace

InputColumns::InputColumns(
    const Schema& schema,
    const std::map<std::string, std::vector<std::string>, std::less<>>& options,
    const TableEncoding* encoding) {
  if (schema.recording) {
    for (Index i = 0; i < schema.recording->inputs(); ++i)
      numbers.push_back({fmt::format("x{}", i), false, true, {{.first_input = i, .inputs = 1}}});
    return;
  }
  const auto own = options.find("missing");
  const MissingMarks missing = own != options.end() ? MissingMarks(own->second) : MissingMarks();
  sentinels = missing.sentinels();
  const Preprocessing preprocessing(schema);
  const Index dense = schema.dense_inputs();
  for (Index i = 0; i < std::ssize(schema.features); ++i) {
    const Feature& feature = schema.features[i];
    const auto steps = preprocessing.steps_of(i);
    if (feature.kind == FeatureKind::category) {
      Category category{feature.name, steps.front()};
      const Index first = category.step.first_input - dense;
      if (encoding != nullptr) {
        keep_own_levels(category, *encoding, std::ssize(categories));
      } else {
        category.values.resize(feature.levels.size());
        std::iota(category.values.begin(), category.values.end(), first);
      }
      add_spellings(category, feature, first, missing.marks());
      categories.push_back(std::move(category));
      continue;
    }
    for (const std::string& mark : missing.marks()) {
      if (const auto day = marked_day(mark, feature))
        date_marks.push_back({std::ssize(numbers), *day});
    }
    numbers.push_back({feature.name, feature.kind == FeatureKind::date, schema.by_position,
                       std::vector(steps.begin(), steps.end())});
  }
  for (const Target& target : schema.targets) {
    if (!target.is_input) continue;
    numbers.push_back({target.name});
    if (const auto logarithm = logarithm_of(target.transform.value_or(Transform::none)))
      numbers.back().steps.push_back(*logarithm);
  }
}

}  // namespace shoal
