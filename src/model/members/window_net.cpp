#include "model/members/window_net.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "model/core/file_checks.h"
#include "model/export/onnx_net.h"
#include "model/export/onnx_window.h"
#include "model/forecast/series_defaults.h"
#include "nn/initial_weights.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

[[maybe_unused]] const bool kWindowNetIsRegistered = register_member<WindowNet>();

constexpr Names<Reach, 2> kWindowReaches{"reach", {"window", "series"}};

}  // namespace

WindowNet::WindowNet(const Schema& schema, const SeriesTransform& transform,
                     const WindowSpec& window, std::vector<LayerSpec> hidden, Loss loss)
    : window_(window), hidden_(std::move(hidden)), loss_(loss) {
  layers_ = format_net(arch(schema, transform));
}

Architecture WindowNet::arch(const Schema& schema, const SeriesTransform& transform,
                             Head head) const {
  const WindowEncoder encoder(schema, transform, window_);
  head.loss = loss_;
  Architecture own = Architecture::make(encoder.volume(), hidden_,
                                        std::vector(schema.horizon, head), window_.reach);
  own.side = encoder.side_inputs();
  own.skip = !hidden_.empty();
  if (window_.steps > 0) return own;
  // A short series has fewer lags.
  const WindowSpec full =
      choose_windows(Role::own, false, schema, transform.season, kMostSteps, std::nullopt, {})
          .front();
  own.most_inputs = WindowEncoder(schema, transform, full).inputs();
  return own;
}

void WindowNet::visit(Fields& fields) {
  fields("layers", layers_);
  fields("loss", loss_, kLosses);
  fields("lags", window_.lags);
  fields("input_lags", window_.input_lags);
  fields("anchor", window_.anchor, kAnchorNames);
  fields("window_scaled", window_.window_scaled);
  fields("window_gain", window_.window_gain);
  fields("steps", window_.steps);
  fields("reach", window_.reach, kWindowReaches);
  if (fields.reads()) hidden_ = parse_net(layers_);
}

MemberSummary WindowNet::summary(const Schema& schema, const SeriesTransform& transform) const {
  const Architecture own = arch(schema, transform);
  return {layers_, format_shape(own), own.weights(), loss_, std::max(window_.lags, window_.steps)};
}

void WindowNet::check_window(const Schema& schema, const SeriesTransform& transform,
                             const WindowSpec& window, std::span<const LayerSpec> hidden) {
  const auto is_count = [](Index steps) { return steps >= 1 && steps <= kMostSteps; };
  const bool goes_along = std::ranges::any_of(hidden, goes_along_steps);
  if (!is_count(schema.horizon) || transform.season < 1 || window.lags < transform.season ||
      !is_count(window.lags) || !is_count(window.input_lags) || window.reach != schema.reach() ||
      (schema.all_lags && window.steps != 1) ||
      (goes_along ? !is_count(window.steps) : window.steps != 0))
    fail("its nets do not suit its columns");
}

void WindowNet::check(const Schema& schema, const SeriesTransform& transform) const {
  check_window(schema, transform, window_, hidden_);
  if (loss_ == Loss::ctc) fail("its loss does not suit its task");
  const Architecture own = arch(schema, transform);
  check_units_fit(own);
  check_weights(own.weights());
}

Windows WindowNet::later_windows(const SeriesFit& task, const Head& head, Index most) const {
  Windows windows({task.schema, task.transform, window_}, head, false, &task.set.series);
  const Origins chosen = Origins::spread(0, std::ssize(task.set.series), most);
  for (Index i = 0; i < chosen.count; ++i) {
    const ScaledSeries& series = task.set.series[chosen[i]];
    const Index first = task.set.ends[chosen[i]];
    const Index end = std::ssize(series.values);
    if (first < least_steps(task.transform.season) || first >= end) continue;
    const Index last = std::max(first, end - task.schema.horizon);
    windows.add(series, Origins::spread(first, last + 1, most / chosen.count), end);
  }
  return windows;
}

