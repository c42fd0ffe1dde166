#include "api/apply/forecast_table.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "api/apply/answer_columns.h"
#include "base/append.h"
#include "data/table/groups.h"
#include "model/forecast/forecast_parts.h"

namespace shoal {

ForecastRows ForecastRows::ahead_of(const Series& series, std::string_view id) {
  ForecastRows rows{std::string(id), series.times_ahead(), series.ticks[series.history - 1]};
  rows.targets.resize(series.targets.size());
  rows.extents.resize(series.targets.size());
  return rows;
}

ForecastRows ForecastRows::typical_of(std::span<const ForecastRows> others, const Schema& schema,
                                      std::span<const QuantileLevel> levels) {
  const Index horizon = schema.horizon;
  ForecastRows typical;
  typical.extents.resize(schema.targets.size());
  std::vector<double> found;
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    std::vector<double>& values = typical.targets.emplace_back((2 + levels.size()) * horizon, NAN);
    for (Index place = horizon; place < std::ssize(values); ++place) {
      found.clear();
      for (const ForecastRows& other : others) {
        if (other.ticks.empty() || other.targets[t].empty()) continue;
        const double value = other.targets[t][place];
        found.push_back(std::isnan(value) ? other.targets[t][horizon + place % horizon] : value);
      }
      if (found.empty()) continue;
      std::ranges::sort(found);
      const double share = place < 2 * horizon ? 0.5 : levels[place / horizon - 2].share;
      const double rank = share * static_cast<double>(found.size() - 1);
      values[place] =
          std::lerp(found[static_cast<Index>(rank)], found[static_cast<Index>(std::ceil(rank))],
                    rank - std::floor(rank));
    }
  }
  return typical;
}

void ForecastRows::set(const TargetHistory& past, std::span<const double> forecast) {
  std::vector<double>& values = targets[past.target()];
  for (const Index step : past.series().ahead)
    values.push_back(past.series().targets[past.target()][step]);
  append(values, forecast);
  Index last = past.series().history - 1;
  while (std::isnan(past.truth(last))) --last;
  extents[past.target()] = {past.series().ticks[past.start()], past.series().ticks[last]};
}

std::vector<QuantileLevel> levels_of(const Settings& settings) {
  const std::set<double> shares(settings.quantiles.begin(), settings.quantiles.end());
  return {shares.begin(), shares.end()};
}

std::array<QuantileLevel, 2> band_of(const Settings& settings) {
  const std::vector<QuantileLevel> levels = levels_of(settings);
  return levels.size() < 2 ? usual_band() : std::array{levels.front(), levels.back()};
}

Frame key_columns(const Schema& schema, const Times& times, std::span<const ForecastRows> all,
                  bool with_cutoffs) {
  Frame table;
  std::vector<Tick> ticks;
  for (const std::string& name : schema.by)
    table.columns.push_back({.name = name, .kind = Column::Kind::text});
  Column cutoffs{.name = "cutoff", .kind = Column::Kind::text};
  Column trainings{.name = "trained_until", .kind = Column::Kind::text};
  const bool with_trainings =
      std::ranges::any_of(all, [](const auto& rows) { return rows.trained_until.has_value(); });
  const auto repeat = [](Column& column, std::string_view text, std::size_t count) {
    column.codes.insert(column.codes.end(), count, column.texts.add(text));
  };
  for (const ForecastRows& rows : all) {
    append(ticks, rows.ticks);
    const std::vector<std::string> parts = split_id(rows.id, schema.by.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      repeat(table.columns[i], parts[i], rows.ticks.size());
    if (with_cutoffs) repeat(cutoffs, times.text(rows.cutoff), rows.ticks.size());
    if (with_trainings)
      repeat(trainings, rows.trained_until ? times.text(*rows.trained_until) : "",
             rows.ticks.size());
  }
  table.rows = std::ssize(ticks);
  append(table.columns, times.write(ticks));
  if (with_cutoffs) table.columns.push_back(std::move(cutoffs));
  if (with_trainings) table.columns.push_back(std::move(trainings));
  return table;
}

std::string truth_name(const Target& target) {
  const std::string& name = target.name;
  const bool taken = name == "cutoff" || name == "trained_until" ||
                     name.starts_with("prediction") || name.starts_with("q0.");
  return taken ? "actual_" + name : name;
}

Frame forecast_table(const Schema& schema, const Times& times, std::span<const ForecastRows> all,
                     std::span<const QuantileLevel> levels, bool with_truth) {
  Frame table = key_columns(schema, times, all, with_truth);
  const auto add_column = [&](std::string name, std::size_t target, Index block) {
    auto cell =
        table.columns.emplace_back(empty_numbers(std::move(name), table.rows)).numbers.begin();
    for (const ForecastRows& rows : all) {
      for (std::size_t h = 0; h < rows.ticks.size(); ++h, ++cell) {
        if (!rows.targets[target].empty())
          *cell = Packed(rows.targets[target][block * schema.horizon + h]);
      }
    }
  };
  const std::size_t targets = schema.targets.size();
  for (std::size_t t = 0; t < targets && with_truth; ++t)
    add_column(truth_name(schema.targets[t]), t, 0);
  for (std::size_t t = 0; t < targets; ++t)
    add_column(answer_name("prediction", schema, schema.targets[t]), t, 1);
  for (std::size_t t = 0; t < targets; ++t) {
    for (Index i = 0; i < std::ssize(levels); ++i)
      add_column(quantile_name(levels[i].share, schema, schema.targets[t]), t, 2 + i);
  }
  return table;
}

void add_forecast_parts(const Schema& schema, std::span<const ForecastRows> all, Frame& table) {
  const std::vector<std::string> names = forecast_part_names(schema);
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    for (const std::string& name : names)
      add_part(table, answer_name(name, schema, schema.targets[t]));
    const auto columns = std::span(table.columns).last(names.size());
    Index row = 0;
    for (const ForecastRows& rows : all) {
      const bool has_parts = !rows.parts.empty() && !rows.parts[t].empty();
      for (Index h = 0; h < std::ssize(rows.ticks); ++h, ++row) {
        if (rows.targets[t].empty()) continue;
        double level = rows.targets[t][schema.horizon + h];
        for (Index i = 1; i < std::ssize(names); ++i) {
          const double part = has_parts ? rows.parts[t][i * schema.horizon + h] : 0;
          columns[i].numbers[row] = Packed(part);
          level -= part;
        }
        columns.front().numbers[row] = Packed(level);
      }
    }
  }
}

}  // namespace shoal
