#include "model/export/inlets.h"

#include <optional>

#include "io/cell.h"
#include "io/dates/dates.h"

namespace shoal {
namespace {

Inlets::Category category_inlet(const Feature& feature, std::vector<std::string> marks,
                                bool carries) {
  Inlets::Category category{feature.name, std::ssize(feature.levels)};
  for (Index level = 0; level < category.levels; ++level) {
    const std::string key(level_key(feature.levels[level]));
    std::vector<std::string> texts{feature.levels[level], key, key + ".0"};
    texts.insert(texts.end(), kTruths.begin(), kTruths.end());
    for (const std::string& text : texts) {
      if (level_key(text) == key) category.spellings.emplace(text, level);
    }
  }
  const Index missing = carries                           ? Inlets::kCarried
                        : category.spellings.contains("") ? category.spellings[""]
                                                          : Inlets::kUnknown;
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

Inlets::Inlets(const TrainedModel& model) {
  const Schema& schema = model.schema;
  if (schema.recording) {
    for (Index i = 0; i < schema.recording->inputs(); ++i)
      numbers.push_back({{fmt::format("x{}", i)}, true});
    return;
  }
  const auto own = model.options.find("missing");
  const MissingMarks missing =
      own != model.options.end() ? MissingMarks(own->second) : MissingMarks();
  sentinels = missing.sentinels();
  for (const Feature& feature : schema.features) {
    if (feature.kind == FeatureKind::category) {
      categories.push_back(category_inlet(feature, missing.marks(), schema.forecasts()));
    } else {
      for (const std::string& mark : missing.marks()) {
        if (const auto day = marked_day(mark, feature))
          date_marks.push_back({std::ssize(numbers), *day});
      }
      numbers.push_back({feature, schema.by_position});
    }
  }
  if (!schema.forecasts()) return;
  for (const Target& target : schema.targets) {
    numbers.push_back(
        {{.name = target.name, .transform = target.transform.value_or(Transform::none)}});
  }
}

}  // namespace shoal
