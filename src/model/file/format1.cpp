#include "model/file/format1.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/append.h"
#include "base/limits.h"
#include "io/encog/eg_file.h"
#include "model/file/model_checks.h"
#include "model/file/model_fields.h"
#include "model/members/encog/encog_member.h"
#include "model/members/window_net.h"

namespace shoal {
namespace {

// A table had a tensor for each kind of record, with one id's after another's.

Outcome read_run(TensorFile& file) {
  const auto fields = file.take<Index>("nets", 6);
  if (fields[0] < 0 || fields[0] >= std::ssize(kStatuses.spellings))
    fail("it has an unknown status");
  const Index points = std::clamp<Index>(fields[5], -1, Index{1} << 32);
  return {static_cast<Status>(fields[0]),
          fields[1] != 0,
          fields[2],
          fields[3],
          {fields[4], file.take<float>("curves", 2 * points)}};
}

GroupModel read_table_group(const TrainedModel& model, TensorFile& file) {
  const Schema& schema = model.schema;
  const auto fields = file.take<Index>("entries", 7);
  const auto id = file.take<char>("ids", fields[0]);
  TableInfo table{fields[1], fields[2], fields[3], fields[6] != 0};
  if (table.variant < 0 || table.variant >= std::ssize(model.variants))
    fail("it has an unknown variant");
  const auto member = copy_of(model.variants[table.variant].member());
  for (Index i = 0; i < model.runs; ++i) {
    if (member->runs.emplace_back(read_run(file)).has_weights)
      append(member->weights, file.take<float>("weights", member->arch().weights()));
  }
  if (member->is_trained()) {
    const auto read_scales = [&](Index count, std::vector<Scale>& scales) {
      const auto values = file.take<double>("scalers", 2 * count);
      for (Index i = 0; i < count; ++i) scales.push_back({values[2 * i], values[2 * i + 1]});
    };
    read_scales(schema.dense_inputs(), table.scaling.inputs);
    read_scales(std::ssize(schema.targets), table.scaling.targets);
    table.scaling.baseline = file.take<double>("baselines", schema.baseline_values());
    table.score.rows = fields[4];
    while (table.score.targets.size() < schema.targets.size()) {
      const auto t = file.take<double>("tallies", 5);
      MetricSums& sums =
          table.score.targets.emplace_back(MetricSums{t[0], {t[1], t[2]}, {t[3], t[4]}});
      if (schema.task != Task::ctc) continue;
      const auto edits = file.take<double>("edits", 4);
      sums.transcripts = edits[0];
      sums.edits = {edits[1], edits[2], edits[3]};
    }
  }
  return {{id.begin(), id.end()},
          static_cast<std::uint64_t>(fields[5]),
          {{{member}}},
          std::move(table)};
}

void read_table_model(const Json& architecture, TensorFile& file, TrainedModel& model) {
  std::optional<EgNetwork> encog;
  if (architecture.contains("encog")) {
    const auto text = file.take<char>("encog", architecture.at("encog"));
    encog = parse_eg({text.data(), text.size()}, "its Encog network");
  }
  std::shared_ptr<EncogMember> network = encog ? std::make_shared<EncogMember>(*encog) : nullptr;
  for (const Json& variant : architecture.at("variants")) {
    const Loss loss = kLosses.parse(variant.at("loss").get<std::string>());
    const std::shared_ptr<NetMember> member =
        network ? copy_of(*network) : std::make_shared<NetMember>();
    member->describe_as(variant.at("net"), loss);
    model.variants.push_back({variant.at("sweep").get<OptionValues>(), member});
  }
  restore_model(model);
  for (Index left = architecture.at("ids"); left > 0; --left)
    model.groups.push_back(read_table_group(model, file));
  if (file.bytes_left("weights") > 0) fail("it has more weights than its nets");
  while (file.bytes_left("confusions") > 0) {
    const auto cell = file.take<Index>("confusions", 5);
    if (cell[0] < 0 || cell[0] >= std::ssize(model.groups) || cell[1] < 0 ||
        cell[1] >= std::ssize(model.groups[cell[0]].table->score.targets))
      fail("it counts a class that it lacks");
    model.groups[cell[0]].table->score.targets[cell[1]].confusion[{cell[2], cell[3]}] = cell[4];
  }
}

void require_layer(bool holds) {
  if (!holds) fail("its nets do not suit its columns");
}

void check_layer(const LayerSpec& layer) {
  const bool has_width = layer.kind == LayerKind::dense || layer.kind == LayerKind::convolution ||
                         layer.kind == LayerKind::recurrent;
  require_layer(has_width ? layer.width >= 1 && layer.width < Index{1} << 31
                          : layer.share >= 0 && layer.share < 1);
  const Slide& slide = layer.across;
  const auto within = [](Index value, Index least) {
    return value >= least && value <= Index{1} << 24;
  };
  require_layer(within(slide.taps, is_pooling(layer.kind) ? 0 : 1) && within(slide.stride, 1) &&
                within(slide.dilation, 1) && within(slide.before, 0) && within(slide.after, 0) &&
                within(slide.reach(), 0));
  require_layer(has_window(layer.kind) || slide == Slide{});
  require_layer(!is_pooling(layer.kind) ||
                (slide.dilation == 1 && std::max(slide.before, slide.after) <= slide.taps / 2));
}

/// A forecaster had four tensors, one for each type. Each field took the next place in that of its
/// type; a list began with its length, and an optional part with 0 or 1.
class SeriesReader {
 public:
  SeriesReader(TensorFile& file, const Schema& schema) : file_(file), schema_(schema) {}

