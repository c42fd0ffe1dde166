#include "model/fleet.h"

#include <algorithm>

namespace shoal {

std::string Variant::label() const {
  std::vector<std::string> parts;
  for (const auto& [name, values] : options)
    parts.push_back(fmt::format("{}={}", name, fmt::join(values, ",")));
  return fmt::format("{}", fmt::join(parts, " "));
}

Status Entry::status() const {
  return std::ranges::max_element(members, {}, &Outcome::status)->status;
}

const Entry* Fleet::find(std::string_view id) const {
  const auto found = std::ranges::lower_bound(entries, id, {}, &Entry::id);
  return found != entries.end() && found->id == id ? &*found : nullptr;
}

const Entry& Fleet::require(std::string_view id) const {
  if (schema.by.empty())
    fail_usage("--id picks a net from a fleet, but this model was trained without --by");
  if (const Entry* entry = find(id)) return *entry;
  fail("the model has no id {}; it has {}, such as {}", quote(id),
       count_of(std::ssize(entries), "id"), quote(entries.front().id));
}

Plan plan_for(const Schema& schema, std::span<const LayerSpec> hidden, Head head) {
  std::vector<Head> heads;
  for (const Target& target : schema.targets) {
    head.outputs = target.outputs();
    heads.push_back(head);
  }
  return Plan::make(schema.inputs(), hidden, std::move(heads));
}

}  // namespace shoal
