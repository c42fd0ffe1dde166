#include "api/report/columns_report.h"

#include "api/report/text_table.h"
#include "data/table/image.h"

namespace shoal {
namespace {

std::string describe(const RecordingForm& form) {
  const std::string stacked = count_of(form.stack, "frame");
  if (!form.sound)
    return fmt::format("matrices of {}; a step is {}", count_of(form.width, "feature"), stacked);
  return fmt::format("sound at {} Hz, in {} mel bands; a step is {}, or {:.3g} ms",
                     form.sound->rate, form.width, stacked, 1000 * form.step_seconds());
}

std::string describe(const Schema& schema, const Feature& feature) {
  if (schema.recording) return describe(*schema.recording);
  std::string text(kFeatureKinds[feature.kind]);
  if (feature.kind == FeatureKind::category) {
    text += ", " + count_of(std::ssize(feature.levels) - (feature.missing > 0 ? 1 : 0), "value");
    if (feature.rare_levels > 0)
      text += fmt::format(" and {} rarer ones taken as one", feature.rare_levels);
  }
  if (feature.date_order) text += fmt::format(" ({})", kDateOrders[*feature.date_order]);
  if (feature.transform != Transform::none)
    text += fmt::format(", transform {}", kTransforms[feature.transform]);
  if (feature.timing)
    text += std::array{"; its past values", "; known ahead",
                       "; one value for each series"}[static_cast<int>(*feature.timing)];
  if (feature.missing == 0) return text;
  if (feature.imputation == Imputation::previous)
    return fmt::format("{}; {} missing, filled with the value before", text, feature.missing);
  return fmt::format(
      "{}; {} missing, {}", text, feature.missing,
      feature.kind == FeatureKind::category ? "as a value of its own" : "filled in and flagged");
}

std::string describe(const Target& target) {
  if (const auto& alphabet = target.alphabet) {
    return fmt::format("transcripts in {}, {} of them: {}", kTokenKinds[alphabet->kind],
                       alphabet->tokens.size(), quote_some(alphabet->tokens, 5));
  }
  if (!target.classes.empty()) {
    std::string text =
        fmt::format("{} classes: {}", target.classes.size(), quote_some(target.classes, 5));
    if (!target.class_weights.empty()) text += target.is_balanced ? "; balanced" : "; weighted";
    if (const auto& threshold = target.class_threshold) {
      text += fmt::format("; {} from a probability of {}", quote(target.classes[threshold->label]),
                          threshold->probability);
    }
    return text;
  }
  std::string text = "number";
  if (target.transform) text += fmt::format(", transform {}", kTransforms[*target.transform]);
  if (target.is_input)
    text +=
        target.season > 1 ? fmt::format("; a season of {} steps", target.season) : "; no season";
  return text;
}

}  // namespace

std::string columns_text(const Schema& schema) {
  TextTable table("l");
  for (const Target& target : schema.targets) {
    table.add({"", target.name, "target", describe(target)});
  }
  for (const std::string& name : schema.by) table.add({"", name, "id", "text"});
  if (schema.sequence)
    table.add(
        {"", *schema.sequence, "sequence",
         schema.task == Task::ctc ? "text; each has one transcript" : "text; each has one label"});
  if (schema.clock) {
    std::string text(kClockKinds[schema.clock->kind]);
    if (schema.sequence) {
      text += "; it orders each sequence's rows";
    } else if (!schema.targets_are_inputs()) {
      text += fmt::format("; a row is labelled from the features of {}{}",
                          schema.all_lags ? "all rows" : count_of(schema.lags, "row"),
                          schema.tells_next_class() ? " before it"
                          : schema.all_lags         ? " up to its own"
                                                    : ", its own the last");
    }
    table.add({"", fmt::format("{}", fmt::join(schema.clock->columns, ",")), "time", text});
  }
  if (schema.events) {
    const std::vector<std::string>& names = schema.events->names;
    table.add({"", "(events)", "calendar",
               fmt::format("{}: {}", count_of(std::ssize(names), "name"), quote_some(names, 3))});
  }
  if (schema.weight) table.add({"", *schema.weight, "weight", "number"});

  // Hundreds of plain numbers would bury the columns that were treated in some way.
  constexpr Index kMostPlain = 20;
  Index plain = 0;
  if (schema.image) {
    table.add({"",
               fmt::format("{} to {}", schema.features.front().name, schema.features.back().name),
               "features", describe_volume(*schema.image)});
  }
  for (const Feature& feature : schema.features) {
    if (schema.image) break;
    if (feature.kind == FeatureKind::number && feature.missing == 0 && ++plain > kMostPlain)
      continue;
    table.add({"", feature.name, "feature", describe(schema, feature)});
  }
  if (plain > kMostPlain)
    table.add({"", fmt::format("({} more)", plain - kMostPlain), "feature", "number"});
  for (const LeftOut& column : schema.left_out)
    table.add({"", column.name, "left out"}, column.reason);
  return (schema.by_position ? "Columns, by position\n" : "Columns\n") + table.str();
}

std::string id_heading(const Schema& schema) {
  return schema.by.empty() ? "id" : fmt::format("{}", fmt::join(schema.by, ","));
}

}  // namespace shoal
