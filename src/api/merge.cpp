#include "shoal/merge.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "api/internals.h"
#include "api/options/call_options.h"
#include "api/output.h"
#include "api/report/encog_report.h"
#include "base/append.h"
#include "base/archive.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/system.h"
#include "model/export/export.h"
#include "model/file/model_fields.h"
#include "model/file/storage.h"
#include "model/merged_model.h"

namespace shoal {
namespace {

/// The same for models whose groups can share one schema and one set of shared members.
std::string likeness_of(const TrainedModel& model) {
  TrainedModel head = model.without_groups();
  head.schema.left_out.clear();
  for (Feature& feature : head.schema.features)
    feature.missing = std::min<Index>(feature.missing, 1);
  return pack(model_tensors(head));
}

/// One part for each kind of model, the one with the most ids first. The order of `models` does not
/// affect that.
std::vector<TrainedModel> join_alike(std::vector<NamedModel> models) {
  std::ranges::sort(models, {}, [](const NamedModel& one) { return one.model->groups.front().id; });
  std::vector<TrainedModel> parts;
  std::map<std::string, std::size_t> places;
  for (const auto& [name, model] : models) {
    const auto [place, is_new] = places.emplace(likeness_of(*model), parts.size());
    if (is_new) {
      parts.push_back(*model);
      continue;
    }
    TrainedModel& part = parts[place->second];
    append(part.groups, model->groups);
    for (std::size_t i = 0; i < part.schema.features.size(); ++i)
      part.schema.features[i].missing += model->schema.features[i].missing;
  }
  for (TrainedModel& part : parts) std::ranges::sort(part.groups, {}, &GroupModel::id);
  std::ranges::stable_sort(parts, std::greater(),
                           [](const TrainedModel& part) { return part.groups.size(); });
  return parts;
}

/// It may be one of the models, since the result has all that they have.
void check_merged_name(const std::string& output) {
  if (output == "-") fail_usage("a model cannot go to standard output; give -o a file name");
  if (names_export(output) || names_eg_file(output))
    fail_usage("merge cannot write {}; merge to a .shoal file, and convert that",
               printable(output));
  check_model_file(output);
  check_writable(output);
}

Report merge_report(std::span<const TrainedModel> parts, Index models,
                    const std::optional<std::string>& output) {
  Index ids = 0;
  for (const TrainedModel& part : parts) ids += std::ssize(part.groups);
  std::string text = fmt::format("Merged {} into one with {} ids", count_of(models, "model"), ids);
  if (parts.size() > 1)
    text += fmt::format(", in {} parts that keep their own encodings and nets", parts.size());
  text += '\n' + (output ? saved_text({&*output, 1}) : "");
  return ready_report(std::move(text),
                      {{"model", output ? Json(*output) : Json()},
                       {"models", models},
                       {"ids", ids},
                       {"parts", parts.size()}},
                      {});
}

}  // namespace

Merged merge(std::span<const Model> models, const Options& options) {
  check_options("merge", options);
  const Settings settings(options.values());
  if (models.size() < 2) fail_usage("merge takes two models or more, not {}", models.size());
  if (settings.output) check_merged_name(*settings.output);
  const FloatMode mode;
  std::vector<NamedModel> all;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const std::string& file = Internals::file(models[i]);
    const std::string name =
        file.empty() ? fmt::format("model {}", i + 1) : printable(relative_path(file, "."));
    for (const TrainedModel& part : Internals::trained(models[i]).all_parts())
      all.push_back({name, &part});
  }
  check_mergeable(all);
  std::vector<TrainedModel> parts = join_alike(std::move(all));
  const auto merged = std::make_shared<const TrainedModel>(
      parts.size() == 1 ? std::move(parts.front()) : model_of_parts(std::move(parts)));
  if (settings.output) save_model(*merged, *settings.output);
  return {Internals::model(merged, settings.output.value_or("")),
          merge_report(merged->all_parts(), std::ssize(models), settings.output)};
}

}  // namespace shoal
