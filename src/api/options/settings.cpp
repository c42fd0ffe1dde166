#include "api/options/settings.h"

#include <algorithm>

#include "api/options/constants.h"
#include "api/options/option_table.h"
#include "api/options/values.h"
#include "model/file/storage.h"
#include "model/members/net.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

bool places_columns(std::string_view option) {
  return option == "target" || option == "features" || option == "ignore" || option == "weight";
}

/// Whether asking for `given` under --init leaves the model as it is.
bool fits_model(std::string_view name, const Settings& settings, const TrainedModel& model) {
  const Schema& schema = model.schema;
  const std::vector<std::string>& given = settings.values().find(name)->second;
  if (name == "task") return settings.columns.task == schema.task;
  if (name == "effort" && !model.options.contains(name))
    return model.is_blend() && settings.training.effort == Effort::normal;
  if (name == "ensemble") return settings.runs == model.runs;
  if (name == "horizon") return settings.given_horizon == schema.horizon;
  if (name == "pooling") return settings.given_pooling == model.pooling;
  if (name == "season") return settings.training.season == schema.targets.front().season;
  if (name == "tokens" && schema.task == Task::ctc)
    return settings.columns.tokens == schema.targets.front().alphabet->kind;
  if (name == "stack" && schema.recording) return settings.stack == schema.recording->stack;
  if (name == "net" && !model.variants.empty() && !model.is_blend()) {
    const Head head{schema.task == Task::ctc ? Loss::ctc : Loss::mse};
    const std::string net = format_net(architecture_for(schema, *settings.layers, head));
    return std::ranges::all_of(
        model.variants, [&](const Variant& own) { return own.member().summary().layers == net; });
  }
  const auto folded = [](std::vector<std::string> names) {
    std::ranges::transform(names, names.begin(), fold);
    std::ranges::sort(names);
    return names;
  };
  const auto stored = model.options.find(name);
  if (stored != model.options.end() && folded(stored->second) == folded(given)) return true;
  if (name == "weight" && schema.weight) return fold(*schema.weight) == fold(given.front());
  if (name == "target") return folded(names_of(schema.targets)) == folded(given);
  const std::vector<std::string> features = names_of(schema.features);
  if (name == "features") return folded(features) == folded(given);
  // Columns that the model does not use are ignored anyway.
  const ColumnFinder finder(features);
  return name == "ignore" && std::ranges::none_of(given, [&](const auto& column) {
           return finder.find(column).has_value();
         });
}

}  // namespace

Settings::Settings(OptionValues values) : values_(std::move(values)) {
  for (const auto& [name, all] : values_) {
    for (const std::string& value : all) find_option(name).rule.set(value, *this);
  }
  if (totals && !forecast.point) forecast.point = Point::mean;
}

MissingMarks Settings::missing() const {
  return missing_marks.empty() ? MissingMarks() : MissingMarks(missing_marks);
}

CsvRequest Settings::csv_request() const {
  CsvRequest request = csv;
  request.missing = missing();
  return request;
}

void Settings::refuse_forecast_options(std::string_view reason) const {
  for (const auto& [name, has_effect] :
       {std::pair{"season", training.season > 1},
        {"known", !columns.known.empty()},
        {"events", !events.empty()},
        {"gaps", training.gaps.value_or(Gaps::skip) != Gaps::skip},
        {"pooling", given_pooling == Pooling::shared || given_pooling == Pooling::blend},
        {"point", has("point")},
        {"totals", totals},
        {"floor", has("floor")},
        {"ceiling", has("ceiling")}}) {
    if (has_effect) fail_usage("--{} is for forecasts of numbers, and {}", name, reason);
  }
}

void Settings::check_quantiles(const Schema& schema) const {
  if (quantiles.empty() || schema.forecasts() || has_error_quantiles(schema)) return;
  fail_usage("--quantiles is for predictions of numbers, and this model gives {}",
             schema.task == Task::ctc      ? "transcripts"
             : schema.goal == Goal::sharpe ? "positions"
                                           : "classes");
}

