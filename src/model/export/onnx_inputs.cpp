#include "model/export/onnx_inputs.h"

#include <numbers>
#include <numeric>

namespace shoal::onnx {
namespace {

bool is_no_date(const Feature& feature) {
  return feature.kind != FeatureKind::date;
}

Tensor refused_rows(const Tensor& x, const Inlets& inlets) {
  std::vector<double> floors;
  std::vector<bool> required;
  for (const Inlets::Number& number : inlets.numbers) {
    const PointTransform warp{number.feature.transform};
    floors.push_back(warp.takes(-1) ? -Packed::kLargest : warp.takes(0) ? -1 : 0);
    required.push_back(number.required);
  }
  const Tensor too_low = op(Type::flag, "LessOrEqual", {x, Operand(floors).beside(x)});
  const Tensor absent = op("And", {is_nan(x), flags(*x.graph, required)});
  return any(either(either(too_low, less(Packed::kLargest, x)), absent), 1);
}

Tensor transformed(Tensor x, const Inlets& inlets) {
  x = replace(
      x, inlets.which([](const Feature& own) { return PointTransform{own.transform}.is_log(); }),
      [&] { return op("Log", {x}); });
  x = replace(x, inlets.which([](const Feature& own) { return own.transform == Transform::log1p; }),
              [&] { return op("Log", {x + 1}); });
  return replace(
      x, inlets.which([](const Feature& own) { return takes_differences(own.transform); }), [&] {
        return x - concat({slice(x, 0, 0, 1), slice(x, 0, 0, -1)}, 0);
      });
}

Tensor dense_inputs(const Tensor& cells, const Inlets& inlets) {
  Dims columns;
  std::vector<double> speeds;
  std::vector<double> phases;
  std::vector<bool> is_wave;
  std::vector<bool> is_flag;
  for (Index column = 0; column < std::ssize(inlets.numbers); ++column) {
    const auto add = [&](double speed, double phase, bool flags_missing) {
      columns.push_back(column);
      speeds.push_back(speed);
      phases.push_back(phase);
      is_wave.push_back(speed > 0);
      is_flag.push_back(flags_missing);
    };
    const Feature& feature = inlets.numbers[column].feature;
    add(0, 0, false);
    for (const double period : feature.periods) {
      for (const double phase : {0.0, std::numbers::pi / 2})
        add(2 * std::numbers::pi / period, phase, false);
    }
    if (feature.missing > 0) add(0, 0, true);
  }
  Tensor x = transformed(cells, inlets);
  if (columns.size() > inlets.numbers.size()) x = gather(x, 1, columns);
  x = replace(x, is_wave, [&] { return op("Sin", {x * speeds + phases}); });
  return replace(x, is_flag, [&] { return cast(is_nan(gather(cells, 1, columns)), Type::f64); });
}

Tensor one_hot_inputs(const Tensor& texts, const Inlets::Category& category, bool carries) {
  std::vector<std::string> spellings;
  Dims levels;
  for (const auto& [spelling, level] : category.spellings) {
    spellings.push_back(spelling);
    levels.push_back(level);
  }
  const Tensor level =
      op(Type::i64, "LabelEncoder", {texts},
         {Attribute::texts("keys_strings", spellings), Attribute::wholes("values_int64s", levels),
          Attribute::whole("default_int64", Inlets::kUnknown)});
  std::vector<double> all(category.levels);
  std::iota(all.begin(), all.end(), 0);
  const Tensor hot = cast(equal(level, all), Type::f32);
  return carries ? where(equal(level, Inlets::kCarried), kNoValue, hot) : hot;
}

Encoded read_frames(Graph& graph, const RecordingForm& form) {
  const Tensor frames =
      cast(graph.input("frames", Type::f32, {Graph::kRows, form.width}), Type::f64);
  const Tensor steps =
      form.stack == 1 ? frames
                      : reshape(windows_of(frames, form.stack, 0, form.stack), {-1, form.inputs()});
  return {steps, steps, {}, any(is_beyond(steps, Packed::kLargest), 1)};
}

}  // namespace

Encoded read_table(Graph& graph, const Schema& schema, const Inlets& inlets) {
  if (schema.recording) return read_frames(graph, *schema.recording);
  Encoded table;
  if (!inlets.numbers.empty()) {
    Tensor x = graph.input("numbers", Type::f64, {Graph::kRows, std::ssize(inlets.numbers)});
    const std::vector<bool> plain = inlets.which(is_no_date);
    for (const double sentinel : inlets.sentinels)
      x = replace(x, plain, [&] { return where(equal(x, sentinel), kNoValue, x); });
    for (const Inlets::DateMark& mark : inlets.date_marks) {
      std::vector<bool> column(inlets.numbers.size());
      column[mark.number] = true;
      x = replace(x, column, [&] { return where(equal(x, mark.day), kNoValue, x); });
    }
    table.refused = refused_rows(x, inlets);
    table.cells = replace(x, plain, [&] {
      const Tensor large = x * Inlets::kRounder;
      return (x + large) - large;
    });
    table.dense = dense_inputs(table.cells, inlets);
  }
  if (inlets.categories.empty()) return table;
  const Index count = std::ssize(inlets.categories);
  const Tensor texts = graph.input("categories", Type::text, {Graph::kRows, count});
  std::vector<Tensor> parts;
  for (Index i = 0; i < count; ++i) {
    if (inlets.categories[i].levels > 0)
      parts.push_back(
          one_hot_inputs(gather(texts, 1, {i}), inlets.categories[i], schema.forecasts()));
  }
  table.one_hot = concat(parts, 1);
  return table;
}

Tensor standardised(const Tensor& x, std::span<const Scale> scales) {
  std::vector<double> centers;
  std::vector<double> factors;
  for (const Scale& scale : scales) {
    centers.push_back(scale.center);
    factors.push_back(scale.factor());
  }
  // What Clip makes of NaN differs between runtimes.
  return where(is_nan(x), x, clip((x - centers) * factors, -Scaler::kFarthest, Scaler::kFarthest));
}

Tensor windows_of(const Tensor& x, Index count, Index before, Index stride) {
  const Tensor shape = op(Type::i64, "Shape", {x});
  const auto whole = [&](Index value) { return Operand(static_cast<double>(value)).beside(shape); };
  const Tensor rows = op("Gather", {shape, whole(0)});
  Dims offsets(count);
  std::iota(offsets.begin(), offsets.end(), -before);
  const Tensor places =
      reshape(op("Range", {whole(0), rows, whole(stride)}), {-1, 1}) + x.graph->wholes(offsets);
  return op("Gather", {x, op("Clip", {places, whole(0), rows - 1})});
}

}  // namespace shoal::onnx
