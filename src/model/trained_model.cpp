#include "model/trained_model.h"

#include <algorithm>

#include "base/find_by_id.h"

namespace shoal {
namespace {

template <class Held>
const Held& required(const Schema& schema, const std::vector<Held>& all, std::string_view id) {
  if (schema.by.empty())
    fail_usage("--id picks a net from a fleet, but this model was trained without --by");
  if (const Held* found = find_by_id(all, id)) return *found;
  fail("the model has no id {}; it has {}, such as {}", quote(id), count_of(std::ssize(all), "id"),
       quote(all.front().id));
}

}  // namespace

std::string Variant::label() const {
  std::vector<std::string> parts;
  for (const auto& [name, values] : options)
    parts.push_back(fmt::format("{}={}", name, fmt::join(values, ",")));
  return fmt::format("{}", fmt::join(parts, " "));
}

Status Entry::status() const {
  return std::ranges::max_element(members, {}, &Outcome::status)->status;
}

const Entry* TrainedModel::find(std::string_view id) const {
  return find_by_id(entries, id);
}

const Entry& TrainedModel::require(std::string_view id) const {
  return required(schema, entries, id);
}

const SeriesEntry& TrainedModel::require_series(std::string_view id) const {
  return required(schema, forecaster.series, id);
}

bool TrainedModel::was_swept() const {
  return std::ranges::count_if(variants, [](const Variant& v) { return !v.options.empty(); }) > 1;
}

bool TrainedModel::has_log_link() const {
  return std::ranges::any_of(variants, [](const Variant& variant) {
    return shoal::has_log_link(variant.arch.heads.front().loss);
  });
}

Architecture architecture_for(const Schema& schema, std::span<const LayerSpec> hidden, Head head) {
  std::vector<Head> heads;
  for (const Target& target : schema.targets) {
    head.outputs = target.outputs();
    heads.push_back(head);
  }
  return Architecture::make(schema.volume(), hidden, std::move(heads), schema.reach());
}

}  // namespace shoal
