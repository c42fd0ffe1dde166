#include <algorithm>
#include <set>

#include "base/append.h"
#include "data/table/table_encoding.h"
#include "model/export/c_parts.h"

namespace shoal::c99 {
namespace {

/// The statements that take one step, on the value `x` of the column `i`.
std::string_view step_code(FeatureStep::Kind kind) {
  using Kind = FeatureStep::Kind;
  switch (kind) {
    case Kind::log:
      return "x = @_log(x);";
    case Kind::log1p:
      return "x = @_log(x + 1);";
    case Kind::difference:
      return "const double last = started ? before[i] : x; before[i] = x; x -= last;";
    case Kind::value:
      return "@_put(x, inputs, at++);";
    case Kind::wave:
      return "@_put(@_wave(x, wave), inputs, at++); wave += 2;";
    case Kind::missing_flag:
      return "@_put(cell != cell, inputs, at++);";
    case Kind::one_hot:
      break;  // See categories_code().
  }
  return {};
}

/// Adds @_cell and @_accepts.
void add_cell_readers(Source& source, const InputColumns& columns, bool rounds) {
  std::string rules;
  for (const auto& [number, day] : columns.date_marks)
    rules += fmt::format("  if (i == {} && x == {}) return @_nan();\n", number, literal(day));
  std::vector<double> limits;
  for (const InputColumns::Number& number : columns.numbers) {
    if (number.is_date)
      rules += fmt::format("  if (i == {}) return x; /* A date. */\n", limits.size());
    limits.push_back(number.lower_limit());
  }
  for (const double sentinel : columns.sentinels)
    rules += fmt::format("  if (x == {}) return @_nan();\n", literal(sentinel));
  source.function(
      "\n/* To the digits that training saw. */\n"
      "static inline double @_cell(const double *numbers, long i) {\n"
      "  const double x = numbers[i];\n" +
      rules +
      (rounds ? fmt::format("  return (x + x * {0}) - x * {0};\n", InputColumns::kRounder)
              : "  return (double)(float)x;\n") +
      "}\n");
  const bool limited = std::ranges::max(limits) > -Packed::kLargest;
  if (limited) source.table("limits", limits);
  source.function(
      "\nstatic inline int @_accepts(const double *numbers) {\n"
      "  long i;\n"
      "  for (i = 0; i < $_NUMBERS; ++i) {\n"
      "    const double x = @_cell(numbers, i);\n"
      "    if (numbers[i] < -1e100 || numbers[i] > 1e100) return 0;\n" +
      std::string(columns.numbers.front().required ? "    if (x != x) return 0;\n"
                                                   : "    if (x != x) continue;\n") +
      when(limited, "    if (x <= @_limits[i]) return 0;\n") + "  }\n  return 1;\n}\n");
}

/// Adds the table @_means, and returns where each column's rows begin in it.
std::vector<Index> add_means(Source& source, const Portable& model) {
  std::vector<float> all;
  std::vector<Index> starts;
  for (const Portable::Means& means : model.means) {
    starts.push_back(std::ssize(all));
    append(all, means.rows);
  }
  if (!starts.empty()) source.table("means", all);
  return starts;
}

/// Adds @_search and returns true, if any dense input has target means.
bool add_code_search(Source& source, const Portable& model, std::span<const Index> mean_starts) {
  std::vector<double> keys;
  std::vector<Index> codes;
  for (std::size_t i = 0; i < model.means.size(); ++i) {
    const Portable::Means& means = model.means[i];
    if (means.keys.empty()) continue;
    append(codes, {means.source, std::ssize(keys), std::ssize(means.keys), mean_starts[i],
                   means.first_input});
    append(keys, means.keys);
  }
  if (codes.empty()) return false;
  source.table("keys", keys);
  source.table("codes", codes);
  source.function(fmt::format(R"(
/* Sets the target means for the value `x` of an input. The codes have, for each input with means:
   its place, its first key, the count of those, its first mean, and the input for that. */
static inline void @_search(double x, float *inputs, long at) {{
  for (const int32_t *code = @_codes; code < @_codes + {0}; code += 5) {{
    const double *keys = @_keys + code[1];
    long place = 0, left = code[2];
    if (code[0] != at) continue;
    for (; left > 1; left -= left / 2)
      if (x >= keys[place + left / 2]) place += left / 2;
    if (x == keys[place]) @_copy(@_means + code[3] + place * {1}, {1}, inputs + code[4]);
  }}
}}
)",
                              codes.size(), model.mean_width));
  return true;
}

/// Adds @_put, which sets a dense input and any target means for it.
void add_put(Source& source, const Portable& model, std::span<const Index> mean_starts) {
  const bool has_codes = add_code_search(source, model, mean_starts);
  const bool has_bounds = excludes_any(model.bounds);
  if (has_bounds) source.table("bounds", model.bounds);
  std::vector<double> pairs;
  for (const Scale& scale : model.scales) append(pairs, {scale.center, scale.factor()});
  source.table("scales", pairs);
  source.function("\n$_SHARED void @_put(double x, float *inputs, long at) {\n" +
                  when(has_codes, "  @_search(x, inputs, at);\n") +
                  when(has_bounds, "  x = @_clamp(x, @_bounds + 2 * at);\n") +
                  R"(  x = (x - @_scales[2 * at]) * @_scales[2 * at + 1];
  inputs[at] = (float)(x != x ? 0 : x < -1e9 ? -1e9 : x > 1e9 ? 1e9 : x);
}
)");
}

