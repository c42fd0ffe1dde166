#include <algorithm>
#include <set>

#include "base/append.h"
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
      return "@_put(@_sine(x / wave[0] + wave[1]), inputs, at++); wave += 2;";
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

/// The part of @_encode for the numbers: their steps as a table, and a loop that takes them.
std::string numbers_code(Source& source, const Portable& model) {
  std::vector<double> pairs;
  for (const Scale& scale : model.scales) append(pairs, {scale.center, scale.factor()});
  source.table("scales", pairs);
  source.function(R"(
static inline void @_put(double x, float *inputs, long at) {
  x = (x - @_scales[2 * at]) * @_scales[2 * at + 1];
  inputs[at] = (float)(x != x ? 0 : x < -1e9 ? -1e9 : x > 1e9 ? 1e9 : x);
}
)");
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
  return code + "    }\n  }\n";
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
                     model.arch.inputs());
}

std::string categories_code(Source& source, const Portable& model) {
  std::string spellings;
  std::vector<Index> units;
  for (const InputColumns::Category& category : model.input_columns.categories) {
    for (const auto& [spelling, level] : category.spellings) {
      if (level == InputColumns::kUnknown || spelling.find('\0') != spelling.npos) continue;
      spellings += spelling + '\0';
      units.push_back(category.step.first_input + level);
    }
    units.push_back(-1);
  }
  source.table("spellings", spellings);
  source.table("units", units);
  source.function(R"(
/* Each spelling ends in a zero and has its input among the units, where -1 ends a column. */
static inline void @_match(const char *const *categories, float *inputs) {
  const unsigned char *known = @_spellings;
  const int32_t *unit = @_units;
  long column, i;
  for (column = 0; column < $_CATEGORIES; ++column, ++unit) {
    const char *text = categories[column] ? categories[column] : "";
    for (; *unit >= 0; ++unit) {
      for (i = 0; known[i] != 0 && known[i] == (unsigned char)text[i];) ++i;
      if (known[i] == 0 && text[i] == 0) inputs[*unit] = 1;
      while (*known++ != 0) continue;
    }
  }
}
)");
  const Index dense = model.schema.dense_inputs();
  return fmt::format("  @_clear(inputs + {}, {});\n  @_match(categories, inputs);\n", dense,
                     model.schema.inputs() - dense);
}

}  // namespace

bool looks_back(const Portable& model) {
  return std::ranges::any_of(model.input_columns.numbers, [](const InputColumns::Number& number) {
    return std::ranges::count(number.steps, FeatureStep::Kind::difference, &FeatureStep::kind) > 0;
  });
}

void add_encoder(Source& source, const Portable& model) {
  std::string body = "  (void)numbers;\n";
  if (!model.input_columns.numbers.empty()) {
    add_cell_readers(source, model.input_columns, !model.schema.recording);
    body = model.first_sums.empty() ? numbers_code(source, model) : first_sums_code(source, model);
  }
  body += model.input_columns.categories.empty() ? "  (void)categories;\n"
                                                 : categories_code(source, model);
  source.function(fmt::format(
      "\nstatic inline void @_encode(const double *numbers, const char *const *categories,\n"
      "    float *inputs{}) {{\n{}}}\n",
      when(looks_back(model), ", double *before, int started"), body));
}

}  // namespace shoal::c99
