#include "model/trained_model.h"

#include <algorithm>

namespace shoal {

std::string point_label(const OptionValues& point) {
  std::vector<std::string> parts;
  for (const auto& [name, values] : point)
    parts.push_back(fmt::format("{}={}", name, fmt::join(values, ",")));
  return fmt::format("{}", fmt::join(parts, " "));
}

std::vector<std::string> TrainedModel::warnings() const {
  const TableMember* member = first_table_member();
  return member != nullptr ? member->warnings() : std::vector<std::string>();
}

const TableMember* TrainedModel::first_table_member() const {
  return !groups.empty() && groups.front().table ? &groups.front().member() : nullptr;
}

bool TrainedModel::was_swept() const {
  return std::ranges::count_if(variants, [](const Variant& own) { return !own.point.empty(); }) > 1;
}

const GroupModel* TrainedModel::find(std::string_view id) const {
  const auto found = std::ranges::lower_bound(groups, id, {}, &GroupModel::id);
  return found != groups.end() && found->id == id ? &*found : nullptr;
}

const TrainedModel& TrainedModel::part_for(const std::optional<std::string>& id) const {
  if (!is_merged()) return *this;
  if (!id) {
    fail_usage(
        "this model was merged from models with different encodings or shared nets, so this takes "
        "one id at a time; name it in --id, such as {}",
        quote(parts.front().groups.front().id));
  }
  const std::string own = canonical(*id);
  for (const TrainedModel& part : parts) {
    if (part.find(own) != nullptr) return part;
  }
  fail("the model has no id {}; it has ids such as {}", quote(*id),
       quote(parts.front().groups.front().id));
}

std::span<const GroupModel> TrainedModel::select(const std::optional<std::string>& id) const {
  if (is_merged()) return part_for(id).select(id);
  if (!id) return groups;
  if (schema.by.empty())
    fail_usage("--id picks a net from a fleet, but this model was trained without --by");
  if (const GroupModel* found = find(*id)) return {found, 1};
  fail("the model has no id {}; it has {}, such as {}", quote(*id),
       count_of(std::ssize(groups), "id"), quote(groups.front().id));
}

Forecaster TrainedModel::forecaster(Device& device, const TargetHistory& past, const Ensemble& own,
                                    const SeriesTarget& target,
                                    const ForecastRequest& request) const {
  return {device,
          schema,
          past,
          {{own, target.own_scale},
           {shared[past.target()], target.shared_scale},
           mixing ? &*mixing : nullptr,
           target},
          request};
}

void check_device(const TrainedModel& model, bool on_gpu) {
  if (on_gpu && model.traits().is_sequential)
    fail_usage(
        "a network with context units takes one row after another, which only the CPU does; leave "
        "out --device");
}

Schema positional_schema(Index inputs, Index outputs, bool reads_steps) {
  Schema schema;
  schema.by_position = true;
  schema.all_lags = reads_steps;
  for (Index i = 0; i < inputs; ++i) schema.features.push_back({fmt::format("x{}", i)});
  for (Index i = 0; i < outputs; ++i) schema.targets.push_back({fmt::format("y{}", i)});
  return schema;
}

TrainedModel positional_model(Schema schema, std::shared_ptr<TableMember> member) {
  const std::size_t outputs = schema.targets.size();
  const TableInfo table{.scaling = {.inputs = std::vector(schema.features.size(), kAsIs),
                                    .targets = std::vector(outputs, kAsIs),
                                    .baseline = std::vector<double>(outputs)},
                        .score = {.targets = std::vector<MetricSums>(outputs)}};
  const auto untrained = copy_of(*member);
  untrained->runs.clear();
  untrained->weights.clear();
  member->runs = {{.status = Status::imported, .has_weights = true}};

  TrainedModel model;
  model.schema = std::move(schema);
  model.options["validate"] = {"0"};
  model.variants.push_back({{}, untrained});
  model.groups.push_back({.id = "", .ensembles = {{{std::move(member)}}}, .table = table});
  return model;
}

}  // namespace shoal