bool Settings::chooses_nets() const {
  constexpr std::array kChoices{"net", "lags", "loss", "optimizer", "sweep"};
  return has_first_defaults ||
         std::ranges::any_of(kChoices, [&](const char* name) { return has(name); });
}

std::optional<std::string> Settings::plain_net_option() const {
  // Folds could not hold out more than half.
  if (const double share = training.validate.value_or(0.5); share == 0 || share > 0.5)
    return fmt::format("--validate {}", share);
  if (names_eg_file(output.value_or(""))) return "an EG file";
  for (const OptionValues& point : sweep_points()) {
    const Settings own = at(point);
    if (own.layers) return "--net";
    if (own.given_optimizer) return "--optimizer";
    if (own.optimizer() != Optimizer::adam)
      return fmt::format("--loss {}", kLosses[*own.training.loss]);
  }
  return std::nullopt;
}

void Settings::check_bounds() const {
  if (forecast.floor.value_or(-HUGE_VAL) > forecast.ceiling.value_or(HUGE_VAL))
    fail_usage("--floor {} is above --ceiling {}", *forecast.floor, *forecast.ceiling);
  if (totals && forecast.point == Point::median)
    fail_usage(
        "--totals forecasts means, since medians do not add up; in place of --point median, give "
        "--quantiles 0.5");
}

void Settings::check_series() const {
  check_bounds();
  for (const std::string_view name : {"horizon", "lags", "season", "known", "gaps", "pooling",
                                      "point", "floor", "ceiling", "totals", "events"}) {
    if (!has(name)) continue;
    const bool reads_whole =
        (name == "horizon" && given_horizon == 0) || (name == "lags" && columns.all_lags);
    if (columns.sequence && !reads_whole)
      fail_usage("--{} is for time series, and --sequence reads each sequence whole; leave out one",
                 name);
    if (columns.time.empty())
      fail_usage("--{} is for time series; name the time column with --time", name);
  }
  if (horizon() == 0) refuse_forecast_options("--horizon 0 makes none");
  for (const OptionValues& point : sweep_points()) {
    const Settings own = at(point);
    if (own.net.optim.bptt > 0 && (columns.sequence || (!columns.all_lags && !init)))
      fail_usage(
          "--bptt is for a net that runs through a whole series, with --time and --lags all");
    const Loss loss = own.training.loss.value_or(Loss::mse);
    for (const auto& [column, transform] : columns.transforms) {
      const bool on_target = column.empty() || std::ranges::count(columns.targets, column) > 0;
      if (on_target && takes_differences(transform) && has_log_link(loss))
        fail_usage("--loss {} needs targets of at least 0, which --transform {} does not give",
                   kLosses[loss], kTransforms[transform]);
    }
  }
}

Roles Settings::roles() const {
  Roles roles = columns;
  roles.task = task();
  roles.horizon = horizon();
  roles.all_lags = columns.all_lags && !columns.sequence;
  roles.finds_marked_classes = !has_first_defaults && missing_marks.empty();
  roles.finds_binary_classes = !has_first_defaults && quantiles.empty();
  for (const OptionValues& point : sweep_points()) {
    const Settings own = at(point);
    if (own.layers) roles.shape.has_steps |= has_recurrent_layer(*own.layers);
    if (own.optimizer() == Optimizer::lm ||
        !is_for_classes(own.training.loss.value_or(Loss::cross_entropy)))
      roles.finds_binary_classes = false;
  }
  return roles;
}

std::vector<OptionValues> Settings::sweep_points() const {
  constexpr std::size_t kMostPoints = 100'000;
  OptionValues axes;
  for (const std::string& assignment : sweep) {
    const auto [name, value] = parse_assignment(assignment);
    if (std::ranges::count(axes[name], value) == 0) axes[name].push_back(value);
  }
  std::vector<OptionValues> points(1);
  for (const auto& [name, values] : axes) {
    if (points.size() * values.size() > kMostPoints)
      fail_usage("--sweep has over {} combinations", kMostPoints);
    for (const OptionValues& point : std::exchange(points, {})) {
      for (const std::string& value : values) points.emplace_back(point)[name] = {value};
    }
  }
  return points;
}

