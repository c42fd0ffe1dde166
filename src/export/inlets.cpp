#include "export/inlets.h"

#include "io/cell.h"

namespace shoal {
namespace {

Inlets::Category category_inlet(const Feature& feature, std::vector<std::string> marks,
                                bool carries) {
  Inlets::Category category{feature.name, std::ssize(feature.levels)};
  for (Index level = 0; level < category.levels; ++level) {
    const std::string key(level_key(feature.levels[level]));
    for (const std::string& text : {feature.levels[level], key, key + ".0"}) {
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

}  // namespace

Inlets::Inlets(const Fleet& fleet) {
  const Schema& schema = fleet.schema;
  if (schema.recording) {
    for (Index i = 0; i < schema.recording->inputs(); ++i)
      numbers.push_back({{fmt::format("x{}", i)}, true});
    return;
  }
  const auto own = fleet.options.find("missing");
  const MissingMarks missing =
      own != fleet.options.end() ? MissingMarks(own->second) : MissingMarks();
  sentinels = missing.sentinels();
  for (const Feature& feature : schema.features) {
    if (feature.kind == FeatureKind::category) {
      categories.push_back(category_inlet(feature, missing.marks(), schema.forecasts()));
    } else {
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
