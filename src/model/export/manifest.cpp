#include "model/export/manifest.h"

#include <array>

namespace shoal {
namespace {

std::string rows_text(const Schema& schema) {
  if (schema.recording) {
    return fmt::format("The rows are the frames of one recording, with {} to a step.",
                       count_of(schema.recording->stack, "frame"));
  }
  if (schema.sequence) return "The rows are the steps of one sequence, in order.";
  if (!schema.has_series()) return "Each row is answered by itself.";
  return fmt::format("The rows are the steps of one series, in order.{}",
                     schema.tells_next_class() ? " A row's answer is about the row after it." : "");
}

}  // namespace

Manifest::Manifest(const Schema& schema, const InputColumns& columns) : rows(rows_text(schema)) {
  std::array<List, 6> all{{{"numbers", {}},
                           {"dates", {}},
                           {"categories", {}},
                           {"targets", {}},
                           {"probabilities", {}},
                           {"alphabet", {}}}};
  auto& [numbers, dates, categories, targets, probabilities, alphabet] = all;
  for (const InputColumns::Number& number : columns.numbers) {
    if (!schema.recording) numbers.names.push_back(number.name);
    if (number.is_date) dates.names.push_back(number.name);
  }
  for (const InputColumns::Category& category : columns.categories)
    categories.names.push_back(category.name);
  for (const Target& target : schema.targets) {
    targets.names.push_back(target.name);
    for (const std::string& label : target.classes)
      probabilities.names.push_back(probability_name(schema, target, label));
    if (!target.alphabet) continue;
    alphabet.names = target.alphabet->tokens;
    alphabet.names.emplace(alphabet.names.begin());  // The blank.
  }
  for (List& list : all) {
    if (!list.names.empty()) lists.push_back(std::move(list));
  }
}

}  // namespace shoal
