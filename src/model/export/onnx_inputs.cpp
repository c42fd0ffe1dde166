#include "model/export/onnx_inputs.h"

#include <numbers>
#include <numeric>
#include <set>

namespace shoal::onnx {
namespace {

Tensor refused_rows(const Tensor& x, const InputColumns& columns) {
  std::vector<double> floors;
  std::vector<bool> required;
  for (const InputColumns::Number& number : columns.numbers) {
    floors.push_back(number.lower_limit());
    required.push_back(number.required);
  }
  const Tensor too_low = op(Type::flag, "LessOrEqual", {x, Operand(floors).beside(x)});
  const Tensor absent = op("And", {is_nan(x), flags(*x.graph, required)});
  return any(either(either(too_low, less(Packed::kLargest, x)), absent), 1);
}

/// The result of one kind of step in every column of `x`. `steps` has one for each column, and
/// `sources` says which of the `cells` each input comes from.
Tensor step_result(FeatureStep::Kind kind, std::span<const FeatureStep> steps, const Tensor& x,
                   const Tensor& cells, const Dims& sources) {
  using Kind = FeatureStep::Kind;
  switch (kind) {
    case Kind::log:
      return op("Log", {x});
    case Kind::log1p:
      return op("Log", {x + 1});
    case Kind::difference:
      return x - concat({slice(x, 0, 0, 1), slice(x, 0, 0, -1)}, 0);
    case Kind::wave: {
      std::vector<double> speeds;
      std::vector<double> phases;
      for (const FeatureStep& step : steps) {
        speeds.push_back(step.period > 0 ? 2 * std::numbers::pi / step.period : 0);
        phases.push_back(step.quarter_turns * std::numbers::pi / 2);
      }
      return op("Sin", {x * speeds + phases});
    }
    case Kind::missing_flag:
      return cast(is_nan(gather(cells, 1, sources)), Type::f64);
    case Kind::value:
    case Kind::one_hot:
      break;  // See one_hot_inputs().
  }
  return x;
}

/// Takes the steps kind by kind, each in all of its columns at once. Empty if they make no input.
Tensor dense_inputs(const Tensor& cells, const InputColumns& columns) {
  using Kind = FeatureStep::Kind;
  const Index count = std::ssize(columns.numbers);
  std::map<Kind, std::vector<FeatureStep>> replacing;  // With a step for each number.
  std::vector<FeatureStep> making;
  std::set<Kind> making_kinds;
  Dims sources;
  for (Index column = 0; column < count; ++column) {
    for (const FeatureStep& step : columns.numbers[column].steps) {
      if (step.replaces_value()) {
        replacing.try_emplace(step.kind, count).first->second[column] = step;
        continue;
      }
      making.push_back(step);
      making_kinds.insert(step.kind);
      sources.push_back(column);
    }
  }
  if (making.empty()) return {};
  Tensor x = cells;
  const auto take = [&](Kind kind, std::span<const FeatureStep> steps) {
    if (kind == Kind::value) return;
    std::vector<bool> mask;
    for (const FeatureStep& step : steps) mask.push_back(step.kind == kind);
    x = replace(x, mask, [&] { return step_result(kind, steps, x, cells, sources); });
  };
  for (const auto& [kind, steps] : replacing) take(kind, steps);
  if (std::ssize(sources) != count || sources.back() != count - 1) x = gather(x, 1, sources);
  for (const Kind kind : making_kinds) take(kind, making);
  return x;
}

Tensor one_hot_inputs(const Tensor& texts, const InputColumns::Category& category) {
  std::vector<std::string> spellings;
  Dims levels;
  for (const auto& [spelling, level] : category.spellings) {
    spellings.push_back(spelling);
    levels.push_back(level);
  }
  const Tensor level =
      op(Type::i64, "LabelEncoder", {texts},
         {Attribute::texts("keys_strings", spellings), Attribute::wholes("values_int64s", levels),
          Attribute::whole("default_int64", InputColumns::kUnknown)});
  std::vector<double> all(category.step.inputs);
  std::iota(all.begin(), all.end(), 0);
  const Tensor hot = cast(equal(level, all), Type::f32);
  if (category.step.imputation == Imputation::mean) return hot;
  return where(equal(level, InputColumns::kCarried), kNoValue, hot);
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

Encoded read_table(Graph& graph, const Schema& schema, const InputColumns& columns) {
  if (schema.recording) return read_frames(graph, *schema.recording);
  Encoded table;
  if (!columns.numbers.empty()) {
    Tensor x = graph.input("numbers", Type::f64, {Graph::kRows, std::ssize(columns.numbers)});
    std::vector<bool> plain;
    plain.reserve(columns.numbers.size());
    for (const InputColumns::Number& number : columns.numbers) plain.push_back(!number.is_date);
    for (const double sentinel : columns.sentinels)
      x = replace(x, plain, [&] { return where(equal(x, sentinel), kNoValue, x); });
    for (const InputColumns::DateMark& mark : columns.date_marks) {
      std::vector<bool> column(columns.numbers.size());
      column[mark.number] = true;
      x = replace(x, column, [&] { return where(equal(x, mark.day), kNoValue, x); });
    }
    table.refused = refused_rows(x, columns);
    table.cells = replace(x, plain, [&] {
      const Tensor large = x * InputColumns::kRounder;
      return (x + large) - large;
    });
    table.dense = dense_inputs(table.cells, columns);
  }
  if (columns.categories.empty()) return table;
  const Index count = std::ssize(columns.categories);
  const Tensor texts = graph.input("categories", Type::text, {Graph::kRows, count});
  std::vector<Tensor> parts;
  for (Index i = 0; i < count; ++i) {
    if (columns.categories[i].step.inputs > 0)
      parts.push_back(one_hot_inputs(gather(texts, 1, {i}), columns.categories[i]));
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
