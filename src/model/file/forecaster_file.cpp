#include "model/file/forecaster_file.h"

#include <algorithm>
#include <type_traits>

#include "base/limits.h"
#include "model/file/file_checks.h"

namespace shoal {
namespace {

template <class T>
constexpr const char* kTensorOf = std::is_same_v<T, float>    ? "series_floats"
                                  : std::is_same_v<T, double> ? "series_reals"
                                  : std::is_same_v<T, char>   ? "series_text"
                                                              : "series_wholes";

template <class T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
concept Plain = std::is_floating_point_v<T> || std::is_same_v<T, char>;

// The fields of each part, in the order of the file. Both directions follow this one list.
// clang-format off
template <class Visit> void fields(Scale& x, Visit& v) { v(x.center, x.spread); }
template <class Visit> void fields(PointTransform& x, Visit& v) { v(x.transform, x.floor); }
template <class Visit> void fields(Slide& x, Visit& v) {
  v(x.taps, x.stride, x.dilation, x.before, x.after);
}
template <class Visit> void fields(LayerSpec& x, Visit& v) {
  // Only a dense layer begins with its width.
  Index dense_width = x.kind == LayerKind::dense ? x.width : 0;
  v(dense_width, x.activation);
  if (dense_width == 0) v(x.kind, x.share);
  if (x.width != dense_width && x.kind == LayerKind::dense) x.width = dense_width;
  if (goes_along_steps(x)) v(x.width, x.across, x.cell, x.both_ways);
}
template <class Visit> void fields(Outcome& x, Visit& v) {
  v(x.status, x.has_weights, x.epochs, x.best_epoch, x.curve.stride, x.curve.losses);
}
template <class Visit> void fields(SeriesTransform& x, Visit& v) {
  v(x.season, x.transform, x.counts, x.periods, x.fixed);
}
template <class Visit> void fields(SeriesScale& x, Visit& v) {
  v(x.floor, x.target, x.deviation, x.steady, x.inputs, x.effects);
}
template <class Visit> void fields(SeriesNet& x, Visit& v) {
  v(x.form.lags, x.form.input_lags, x.form.anchor, x.form.window_scaled, x.form.window_gain,
    x.hidden, x.loss, x.members, x.weights);
  if (std::ranges::any_of(x.hidden, goes_along_steps)) v(x.form.steps, x.form.reach);
}
template <class Visit> void fields(Ensemble& x, Visit& v) { v(x.view, x.point, x.trust, x.nets); }
template <class Visit> void fields(SeriesScore& x, Visit& v) {
  v(x.points, x.by_squares, x.horizons, x.weight, x.volume);
  for (SeriesScore::Errors& e : x.errors) {
    v(e.absolute, e.squared, e.signed_sum, e.symmetric, e.scaled, e.scaled_squared, e.lead,
      e.lead_squared);
  }
}
template <class Visit> void fields(Intervals& x, Visit& v) {
  v(x.warp, x.relative, x.unit, x.widths, x.grid);
}
template <class Visit> void fields(PlotData::Label& x, Visit& v) { v(x.at, x.text); }
template <class Visit> void fields(PlotData::Line& x, Visit& v) { v(x.name, x.from, x.values, x.band); }
template <class Visit> void fields(PlotData& x, Visit& v) { v(x.first, x.actual, x.labels, x.lines); }
template <class Visit> void fields(SeriesModel& x, Visit& v) {
  v(x.status, x.falls_back, x.was_negative, x.own, x.own_scale, x.shared_scale, x.held_out, x.score,
    x.spread, x.plot);
}
template <class Visit> void fields(SeriesEntry& x, Visit& v) {
  v(x.id, x.calendar, x.steps, x.absent, x.last, x.fingerprint, x.tracks);
}
template <class Visit> void fields(SeriesModels& x, Visit& v) { v(x.pooling, x.shared, x.series); }

constexpr Index values_of(Transform /*kind*/) { return kTransforms.spellings.size(); }
constexpr Index values_of(Activation /*kind*/) { return kActivations.spellings.size(); }
constexpr Index values_of(LayerKind /*kind*/) { return kLayerKinds.spellings.size(); }
constexpr Index values_of(Cell /*kind*/) { return static_cast<Index>(Cell::relu_rnn) + 1; }
constexpr Index values_of(Reach /*kind*/) { return static_cast<Index>(Reach::series) + 1; }
constexpr Index values_of(Status /*kind*/) { return kStatuses.spellings.size(); }
constexpr Index values_of(Loss /*kind*/) { return static_cast<Index>(Loss::sharpe) + 1; }
constexpr Index values_of(Pooling /*kind*/) { return kPoolings.spellings.size(); }
constexpr Index values_of(Anchor /*kind*/) { return kAnchors; }
// clang-format on

class PartWriter {
 public:
  explicit PartWriter(TensorFile& file) : file_(file) {}

