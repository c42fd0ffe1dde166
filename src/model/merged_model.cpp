#include "model/merged_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/append.h"
#include "data/table/columns.h"

namespace shoal {
namespace {

using Words = std::vector<std::string>;

/// Something on which merged models must agree.
struct Agreement {
  std::string_view option;
  Words values;

  [[nodiscard]] std::string text() const { return values.empty() ? "none" : quote_some(values); }
};

std::vector<Agreement> agreements_of(const TrainedModel& model) {
  const Schema& schema = model.schema;
  const auto stored = [&](std::string_view name) {
    const auto found = model.options.find(name);
    return found != model.options.end() ? found->second : Words();
  };
  const auto if_any = [](const std::optional<std::string>& name) {
    return name ? Words{*name} : Words();
  };
  const std::optional<Volume>& image = schema.image;
  constexpr std::array kLossOfGoal{"a loss with a gradient", "error-rate", "sharpe"};
  return {{"--by", schema.by},
          {"--target", names_of(schema.targets)},
          {"--time", schema.clock ? schema.clock->columns : Words()},
          {"--horizon", {std::to_string(schema.horizon)}},
          {"--task", {std::string(kTasks[schema.task])}},
          {"--loss", {kLossOfGoal.at(static_cast<std::size_t>(schema.goal))}},
          {"--sequence", if_any(schema.sequence)},
          {"--weight", if_any(schema.weight)},
          {"--shape",
           image ? Words{fmt::format("{}x{}x{}", image->channels, image->height, image->width)}
                 : Words()},
          {"the column of recordings", schema.recording ? names_of(schema.features) : Words()},
          {"--missing", stored("missing")},
          {"--quantiles", stored("quantiles")}};
}

/// The series of one file share a calendar.
void check_same_step(const NamedModel& a, const NamedModel& b) {
  const Schema& first = a.model->schema;
  const Schema& second = b.model->schema;
  if (!first.calendar || !second.calendar) return;
  const auto step_of = [](const Schema& schema) {
    return schema.calendar->steps.step_ticks() /
           (schema.clock->dated() ? 1 : std::pow(10.0, schema.clock->decimals));
  };
  if (std::abs(step_of(first) - step_of(second)) < 1e-9 * step_of(first)) return;
  fail("cannot merge: the times are {} in {} and {} in {}; keep a model for each",
       first.calendar->steps.describe(first.clock->decimals), a.name,
       second.calendar->steps.describe(second.clock->decimals), b.name);
}

void check_ids(std::span<const NamedModel> models) {
  std::map<std::string_view, const NamedModel*> owners;
  for (const NamedModel& one : models) {
    const NamedModel* other = nullptr;
    std::vector<std::string> common;
    for (const GroupModel& group : one.model->groups) {
      const auto [owner, is_new] = owners.emplace(group.id, &one);
      if (is_new || (other != nullptr && other != owner->second)) continue;
      other = owner->second;
      common.push_back(group.id);
    }
    if (other == nullptr) continue;
    fail(
        "cannot merge: {} and {} both have {} ({}); train each id in one model only. To train an "
        "id on more rows, use --init",
        other->name, one.name, count_of(std::ssize(common), "id"), quote_some(common, 10));
  }
}

/// Adds those of `more` that `values` lacks in any spelling.
void add_values(std::vector<std::string>& values, std::span<const std::string> more) {
  std::set<std::string, std::less<>> keys;
  for (const std::string& value : values) keys.emplace(level_key(value));
  std::ranges::copy_if(more, std::back_inserter(values),
                       [&](const std::string& value) { return !keys.contains(level_key(value)); });
}

void add_columns(Schema& all, const Schema& own) {
  for (const Feature& feature : own.features) {
    const auto found = std::ranges::find(all.features, feature.name, &Feature::name);
    if (found == all.features.end()) {
      all.features.push_back(feature);
      continue;
    }
    // A column is read as text if any part needs that.
    if (found->kind == FeatureKind::number) found->kind = feature.kind;
    found->missing += feature.missing;
    add_values(found->levels, feature.levels);
    std::ranges::sort(found->levels);
    if (feature.timing == Timing::known) found->timing = feature.timing;
  }
  for (std::size_t t = 0; t < all.targets.size(); ++t) {
    Target& target = all.targets[t];
    if (target.classes == own.targets[t].classes) continue;
    add_values(target.classes, own.targets[t].classes);
    std::ranges::sort(target.classes, {}, [](const std::string& label) {
      return std::pair<double, std::string_view>(parse_double(label).value_or(HUGE_VAL), label);
    });
    target.class_weights.clear();
    target.class_threshold.reset();
  }
  std::erase_if(all.left_out, [&](const LeftOut& column) {
    return std::ranges::count(own.features, column.name, &Feature::name) > 0;
  });
}

}  // namespace

void check_mergeable(std::span<const NamedModel> models) {
  const std::vector<Agreement> first = agreements_of(*models.front().model);
  for (const NamedModel& one : models) {
    if (one.model->schema.by.empty()) {
      fail(
          "cannot merge: {} was trained without --by, so it has no ids; give its rows a column "
          "that names them, and train with that in --by",
          one.name);
    }
    if (one.model->options.contains("totals"))
      fail(
          "cannot merge: {} was trained with --totals, which sum its own ids alone; train one "
          "model on all of them",
          one.name);
    check_same_step(models.front(), one);
    const std::vector<Agreement> own = agreements_of(*one.model);
    const auto [a, b] =
        std::ranges::mismatch(first, own, {}, &Agreement::values, &Agreement::values);
    if (a == first.end()) continue;
    fail("cannot merge: the models differ in {}, which is {} in {} and {} in {}; train both alike",
         a->option, a->text(), models.front().name, b->text(), one.name);
  }
  check_ids(models);
}

TrainedModel model_of_parts(std::vector<TrainedModel> parts) {
  const TrainedModel& first = parts.front();
  TrainedModel merged{first.schema, first.options, first.runs, first.pooling, {}, {}, {}};
  std::set<char> decimals;
  for (const TrainedModel& part : parts) {
    if (part.schema.decimal) decimals.insert(*part.schema.decimal);
    if (&part == &first) continue;
    add_columns(merged.schema, part.schema);
    std::erase_if(merged.options, [&](const auto& option) {
      const auto own = part.options.find(option.first);
      return own == part.options.end() || own->second != option.second;
    });
  }
  merged.schema.decimal = decimals.size() == 1 ? std::optional(*decimals.begin()) : std::nullopt;
  merged.parts = std::move(parts);
  return merged;
}

TrainedModel overview(const TrainedModel& merged) {
  const TrainedModel& first = merged.parts.front();
  TrainedModel all{merged.schema, merged.options, first.runs, first.pooling, {}, first.shared, {},
                   first.mixing};
  for (const TrainedModel& part : merged.parts) {
    for (const GroupModel& group : part.groups) {
      if (!all.groups.emplace_back(group).table) continue;
      TableInfo& table = *all.groups.back().table;
      table.variant += std::ssize(all.variants);
      renumber_classes(part.schema, all.schema, table.score);
    }
    append(all.variants, part.variants);
  }
  std::ranges::sort(all.groups, {}, &GroupModel::id);
  return all;
}

std::vector<Index> class_places(const Target& own, const Target& all) {
  std::map<std::string_view, Index> by_name;
  for (Index i = 0; i < std::ssize(all.classes); ++i) by_name.emplace(all.classes[i], i);
  for (Index i = 0; i < std::ssize(all.classes); ++i) by_name.emplace(level_key(all.classes[i]), i);
  std::vector<Index> places;
  places.reserve(own.classes.size());
  for (const std::string& label : own.classes)
    places.push_back(by_name.at(by_name.contains(label) ? label : level_key(label)));
  return places;
}

void renumber_classes(const Schema& own, const Schema& all, Score& score) {
  for (std::size_t t = 0; t < score.targets.size(); ++t) {
    if (own.targets[t].classes == all.targets[t].classes) continue;
    const std::vector<Index> places = class_places(own.targets[t], all.targets[t]);
    MetricSums& sums = score.targets[t];
    for (const auto& [pair, rows] : std::exchange(sums.confusion, {}))
      sums.confusion[{places[pair.first], places[pair.second]}] = rows;
    if (sums.classes.empty()) continue;
    std::vector<ClassSums> classes(all.targets[t].classes.size());
    for (std::size_t i = 0; i < places.size(); ++i) classes[places[i]] = sums.classes[i];
    sums.classes = std::move(classes);
  }
}

}  // namespace shoal