  template <class... Parts>
  void operator()(Parts&&... parts) {
    (read(parts), ...);
  }

  template <class Enum>
  Enum choice(Index count) {
    const Index value = whole();
    if (value < 0 || value >= count) fail("it has a kind of part that this release does not know");
    return static_cast<Enum>(value);
  }

 private:
  template <class T>
  std::vector<T> take(Index count) {
    return file_.take<T>(std::is_same_v<T, float>    ? "series_floats"
                         : std::is_same_v<T, double> ? "series_reals"
                         : std::is_same_v<T, char>   ? "series_text"
                                                     : "series_wholes",
                         count);
  }
  Index whole() { return take<Index>(1).front(); }

  template <class T>
  void read(T& part) {
    if constexpr (std::is_integral_v<T>) {
      part = static_cast<T>(whole());
    } else if constexpr (std::is_floating_point_v<T>) {
      part = take<T>(1).front();
    } else if constexpr (requires { part.has_value(); }) {
      if (whole() != 0) read(part.emplace());
    } else if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      const auto items = take<typename T::value_type>(whole());
      part.assign(items.begin(), items.end());
    } else {
      for (Index left = whole(); left > 0; --left) read(part.emplace_back());
    }
  }

  void read(Status& status) { status = choice<Status>(10); }
  void read(Transform& transform) { transform = choice<Transform>(5); }
  void read(Scale& x) { (*this)(x.center, x.spread); }
  void read(Outcome& x) {
    (*this)(x.status, x.has_weights, x.epochs, x.best_epoch, x.curve.stride, x.curve.losses);
  }
  void read(SeriesScale& x) {
    (*this)(x.floor, x.target, x.deviation, x.steady, x.inputs, x.effects);
  }
  void read(std::pair<Index, std::string>& label) { (*this)(label.first, label.second); }
  void read(PlotData::Line& x) { (*this)(x.name, x.from, x.values, x.band); }

  void read(LayerSpec& x) {
    // Only a dense layer began with its width.
    x.width = whole();
    x.activation = choice<Activation>(kActivations.spellings.size());
    if (x.width == 0) {
      x.kind = choice<LayerKind>(7);
      read(x.share);
    }
    if (goes_along_steps(x)) {
      (*this)(x.width, x.across.taps, x.across.stride, x.across.dilation, x.across.before,
              x.across.after);
      x.cell = choice<Cell>(static_cast<Index>(Cell::relu_rnn) + 1);
      read(x.both_ways);
    }
    check_layer(x);
  }

  MemberPtr member(const SeriesTransform& transform) {
    WindowSpec window;
    (*this)(window.lags, window.input_lags);
    window.anchor = choice<Anchor>(14);
    std::vector<LayerSpec> hidden;
    (*this)(window.window_scaled, window.window_gain, hidden);
    const auto loss = choice<Loss>(8);
    std::vector<Outcome> runs;
    std::vector<float> weights;
    (*this)(runs, weights);
    if (std::ranges::any_of(hidden, goes_along_steps)) {
      read(window.steps);
      window.reach = choice<Reach>(2);
    }
    require_layer(std::ssize(hidden) <= kMostHiddenLayers);
    WindowNet::check_window(schema_, transform, window, hidden);
    const auto own = std::make_shared<WindowNet>(schema_, transform, window, hidden, loss);
    own->runs = std::move(runs);
    own->weights = std::move(weights);
    return own;
  }

  void read(Ensemble& x) {
    SeriesTransform& own = x.transform;
    (*this)(own.season, own.transform, own.counts, own.periods, own.fixed);
    for (Index left = whole(); left > 0; --left) {
      std::string name;
      read(name);
      read(x.point[name]);
    }
    read(x.trust);
    for (Index left = whole(); left > 0; --left) x.members.push_back(member(own));
  }

  void read(GroupModel& group) {
    SeriesInfo& series = group.series.emplace();
    (*this)(group.id, series.calendar, series.steps, series.absent, series.last, group.fingerprint);
    for (Index left = whole(); left > 0; --left) {
      SeriesTarget& x = series.targets.emplace_back();
      (*this)(x.status, x.falls_back, x.was_negative, group.ensembles.emplace_back(), x.own_scale,
              x.shared_scale, x.held_out);
      SeriesScore& score = x.score;
      (*this)(score.points, score.by_squares, score.horizons, score.weight, score.volume);
      for (const ForecastSource source : {kModel, kNaive, kSeasonalNaive}) {
        SeriesScore::Errors& e = score.errors[source];
        (*this)(e.absolute, e.squared, e.signed_sum, e.symmetric, e.scaled, e.scaled_squared,
                e.lead, e.lead_squared);
      }
      Intervals& own = x.intervals;
      (*this)(own.warp.transform, own.warp.floor, own.relative, own.unit, own.widths, own.grid);
      PlotData dropped;
      std::vector<std::pair<Index, std::string>> labels;
      (*this)(dropped.first, dropped.actual, labels, dropped.lines);
    }
  }

  TensorFile& file_;
  const Schema& schema_;
};

}  // namespace

TrainedModel migrate_format1(TensorFile& file) {
  TrainedModel model = model_from_metadata(file);
  const Json architecture = read_metadata(file, "architecture");
  model.runs = architecture.at("ensemble");
  if (file.tensors.contains("series_wholes")) {
    SeriesReader reader(file, model.schema);
    model.pooling = reader.choice<Pooling>(3);
    reader(model.shared, model.groups);
  } else {
    read_table_model(architecture, file, model);
  }
  restore_model(model);
  return model;
}

}  // namespace shoal
