#include "api/options/settings.h"

#include <algorithm>

#include "api/options/constants.h"
#include "api/options/option_table.h"
#include "api/options/values.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

bool places_columns(std::string_view option) {
  return option == "target" || option == "features" || option == "ignore" || option == "weight";
}

/// Whether asking for `given` under --init leaves the model as it is.
bool fits_model(std::string_view name, const std::vector<std::string>& given,
                const TrainedModel& model) {
  const Schema& schema = model.schema;
  if (name == "task") return given.front() == kTasks[schema.task];
  if (name == "ensemble") return parse_whole(given.front(), 1) == model.members;
  if (name == "horizon") return parse_whole(given.front(), 0) == schema.horizon;
  if (name == "pooling") return given.front() == kPoolings[model.forecaster.pooling];
  if (name == "season") return parse_whole(given.front(), 1) == schema.targets.front().season;
  if (name == "tokens" && schema.task == Task::ctc)
    return given.front() == kTokenKinds[schema.targets.front().alphabet->kind];
  if (name == "stack" && schema.recording)
    return parse_whole(given.front(), 1) == schema.recording->stack;
  if (name == "net" && !schema.forecasts()) {
    const Head head{schema.task == Task::ctc ? Loss::ctc : Loss::mse};
    const std::string net = format_net(architecture_for(schema, parse_net(given.front()), head));
    return std::ranges::all_of(model.variants,
                               [&](const Variant& v) { return format_net(v.arch) == net; });
  }
  const auto folded = [](std::vector<std::string> names) {
    std::ranges::transform(names, names.begin(), fold);
    std::ranges::sort(names);
    return names;
  };
  const auto stored = model.options.find(name);
  if (stored != model.options.end() && folded(stored->second) == folded(given)) return true;
  if (name == "weight" && schema.weight) return fold(*schema.weight) == fold(given.front());
  std::vector<std::string> targets;
  for (const Target& target : schema.targets) targets.push_back(target.name);
  if (name == "target") return folded(targets) == folded(given);
  std::vector<std::string> features;
  for (const Feature& feature : schema.features) features.push_back(feature.name);
  if (name == "features") return folded(features) == folded(given);
  // Columns that the model does not use are ignored anyway.
  const ColumnFinder finder(features);
  return name == "ignore" && std::ranges::none_of(given, [&](const auto& column) {
           return finder.find(column).has_value();
         });
}

}  // namespace