void Settings::check_sweep() const {
  const std::vector<OptionValues> points = sweep_points();
  for (const auto& axis : points.front()) {
    const std::string& name = axis.first;
    if (has(name))
      fail_usage("--{0} and --sweep {0}=... both set it; add its value to the sweep instead", name);
  }
  if (!sweep.empty() && !init) check_sweep_has_effect();
}

Settings Settings::at(const OptionValues& point) const {
  OptionValues all = values_;
  for (const auto& [name, values] : point) {
    if (is_constant(name)) {
      for (const std::string& value : values)
        all["set"].push_back(fmt::format("{}={}", name, value));
    } else {
      all[name] = values;
    }
  }
  return Settings(std::move(all));
}

Roles Settings::placement() const {
  Roles roles{};
  roles.targets = columns.targets;
  roles.features = columns.features;
  roles.ignored = columns.ignored;
  roles.weight = columns.weight;
  return roles;
}

void Settings::check_placement(const TrainedModel& model) const {
  for (const auto& [name, values] : values_) {
    if (!model.schema.by_position && places_columns(name) && !fits_model(name, *this, model))
      fail_usage("--{} differs from the model, which finds its own columns by name; leave it out",
                 name);
  }
}

OptionValues Settings::inheritable(const Schema& schema) const {
  OptionValues kept = values_;
  std::erase_if(kept, [&](const auto& option) {
    return !find_option(option.first).has(OptionSpec::kInherited) ||
           (schema.by_position && places_columns(option.first));
  });
  return kept;
}

Settings Settings::inheriting(const TrainedModel& model) const {
  const Settings stored(model.options);
  // A new loss brings its own default, unless the model names an optimizer that suits it.
  const bool follows_loss =
      training.loss && (!stored.given_optimizer ||
                        (!has_gradient(*training.loss) && !is_population(stored.optimizer())));
  const bool new_optimizer = (given_optimizer || follows_loss) && optimizer() != stored.optimizer();
  OptionValues merged = values_;
  for (const auto& [name, values] : values_) {
    // Members that are no variant of the model only go on training, so nothing is chosen again.
    const bool settled = model.variants.empty() && (name == "loss" || name == "sweep");
    if (!settled && !find_option(name).has(OptionSpec::kFixed)) continue;
    if (model.schema.by_position && places_columns(name)) continue;
    if (!fits_model(name, *this, model)) {
      fail_usage(
          "--{} differs from the model in --init, which fixes it; leave it out, or train without "
          "--init",
          name);
    }
    merged.erase(name);
  }
  for (const auto& [name, values] : model.options) {
    if (!new_optimizer || (name != "optimizer" && !find_option(name).has(OptionSpec::kOfOptimizer)))
      merged.emplace(name, values);
  }
  // The memory belongs to the nets, whatever becomes of the other constants.
  const auto is_memory = [](const std::string& item) {
    return parse_assignment(item).first == "memory";
  };
  for (const std::string& item : stored.constants) {
    if (is_memory(item) && std::ranges::none_of(Settings(merged).constants, is_memory))
      merged["set"].push_back(item);
  }
  // These options would show that the user has adam in mind.
  constexpr std::array kChoices{"optimizer", "sweep",    "set",     "batch",
                                "lr",        "schedule", "dropout", "clip"};
  const Optimizer usual = model.traits().usual_optimizer;
  if (usual != Optimizer::adam && Settings(merged).optimizer() == Optimizer::adam &&
      std::ranges::none_of(kChoices, [&](const char* name) { return merged.contains(name); }))
    merged["optimizer"] = {std::string(kOptimizers[usual])};
  // The model's sweep goes on, but over no option that is now given or swept.
  std::vector<std::string> all = sweep;
  const OptionValues swept_now = sweep_points().front();
  for (const std::string& item : stored.sweep) {
    const std::string name = parse_assignment(item).first;
    if (!has(name) && !swept_now.contains(name)) all.push_back(item);
  }
  if (!all.empty() || merged.contains("sweep")) merged["sweep"] = std::move(all);
  return Settings(std::move(merged));
}

}  // namespace shoal