void WindowNet::fit(TaskContext& context, const SeriesFit& task) {
  const bool again = !runs.empty();
  if (again && !is_trained()) return;
  if (!again) window_.anchor = choose_anchor(task.schema, task.transform, window_, task.set);
  const TrainConfig& config = task.config;
  const Architecture own = arch(task.schema, task.transform, config.head);
  const Head& head = own.heads.front();
  Windows training({task.schema, task.transform, window_}, head, again || task.role == Role::shared,
                   &task.set.series);
  const Index first = least_steps(task.transform.season);
  for (std::size_t i = 0; i < task.set.ends.size(); ++i)
    training.add(task.set.series[i], {first, task.set.ends[i] - first}, task.set.ends[i]);
  if (again && training.size() < kLeastWindows) return;
  if (const auto halted = context.control.halt(); halted && again) {
    for (Outcome& run : runs) run.status = std::max(run.status, *halted);
    return;
  }

  // Later steps only draw the curves, unless the user asked for --patience.
  std::optional<Windows> later;
  if (!again) {
    later = later_windows(
        task, head,
        config.patience ? training.size() : std::clamp<Index>(training.size() / 200, 16, 1024));
  }
  const Windows* watched = later && later->size() > 0 ? &*later : nullptr;
  const OptimizerConfig optim = series_optimizer(config, own, task.role, training.size(), again);
  const std::vector<bool> live =
      again && window_.steps == 0 ? std::vector<bool>() : training.live_inputs();
  const std::string name = again ? fmt::format("{} again on {}", task.place, training.size())
                                 : std::to_string(task.place);
  const FitTask net{.arch = own,
                    .optim = optim,
                    .stop = config.stop_rule(optim),
                    .training = training,
                    .validation = config.patience.value_or(0) > 0 ? watched : nullptr,
                    .watched = watched,
                    .seed = derive_seed(task.seed, name),
                    .start = {},
                    .live_inputs = &live};

  const auto key = [&](std::uint64_t seed) {
    std::string all = pack(task.fold, task.role, task.target, again, training.size());
    for (const auto& [option, values] : task.point) all += pack(option, values);
    return all + pack(seed);
  };
  const auto start = [&](Index run) { return again ? weights_at(run) : std::span<const float>(); };
  // The output layer and the skip start at zero, so an untrained net gives its anchor.
  const auto initial = [&](std::uint64_t seed) {
    InitialWeights fresh(own, seed, live, config.memory.value_or(usual_memory(window_)));
    fresh.scale_from(own.layers.back().offset, 0);
    return fresh;
  };
  std::vector<Fit> fits =
      fit_nets(context, net, again ? trained_runs() : task.runs, nullptr, key, start, initial);
  // The anchor is a better forecast than what a diverged net reached.
  again ? update_runs(fits) : set_runs(std::move(fits), false);
}

std::vector<double> WindowNet::forecast(Device& device, const Schema& schema,
                                        const SeriesTransform& transform,
                                        const ScaledSeries& series, Origins origins,
                                        double trust) const {
  Windows windows({schema, transform, window_}, {});
  windows.add(series, origins, 0);
  const Index nets = trained_runs();
  const Index horizon = schema.horizon;
  std::vector<float> outputs(nets * horizon * origins.count);
  device.evaluate(arch(schema, transform), weights, windows, outputs);

  std::vector<double> values;
  values.reserve(origins.count * horizon);
  std::vector<float> record(windows.encoder().inputs() + horizon);
  const auto anchors = std::span(record).last(horizon);
  for (Index i = 0; i < origins.count; ++i) {
    const double gain = windows.encoder().frame(series, origins[i], record.data());
    for (Index h = 0; h < horizon; ++h) {
      double sum = 0;
      for (Index net = 0; net < nets; ++net) {
        const double output = trust * outputs[(net * horizon + h) * origins.count + i];
        sum += transform.counts ? std::exp(output) : output;
      }
      values.push_back(anchors[h] + gain * sum / static_cast<double>(nets));
    }
  }
  return values;
}

Index WindowNet::exported_steps(Index season) const {
  return onnx::steps_read(window_, season);
}

onnx::Tensor WindowNet::exported(const Schema& schema, const SeriesTransform& transform,
                                 const SeriesScale& scale, const onnx::SeriesEnd& series,
                                 double trust) const {
  const Architecture own = arch(schema, transform);
  const onnx::Framed framed = onnx::frame(schema, transform, window_, scale, series);
  std::vector<onnx::Tensor> outputs;
  for (Index net = 0; net < trained_runs(); ++net) {
    const onnx::Tensor output = onnx::run_net(own, weights_at(net), framed.inputs) * trust;
    outputs.push_back(transform.counts ? onnx::op("Exp", {output}) : output);
  }
  const onnx::Tensor correction = framed.gain * mean(outputs);
  return framed.anchors ? framed.anchors + correction : correction;
}

}  // namespace shoal