  template <class... Parts>
  void operator()(const Parts&... parts) {
    (write(parts), ...);
  }

 private:
  template <class T>
  void write(const T& part) {
    if constexpr (Whole<T>) {
      file_.append<Index>(kTensorOf<Index>, std::array{static_cast<Index>(part)});
    } else if constexpr (Plain<T>) {
      file_.append<T>(kTensorOf<T>, {&part, 1});
    } else if constexpr (requires { part.has_value(); }) {
      write(part.has_value());
      if (part) write(*part);
    } else if constexpr (requires { part.second; }) {
      (*this)(part.first, part.second);
    } else if constexpr (requires { part.size(); }) {
      write(part.size());
      using Item = typename T::value_type;
      if constexpr (Plain<Item>) {
        file_.append<Item>(kTensorOf<Item>, part);
      } else {
        for (const auto& item : part) write(item);
      }
    } else {
      fields(const_cast<T&>(part), *this);  // They are only read.
    }
  }

  TensorFile& file_;
};

class PartReader {
 public:
  explicit PartReader(TensorFile& file) : file_(file) {}

  template <class... Parts>
  void operator()(Parts&... parts) {
    (read(parts), ...);
  }

 private:
  Index whole() { return file_.take<Index>(kTensorOf<Index>, 1).front(); }

  void read(Options::Values& options) {
    for (Index left = whole(); left > 0; --left) {
      std::string name;
      read(name);
      read(options[name]);
    }
  }

  template <class T>
  void read(T& part) {
    if constexpr (Whole<T>) {
      const Index value = whole();
      if constexpr (std::is_enum_v<T>) {
        if (value < 0 || value >= values_of(T{}))
          fail("it has a kind of part that this release does not know");
      }
      part = static_cast<T>(value);
    } else if constexpr (Plain<T>) {
      part = file_.take<T>(kTensorOf<T>, 1).front();
    } else if constexpr (requires { part.has_value(); }) {
      if (whole() != 0) read(part.emplace());
    } else if constexpr (requires { part.size(); }) {
      using Item = typename T::value_type;
      if constexpr (Plain<Item>) {
        const std::vector<Item> items = file_.take<Item>(kTensorOf<Item>, whole());
        part.assign(items.begin(), items.end());
      } else {
        for (Index left = whole(); left > 0; --left) read(part.emplace_back());
      }
    } else {
      fields(part, *this);
    }
  }

