#include <algorithm>
#include <cstdint>

#include "base/append.h"
#include "model/export/c_parts.h"

namespace shoal::c99 {
namespace {

/// The bits of the table `kinds`.
enum ColumnBit : std::uint8_t { kLog = 1, kLog1p = 2, kDifference = 4, kDate = 8, kFlagged = 16 };

int bits_of(const Feature& feature) {
  return (PointTransform{feature.transform}.is_log() ? kLog : 0) |
         (feature.transform == Transform::log1p ? kLog1p : 0) |
         (takes_differences(feature.transform) ? kDifference : 0) |
         (feature.kind == FeatureKind::date ? kDate : 0) | (feature.missing > 0 ? kFlagged : 0);
}

/// Writes the code for the kinds of column that some number has.
class NumberCode {
 public:
  NumberCode(Source& source, const Inlets& inlets) : source_(source), inlets_(inlets) {
    std::string kinds;
    for (const Inlets::Number& number : inlets.numbers) {
      kinds += static_cast<char>(bits_of(number.feature));
      all_bits_ |= kinds.back();
    }
    if (all_bits_ != 0) source.table("kinds", kinds);
  }

  void add_readers(bool rounds) const {
    std::string date_marks;
    for (const auto& [number, day] : inlets_.date_marks)
      date_marks +=
          fmt::format("  if (i == {} && x == {}) return @_nan();\n", number, literal(day));
    std::string sentinels;
    for (const double sentinel : inlets_.sentinels)
      sentinels += fmt::format("  if (x == {}) return @_nan();\n", literal(sentinel));
    source_.function(
        "\n/* To the digits that training saw. */\n"
        "static inline double @_cell(const double *numbers, long i) {\n"
        "  const double x = numbers[i];\n" +
        date_marks + line(kDate, "  if (", ") return x; /* A date. */\n") + sentinels +
        (rounds ? fmt::format("  return (x + x * {0}) - x * {0};\n", Inlets::kRounder)
                : "  return (double)(float)x;\n") +
        "}\n");
    source_.function(
        "\nstatic inline int @_accepts(const double *numbers) {\n"
        "  long i;\n"
        "  for (i = 0; i < $_NUMBERS; ++i) {\n"
        "    const double x = @_cell(numbers, i);\n"
        "    if (numbers[i] < -1e100 || numbers[i] > 1e100) return 0;\n" +
        std::string(inlets_.numbers.front().required ? "    if (x != x) return 0;\n"
                                                     : "    if (x != x) continue;\n") +
        line(kLog, "    if ((", ") && x <= 0) return 0;\n") +
        line(kLog1p, "    if ((", ") && x <= -1) return 0;\n") + "  }\n  return 1;\n}\n");
  }

  /// The part of @_encode for the numbers.
  [[nodiscard]] std::string scaled(std::span<const Scale> scales) const {
    std::vector<double> pairs;
    for (const Scale& scale : scales) append(pairs, {scale.center, scale.factor()});
    source_.table("scales", pairs);
    source_.function(R"(
static inline float @_scale(double x, long input) {
  x = (x - @_scales[2 * input]) * @_scales[2 * input + 1];
  return (float)(x != x ? 0 : x < -1e9 ? -1e9 : x > 1e9 ? 1e9 : x);
}
)");
    std::vector<double> periods;
    for (const Inlets::Number& number : inlets_.numbers) {
      append(periods, number.feature.periods);
      if (number.feature.kind == FeatureKind::date) periods.push_back(0);
    }
    if (!periods.empty()) source_.table("periods", periods);
    return when(!periods.empty(), "  const double *period = @_periods;\n") +
           "  long i, at = 0;\n"
           "  for (i = 0; i < $_NUMBERS; ++i) {\n"
           "    const double cell = @_cell(numbers, i);\n"
           "    double x = cell;\n" +
           line(kLog, "    if (", ") x = @_log(x);\n") +
           line(kLog1p, "    if (", ") x = @_log(x + 1);\n") + line(kDifference, "    if (", R"() {
      const double last = started ? before[i] : x;
      before[i] = x;
      x -= last;
    }
)") + "    inputs[at] = @_scale(x, at);\n    ++at;\n" +
           line(kDate, "    if (", R"() {
      for (; *period > 0; ++period, at += 2) {
        inputs[at] = @_scale(@_sine(x / *period), at);
        inputs[at + 1] = @_scale(@_sine(x / *period + 0.25), at + 1);
      }
      ++period;
    }
)") + line(kFlagged, "    if (", R"() {
      inputs[at] = @_scale(cell != cell, at);
      ++at;
    }
)") + "  }\n";
  }

 private:
  /// A test of `bit` between two texts, if any column has it.
  [[nodiscard]] std::string line(int bit, std::string_view before, std::string_view after) const {
    return when((all_bits_ & bit) != 0, fmt::format("{}@_kinds[i] & {}{}", before, bit, after));
  }

  Source& source_;
  const Inlets& inlets_;
  int all_bits_ = 0;
};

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
  Index first = model.schema.dense_inputs();
  for (const Inlets::Category& category : model.inlets.categories) {
    for (const auto& [spelling, level] : category.spellings) {
      if (level == Inlets::kUnknown || spelling.find('\0') != spelling.npos) continue;
      spellings += spelling + '\0';
      units.push_back(first + level);
    }
    units.push_back(-1);
    first += category.levels;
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
                     first - dense);
}

}  // namespace

bool looks_back(const Portable& model) {
  return std::ranges::any_of(model.schema.features, takes_differences, &Feature::transform);
}

void add_encoder(Source& source, const Portable& model) {
  std::string body = "  (void)numbers;\n";
  if (!model.inlets.numbers.empty()) {
    const NumberCode numbers(source, model.inlets);
    numbers.add_readers(!model.schema.recording);
    body = model.first_sums.empty() ? numbers.scaled(model.scales) : first_sums_code(source, model);
  }
  body +=
      model.inlets.categories.empty() ? "  (void)categories;\n" : categories_code(source, model);
  source.function(fmt::format(
      "\nstatic inline void @_encode(const double *numbers, const char *const *categories,\n"
      "    float *inputs{}) {{\n{}}}\n",
      when(looks_back(model), ", double *before, int started"), body));
}

}  // namespace shoal::c99