std::string ramps_code(Source& source, const Portable& model) {
  std::vector<Index> sources;
  std::vector<float> ramps;
  for (const Portable::Ramp& ramp : model.ramps) {
    sources.push_back(ramp.source);
    append(ramps, {ramp.start, ramp.width, ramp.low, ramp.high});
  }
  source.table("sources", sources);
  source.table("ramps", ramps);
  return fmt::format(R"(  for (i = 0; i < {}; ++i) {{
    const float *ramp = @_ramps + 4 * i; /* Its start, width, least and most. */
    const float x = (inputs[@_sources[i]] - ramp[0]) / ramp[1];
    inputs[{} + i] = x < ramp[2] ? ramp[2] : x > ramp[3] ? ramp[3] : x;
  }}
)",
                     sources.size(), model.inputs - std::ssize(sources));
}

std::string tails_code(Index dense) {
  return fmt::format(R"(  for (i = 0; i < {0}; ++i) {{ /* Far out, an input grows as a logarithm. */
    const double x = (double)inputs[i];
    if (x > {1}) inputs[i] = (float)({1} + @_log(1 + x - {1}));
    if (x < -{1}) inputs[i] = (float)(-{1} - @_log(1 - x - {1}));
  }}
)",
                     dense, literal(static_cast<double>(TableEncoding::kLinearWithin)));
}

/// The part of @_encode for the numbers: their steps as a table, and a loop that takes them.
std::string numbers_code(Source& source, const Portable& model,
                         std::span<const Index> mean_starts) {
  add_put(source, model, mean_starts);
  std::string steps;  // Each is its kind plus 1, and a zero ends a column.
  std::vector<double> waves;
  std::set<FeatureStep::Kind> kinds;
  for (const InputColumns::Number& number : model.input_columns.numbers) {
    for (const FeatureStep& step : number.steps) {
      steps += static_cast<char>(static_cast<int>(step.kind) + 1);
      kinds.insert(step.kind);
      if (step.kind == FeatureStep::Kind::wave)
        append(waves, {step.period, step.quarter_turns / 4});
    }
    steps += '\0';
  }
  source.table("steps", steps);
  if (!waves.empty()) source.table("waves", waves);
  std::string code = when(!waves.empty(), "  const double *wave = @_waves;\n") +
                     R"(  const unsigned char *step = @_steps; /* A zero ends each column's. */
  long i, at = 0;
  for (i = 0; i < $_NUMBERS; ++i, ++step) {
    const double cell = @_cell(numbers, i);
    for (double x = cell; *step != 0; ++step) {
)";
  for (const FeatureStep::Kind kind : kinds)
    code += fmt::format("      if (*step == {}) {{ {} }}\n", static_cast<int>(kind) + 1,
                        step_code(kind));
  code += "    }\n  }\n";
  if (!model.ramps.empty()) code += ramps_code(source, model);
  return code + when(model.compresses, tails_code(std::ssize(model.scales)));
}

std::string first_sums_code(Source& source, const Portable& model) {
  source.table("first", model.first_sums);
  return fmt::format(R"(  long i, unit;
  for (unit = 0; unit < {0}; ++unit) {{
    double sum = @_first[{0}L * $_NUMBERS + unit];
    for (i = 0; i < $_NUMBERS; ++i) sum += @_first[unit * $_NUMBERS + i] * @_cell(numbers, i);
    inputs[unit] = (float)(sum < -1e38 ? -1e38 : sum > 1e38 ? 1e38 : sum);
  }}
)",
                     model.inputs);
}

