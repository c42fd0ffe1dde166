#include "model/export/portable.h"

#include <algorithm>

#include "data/table/table_encoding.h"

namespace shoal {
namespace {

void check_portable(const Schema& schema, const Portable::Part& part) {
  if (schema.recording && schema.recording->sound) {
    fail(
        "an exported model cannot hold the audio front end that turns sound into frames; train on "
        ".npy matrices of frames that your application can compute, or keep the .shoal file");
  }
  if (part.arch.labels_steps() && part.nets() > 1) {
    fail(
        "an ensemble with --task ctc chooses among its members' transcripts, which an exported "
        "model cannot; train without --ensemble");
  }
}

std::vector<Portable::Part> needed_parts(std::vector<PlainNets::Part> all, const Schema& schema,
                                         const Scaling& scaling) {
  const auto has_share = [](const PlainNets::Part& part) { return part.share > 0; };
  if (std::ranges::none_of(all, has_share)) fail("none of the model's nets has a share in it");
  const bool first_is_added = std::ranges::any_of(
      all, [&](const PlainNets::Part& part) { return has_share(part) && part.adds_first; });
  std::vector<Portable::Part> parts;
  for (PlainNets::Part& own : all) {
    if (!has_share(own) && !(parts.empty() && first_is_added)) continue;
    Portable::Part& part = parts.emplace_back(Portable::Part{std::move(own), {}});
    check_portable(schema, part);
    Index answer = 0;
    for (Index t = 0; t < part.arch.targets(); answer += schema.targets[t++].answers())
      part.decoders.emplace_back(schema, part.arch.heads[t].loss, scaling, t, answer);
  }
  return parts;
}

/// A row for each of the category's levels.
std::vector<float> means_by_level(const TargetMeans& means, Index width,
                                  const InputColumns::Category& category) {
  std::vector<float> rows(category.values.size() * width);
  for (Index level = 0; level < std::ssize(category.values); ++level) {
    if (const Index key = means.find(static_cast<double>(category.values[level])); key >= 0)
      std::copy_n(means.means.begin() + key * width, width, rows.begin() + level * width);
  }
  return rows;
}

std::vector<Portable::Means> means_of(const TableEncoding& encoding, const InputColumns& columns) {
  const Index dense = std::ssize(encoding.ramps);
  const Index width = encoding.mean_width;
  std::vector<Portable::Means> all;
  for (const TargetMeans& own : encoding.means) {
    const Index first = dense + std::ssize(all) * width;
    if (own.source < dense) {
      all.push_back({own.source, first, own.keys, own.means});
    } else {
      const InputColumns::Category& category = columns.categories[own.source - dense];
      all.push_back({own.source, first, {}, means_by_level(own, width, category)});
    }
  }
  return all;
}

std::vector<Portable::Ramp> ramps_of(const TableEncoding& encoding) {
  std::vector<Portable::Ramp> all;
  auto edge = encoding.edges.begin();
  auto reach = encoding.reaches.begin();
  for (Index source = 0; source < std::ssize(encoding.ramps); ++source) {
    const Index count = encoding.ramps[source];
    if (count == 0) continue;
    for (Index i = 0; i < count; ++i, ++edge) {
      all.push_back({source, edge[0], edge[1] - edge[0], i == 0 ? -*reach : 0,
                     i == count - 1 ? 1 + *reach : 1});
    }
    ++edge;
    ++reach;
  }
  return all;
}

}  // namespace

Portable::Portable(const TrainedModel& model, const Scaling& scaling, PlainNets nets)
    : schema(model.schema),
      input_columns(model.schema, model.options, nets.encoding),
      bounds(scaling.input_bounds),
      scales(scaling.inputs),
      compresses(nets.encoding != nullptr),
      first_sums(std::move(nets.first_sums)),
      parts(needed_parts(std::move(nets.parts), schema, scaling)) {
  if (nets.encoding == nullptr) {
    inputs = first_sums.empty() ? schema.inputs() : arch().inputs();
    return;
  }
  for (const Part& part : parts) inputs = std::max(inputs, part.arch.inputs());
  mean_width = nets.encoding->mean_width;
  if (mean_width > 0) means = means_of(*nets.encoding, input_columns);
  if (inputs > nets.encoding->bins(false).inputs()) ramps = ramps_of(*nets.encoding);
}

bool excludes_any(std::span<const Bounds> bounds) {
  return std::ranges::any_of(
      bounds, [](const Bounds& own) { return own.low > -HUGE_VAL || own.high < HUGE_VAL; });
}

}  // namespace shoal
