#include "model/export/input_columns.h"

#include <optional>

#include "data/table/columns.h"
#include "io/dates/dates.h"

namespace shoal {
namespace {

InputColumns::Category category_column(const Feature& feature, const FeatureStep& step,
                                       std::vector<std::string> marks) {
  InputColumns::Category category{feature.name, step};
  for (Index level = 0; level < step.inputs; ++level) {
    const std::string key(level_key(feature.levels[level]));
    std::vector<std::string> texts{feature.levels[level], key, key + ".0"};
    texts.insert(texts.end(), kTruths.begin(), kTruths.end());
    for (const std::string& text : texts) {
      if (level_key(text) == key) category.spellings.emplace(text, level);
    }
  }
  const Index missing = step.imputation == Imputation::previous ? InputColumns::kCarried
                        : category.spellings.contains("")       ? category.spellings[""]
                                                                : InputColumns::kUnknown;
  marks.emplace_back();
  for (const std::string& mark : marks) category.spellings[mark] = missing;
  return category;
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
    const std::map<std::string, std::vector<std::string>, std::less<>>& options) {
  if (schema.recording) {
    for (Index i = 0; i < schema.recording->inputs(); ++i)
      numbers.push_back({fmt::format("x{}", i), false, true, {{.first_input = i, .inputs = 1}}});
    return;
  }
  const auto own = options.find("missing");
  const MissingMarks missing = own != options.end() ? MissingMarks(own->second) : MissingMarks();
  sentinels = missing.sentinels();
  const Preprocessing preprocessing(schema);
  for (Index i = 0; i < std::ssize(schema.features); ++i) {
    const Feature& feature = schema.features[i];
    const auto steps = preprocessing.steps_of(i);
    if (feature.kind == FeatureKind::category) {
      categories.push_back(category_column(feature, steps.front(), missing.marks()));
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