/// Adds @_level. Returns where each category's spellings begin, and then where the last's end.
std::vector<Index> add_level_search(Source& source, const InputColumns& columns) {
  std::string spellings;
  std::vector<Index> offsets;
  std::vector<Index> levels;
  std::vector<Index> starts{0};
  for (const InputColumns::Category& category : columns.categories) {
    for (const auto& [spelling, level] : category.spellings) {
      if (level < 0 || spelling.find('\0') != spelling.npos) continue;
      offsets.push_back(std::ssize(spellings));
      spellings += spelling + '\0';
      levels.push_back(level);
    }
    starts.push_back(std::ssize(levels));
  }
  source.table("spellings", spellings);
  source.table("offsets", offsets);
  source.table("levels", levels);
  source.function(R"(
/* The level of a text among some spellings, which are in the order of their bytes, or -1. */
$_SHARED long @_level(const char *text, long first, long end) {
  while (first < end) {
    const long middle = first + (end - first) / 2;
    const unsigned char *known = @_spellings + @_offsets[middle];
    const unsigned char *given = (const unsigned char *)text;
    for (; *known != 0 && *known == *given; ++known) ++given;
    if (*known == *given) return @_levels[middle];
    if (*known < *given) first = middle + 1;
    else end = middle;
  }
  return -1;
}
)");
  return starts;
}

std::string categories_code(Source& source, const Portable& model,
                            std::span<const Index> mean_starts) {
  constexpr Index kFields = 6;
  const std::vector<Index> starts = add_level_search(source, model.input_columns);
  std::vector<Index> columns;
  for (std::size_t i = 0; i < model.input_columns.categories.size(); ++i) {
    const FeatureStep& step = model.input_columns.categories[i].step;
    append(columns,
           {starts[i], starts[i + 1], step.first_input, step.inputs, Index{-1}, Index{-1}});
  }
  bool has_means = false;
  for (std::size_t i = 0; i < model.means.size(); ++i) {
    const Index category = model.means[i].source - std::ssize(model.scales);
    if (category < 0) continue;
    has_means = true;
    columns[category * kFields + 4] = mean_starts[i];
    columns[category * kFields + 5] = model.means[i].first_input;
  }
  source.table("columns", columns);
  return fmt::format(
      R"(  for (long c = 0; c < $_CATEGORIES; ++c) {{
    /* The first of its spellings and their end, its first one-hot input and their count, and its
       first target mean and the input for that, or -1. */
    const int32_t *column = @_columns + {} * c;
    const long level = @_level(categories[c] ? categories[c] : "", column[0], column[1]);
    if (level < 0) continue;
    if (level < column[3]) inputs[column[2] + level] = 1;
{}  }}
)",
      kFields,
      when(has_means, fmt::format("    if (column[4] >= 0) @_copy(@_means + column[4] + level * "
                                  "{0}, {0}, inputs + column[5]);\n",
                                  model.mean_width)));
}

}  // namespace

bool looks_back(const Portable& model) {
  return std::ranges::any_of(model.input_columns.numbers, [](const InputColumns::Number& number) {
    return std::ranges::count(number.steps, FeatureStep::Kind::difference, &FeatureStep::kind) > 0;
  });
}

void add_encoder(Source& source, const Portable& model) {
  const std::vector<Index> mean_starts = add_means(source, model);
  std::string body = fmt::format("  @_clear(inputs, {});\n", model.inputs);
  if (model.input_columns.numbers.empty()) {
    body += "  (void)numbers;\n";
  } else {
    add_cell_readers(source, model.input_columns, !model.schema.recording);
    body += model.first_sums.empty() ? numbers_code(source, model, mean_starts)
                                     : first_sums_code(source, model);
  }
  body += model.input_columns.categories.empty() ? "  (void)categories;\n"
                                                 : categories_code(source, model, mean_starts);
  source.function(fmt::format(
      "\nstatic inline void @_encode(const double *numbers, const char *const *categories,\n"
      "    float *inputs{}) {{\n{}}}\n",
      when(looks_back(model), ", double *before, int started"), body));
}

}  // namespace shoal::c99