std::vector<std::string> Settings::list(std::string_view name) const {
  const auto found = values_.find(find_option(name).info.name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> Settings::text(std::string_view name) const {
  auto values = list(name);
  return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

std::optional<double> Settings::real(std::string_view name) const {
  const auto value = text(name);
  return value ? std::optional(parse_signed(*value)) : std::nullopt;
}

std::optional<Index> Settings::whole(std::string_view name) const {
  const auto value = text(name);
  return value ? std::optional(parse_whole(*value, 0, std::numeric_limits<Index>::max()))
               : std::nullopt;
}

bool Settings::flag(std::string_view name) const {
  return parse_flag(text(name).value_or("false"));
}

int Settings::threads() const {
  return has("threads") ? static_cast<int>(*whole("threads")) : usable_cores();
}

std::uint64_t Settings::seed() const {
  return parse_seed(text("seed").value_or("0"));
}

std::optional<DateOrder> Settings::date_order() const {
  return has("date-format") ? std::optional(parse_date_order(*text("date-format"))) : std::nullopt;
}

MissingMarks Settings::missing() const {
  return has("missing") ? MissingMarks(list("missing")) : MissingMarks();
}

std::optional<Gaps> Settings::gaps() const {
  return has("gaps") ? std::optional(kGaps.parse(*text("gaps"))) : std::nullopt;
}

void Settings::refuse_forecast_options(std::string_view reason) const {
  for (const auto& [name, harmless] : {std::pair{"season", "1"},
                                       {"known", ""},
                                       {"gaps", "skip"},
                                       {"pooling", "none"},
                                       {"quantiles", ""}}) {
    if (has(name) && text(name) != harmless)
      fail_usage("--{} is for forecasts of numbers, and {}", name, reason);
  }
}

void Settings::check_series() const {
  for (const char* name : {"horizon", "lags", "season", "known", "gaps", "pooling", "quantiles"}) {
    if (has(name) && has("sequence") && text(name) != "0" && text(name) != "all")
      fail_usage("--{} is for time series, and --sequence reads each sequence whole; leave out one",
                 name);
    if (has(name) && !has("time"))
      fail_usage("--{} is for time series; name the time column with --time", name);
  }
  if (horizon() == 0) refuse_forecast_options("--horizon 0 makes none");
  for (const OptionValues& point : sweep_points()) {
    if (at(point).whole("bptt") > 0 && (has("sequence") || (!all_lags() && !has("init"))))
      fail_usage(
          "--bptt is for a net that runs through a whole series, with --time and --lags all");
    const std::string loss = at(point).text("loss").value_or("mse");
    for (const std::string& item : list("transform")) {
      const auto [column, transform] = parse_transform(item);
      const bool on_target = column.empty() || std::ranges::count(list("target"), column) > 0;
      if (on_target && takes_differences(transform) && has_log_link(kLosses.parse(loss)))
        fail_usage("--loss {} needs targets of at least 0, which --transform {} does not give",
                   loss, kTransforms[transform]);
    }
  }
}

CsvRequest Settings::csv_request() const {
  CsvRequest request;
  if (has("sep")) request.separator = parse_separator(*text("sep"));
  if (has("decimal")) request.decimal = parse_decimal(*text("decimal"));
  if (has("header")) request.header_line = parse_header_line(*text("header"));
  request.missing = missing();
  return request;
}

ShapeRequest Settings::shape() const {
  ShapeRequest request;
  if (has("shape")) request.sizes = parse_shape(*text("shape"));
  if (has("channels")) request.channels = kChannelOrders.parse(*text("channels"));
  return request;
}

Roles Settings::roles() const {
  Roles roles{.targets = list("target"),
              .features = list("features"),
              .ignored = list("ignore"),
              .by = list("by"),
              .categorical = list("categorical"),
              .weight = text("weight"),
              .task = task(),
              .date_order = date_order(),
              .time = list("time"),
              .known = list("known"),
              .horizon = horizon()};
  roles.shape = shape();
  for (const OptionValues& point : sweep_points()) {
    const auto hidden = parse_net(at(point).text("net").value_or("none"));
    roles.shape.has_steps |= has_recurrent_layer(hidden);
  }
  roles.sequence = text("sequence");
  if (has("tokens")) roles.tokens = kTokenKinds.parse(*text("tokens"));
  roles.all_lags = all_lags() && !roles.sequence;
  for (const std::string& text : list("transform"))
    roles.transforms.push_back(parse_transform(text));
  return roles;
}

std::vector<OptionValues> Settings::sweep_points() const {
  constexpr std::size_t kMostPoints = 100'000;
  OptionValues axes;
  for (const std::string& assignment : list("sweep")) {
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
  if (has("sweep") && !has("init")) check_sweep_has_effect();
}

Settings Settings::at(const OptionValues& point) const {
  Settings settings = *this;
  for (const auto& [name, values] : point) {
    if (is_constant(name)) {
      for (const std::string& value : values)
        settings.values_["set"].push_back(fmt::format("{}={}", name, value));
    } else {
      settings.values_[name] = values;
    }
  }
  return settings;
}

Roles Settings::placement() const {
  Roles roles;
  roles.targets = list("target");
  roles.features = list("features");
  roles.ignored = list("ignore");
  roles.weight = text("weight");
  return roles;
}

std::vector<std::string> Settings::idle_placement(const TrainedModel& model) const {
  std::vector<std::string> warnings;
  for (const auto& [name, values] : values_) {
    if (!model.schema.by_position && places_columns(name) && !fits_model(name, values, model))
      warnings.push_back(
          fmt::format("--{} has no effect, since this model finds its own columns by name", name));
  }
  return warnings;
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
      has("loss") &&
      (!stored.has("optimizer") || (!has_gradient(*loss()) && !is_population(stored.optimizer())));
  const bool new_optimizer =
      (has("optimizer") || follows_loss) && optimizer() != stored.optimizer();
  Settings merged = *this;
  for (const auto& [name, values] : values_) {
    // A forecaster's nets only catch up, so nothing is chosen for them again.
    const bool settled = model.schema.forecasts() && (name == "loss" || name == "sweep");
    if (!settled && !find_option(name).has(OptionSpec::kFixed)) continue;
    if (model.schema.by_position && places_columns(name)) continue;
    if (!fits_model(name, values, model)) {
      fail_usage(
          "--{} differs from the model in --init, which fixes it; leave it out, or train without "
          "--init",
          name);
    }
    merged.values_.erase(name);
  }
  for (const auto& [name, values] : model.options) {
    if (!new_optimizer || (name != "optimizer" && !find_option(name).has(OptionSpec::kOfOptimizer)))
      merged.values_.emplace(name, values);
  }
  // The memory belongs to the nets, whatever becomes of the other constants.
  const auto is_memory = [](const std::string& item) {
    return parse_assignment(item).first == "memory";
  };
  for (const std::string& item : stored.list("set")) {
    if (is_memory(item) && std::ranges::none_of(merged.list("set"), is_memory))
      merged.values_["set"].push_back(item);
  }
  // Encog's own default. Its networks are small and unscaled, which suits adam badly.
  constexpr std::array kChoices{"optimizer", "sweep",    "set",     "batch",
                                "lr",        "schedule", "dropout", "clip"};
  if (model.encog && merged.optimizer() == Optimizer::adam &&
      std::ranges::none_of(kChoices, [&](const char* name) { return merged.has(name); }))
    merged.values_["optimizer"] = {"rprop"};
  // The model's sweep goes on, but over no option that is now given or swept.
  std::vector<std::string> sweep = list("sweep");
  const OptionValues swept_now = sweep_points().front();
  for (const std::string& item : stored.list("sweep")) {
    const std::string name = parse_assignment(item).first;
    if (!has(name) && !swept_now.contains(name)) sweep.push_back(item);
  }
  if (!sweep.empty() || merged.has("sweep")) merged.values_["sweep"] = std::move(sweep);
  return merged;
}

}  // namespace shoal
