#include "shoal/weights.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "api/apply/model_input.h"
#include "api/internals.h"
#include "api/weights.h"
#include "base/append.h"
#include "base/limits.h"
#include "model/members/encog/encog_member.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

void check_weight_count(std::span<const float> weights, Index count) {
  if (std::ssize(weights) != count)
    fail_usage("the layers need {}, not {}", count_of(count, "weight"), weights.size());
}

void check_finite(std::span<const float> weights) {
  const auto bad = std::ranges::find_if(weights, [](float x) { return !std::isfinite(x); });
  if (bad != weights.end())
    fail_usage("weight {} is {}; a model needs finite weights", bad - weights.begin(), *bad);
}

Volume volume_of_row(const NetLayout& layout) {
  std::vector<Index> sizes = layout.shape;
  double units = 1;
  for (const Index size : sizes) units *= static_cast<double>(std::max<Index>(size, 0));
  if (sizes.empty() || sizes.size() > 3 || units < 1 || units > kMostColumns) {
    fail_usage("a row has one to three sizes and from 1 to {} values, so its shape cannot be ({})",
               kMostColumns, fmt::join(sizes, ", "));
  }
  const int axes = static_cast<int>(sizes.size()) - 1;
  if (layout.channels_last) std::rotate(sizes.begin(), sizes.end() - 1, sizes.end());
  return {sizes[0], axes == 2 ? sizes[1] : 1, axes > 0 ? sizes.back() : 1, axes,
          layout.channels_last && axes > 0};
}

void set_imported_classes(const NetLayout& layout, Schema& schema) {
  const Target target{"y0", layout.classes};
  const std::set<std::string> distinct(target.classes.begin(), target.classes.end());
  if (distinct.size() < 2 || distinct.size() < target.classes.size())
    fail_usage("a classifier needs two or more classes with different names, not {}",
               quote_some(target.classes));
  if (target.outputs() != layout.outputs) {
    fail_usage("{} classes need {}, but the net has {}", distinct.size(),
               count_of(target.outputs(), "output"), layout.outputs);
  }
  schema.task = Task::classification;
  schema.targets = {target};
}

/// The one that the options choose.
const GroupModel& group_to_exchange(const TrainedModel& model, const Options& options) {
  for (const auto& option : options.values()) {
    if (option.first != "id")
      fail_usage("--{} has no bearing on a model's weights; leave it out", option.first);
  }
  const Schema& schema = model.schema;
  if (schema.horizon > 0) {
    fail(
        "a forecaster does much more to a series than its nets do, so they cannot stand for it; "
        "save it as .onnx to run it elsewhere");
  }
  if (schema.recording || schema.task == Task::ctc)
    fail("a model of recordings or transcripts cannot be taken apart; save it as .onnx instead");
  if (encog_network_of(model) != nullptr)
    fail("an Encog network computes as Encog does, which plain layers cannot; save it as .onnx");
  const auto groups = model.select(chosen_id(model, Settings(options.values())));
  if (groups.size() > 1) {
    fail_usage("this model has nets for {}, such as {}; pick one with --id",
               count_of(std::ssize(groups), "id"), quote(groups.front().id));
  }
  if (!groups.front().is_trained()) fail("no net was trained for {}", quote(groups.front().id));
  return groups.front();
}

}  // namespace

TrainedModel imported_model(Schema schema, std::string layers, std::span<const float> weights) {
  const bool classifies = schema.task == Task::classification;
  const auto member = std::make_shared<NetMember>();
  member->describe_as(std::move(layers), classifies ? Loss::cross_entropy : Loss::mse);
  member->restore(schema, nullptr);
  check_weight_count(weights, member->arch().weights());
  member->weights.assign(weights.begin(), weights.end());
  TrainedModel model = positional_model(std::move(schema), member);
  if (const Index classes = model.schema.answers(); classifies)
    model.groups.front().table->scaling.baseline.assign(classes, 1 / static_cast<double>(classes));
  return model;
}

void replace_weights(TrainedModel& model, const GroupModel& group, std::span<const float> weights) {
  const auto member = copy_of(group.member());
  check_weight_count(weights, std::ssize(member->weights));
  member->weights.assign(weights.begin(), weights.end());
  for (Outcome& run : member->runs) {
    if (run.has_weights) run = {.status = Status::imported, .has_weights = true};
  }
  const TableInfo table{.variant = group.table->variant,
                        .scaling = group.table->scaling,
                        .score = {.targets = std::vector<MetricSums>(model.schema.targets.size())}};
  GroupModel& own = *std::ranges::find(model.groups, group.id, &GroupModel::id);
  own.fingerprint = 0;
  own.table = table;
  own.ensembles.front().members = {member};
}

Model model_from_weights(const NetLayout& layout, std::span<const float> weights) {
  const FloatMode mode;
  check_finite(weights);
  if (layout.outputs < 1 || layout.outputs > kMostColumns)
    fail_usage("a net has from 1 to {} outputs, not {}", kMostColumns, layout.outputs);
  const Volume row = volume_of_row(layout);
  Schema schema = positional_schema(row.units(), layout.outputs,
                                    row.axes == 0 && has_recurrent_layer(parse_net(layout.net)));
  if (row.axes > 0) schema.image = row;
  if (!layout.classes.empty()) set_imported_classes(layout, schema);
  return Internals::model(
      std::make_shared<const TrainedModel>(imported_model(std::move(schema), layout.net, weights)),
      {});
}

ModelWeights weights_of(const Model& model, const Options& options) {
  const FloatMode mode;
  const TrainedModel& trained = Internals::trained(model);
  const Portable portable(trained, group_to_exchange(trained, options));
  ModelWeights weights{describe_weights(portable), {}};
  for (const Portable::Part& part : portable.parts) append(weights.values, part.weights);
  return weights;
}

Model with_weights(const Model& model, std::span<const float> weights, const Options& options) {
  const FloatMode mode;
  const TrainedModel& trained = Internals::trained(model);
  const GroupModel& group = group_to_exchange(trained, options);
  if (trained.is_blend()) {
    fail(
        "a blend's shares were chosen for the weights that it has, so it takes no others; train a "
        "plain net with --net");
  }
  check_finite(weights);
  const auto changed = std::make_shared<TrainedModel>(trained);
  replace_weights(*changed, group, weights);
  return Internals::model(changed, {});
}

}  // namespace shoal