  TensorFile& file_;
};

void require(bool holds) {
  if (!holds) fail("its nets do not suit its columns");
}

void check_scale(const Schema& schema, const std::optional<SeriesScale>& scale) {
  if (!scale) return;
  require(std::ssize(scale->inputs) == schema.inputs() + std::ssize(schema.targets) - 1);
  require(scale->effects.empty() ||
          std::ssize(scale->effects) == std::ranges::count(input_timings(schema), Timing::known));
}

void check_layer(const LayerSpec& layer) {
  const bool has_width = layer.kind == LayerKind::dense || layer.kind == LayerKind::convolution ||
                         layer.kind == LayerKind::recurrent;
  require(has_width ? layer.width >= 1 && layer.width < Index{1} << 31
                    : layer.share >= 0 && layer.share < 1);
  const Slide& slide = layer.across;
  const auto within = [](Index value, Index least) {
    return value >= least && value <= Index{1} << 24;
  };
  require(within(slide.taps, is_pooling(layer.kind) ? 0 : 1) && within(slide.stride, 1) &&
          within(slide.dilation, 1) && within(slide.before, 0) && within(slide.after, 0) &&
          within(slide.reach(), 0));
  require(has_window(layer.kind) || slide == Slide{});
  require(!is_pooling(layer.kind) ||
          (slide.dilation == 1 && std::max(slide.before, slide.after) <= slide.taps / 2));
}

void check_team(const Schema& schema, const Ensemble& team) {
  const SeriesTransform& view = team.view;
  require(view.season >= 1 && (view.fixed.empty() || std::ssize(view.fixed) == schema.inputs()));
  for (const SeriesNet& net : team.nets) {
    const auto sound = [](Index count) { return count >= 1 && count <= kMostSteps; };
    require(net.form.lags >= view.season && sound(net.form.lags) && sound(net.form.input_lags));
    require(std::ssize(net.hidden) <= kMostHiddenLayers && !net.members.empty());
    std::ranges::for_each(net.hidden, check_layer);
    std::ranges::for_each(net.members, check_outcome);
    require(net.form.reach == schema.reach() && (!schema.all_lags || net.form.steps == 1) &&
            (sound(net.form.steps) || std::ranges::none_of(net.hidden, goes_along_steps)));
    const Architecture arch = net.arch(WindowEncoder(schema, view, net.form));
    check_units_fit(arch);
    require(std::ssize(net.weights) % arch.weights() == 0 &&
            std::ssize(net.weights) / arch.weights() ==
                std::ranges::count(net.members, true, &Outcome::has_weights));
  }
}

}  // namespace

void write_forecaster(const TrainedModel& model, TensorFile& file) {
  Index floats = 0;
  const auto count = [&](const Ensemble& team) {
    for (const SeriesNet& net : team.nets)
      floats += std::ssize(net.weights) + 2 * Curve::kMostPoints * std::ssize(net.members);
  };
  std::ranges::for_each(model.forecaster.shared, count);
  for (const SeriesEntry& entry : model.forecaster.series)
    std::ranges::for_each(entry.tracks, count, &SeriesModel::own);
  file.declare<float>(kTensorOf<float>, 0, floats);
  file.declare<double>(kTensorOf<double>);
  file.declare<Index>(kTensorOf<Index>);
  file.declare<char>(kTensorOf<char>);
  PartWriter{file}(model.forecaster);
}

void read_forecaster(TensorFile& file, TrainedModel& model) {
  const Schema& schema = model.schema;
  SeriesModels& forecaster = model.forecaster;
  PartReader{file}(forecaster);
  require(schema.horizon <= kMostSteps && forecaster.shared.size() == schema.targets.size() &&
          !forecaster.series.empty());
  require(std::ranges::adjacent_find(forecaster.series, std::greater_equal(), &SeriesEntry::id) ==
          forecaster.series.end());
  for (const Ensemble& team : forecaster.shared) check_team(schema, team);
  for (const SeriesEntry& entry : forecaster.series) {
    require(entry.tracks.size() == schema.targets.size());
    check_counts({entry.steps, entry.absent});
    require(printable(entry.calendar) == entry.calendar);
    for (const SeriesModel& track : entry.tracks) {
      check_counts({track.held_out, track.score.points});
      check_team(schema, track.own);
      check_scale(schema, track.own_scale);
      check_scale(schema, track.shared_scale);
      require(track.own.nets.empty() || track.own_scale);
      require(track.spread.grid.empty() ||
              (std::ssize(track.spread.grid) == Intervals::kGridPoints &&
               std::ssize(track.spread.widths) == schema.horizon));
    }
  }
}

}  // namespace shoal
