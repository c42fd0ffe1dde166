#include "model/export/onnx_inputs.h"

#include <numbers>
#include <numeric>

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

/// Near a zero it rounds as date_wave() does, since a ramp may lie there. A runtime's Sin need not.
Tensor sine_of_turns(const Tensor& turns) {
  constexpr double kRestOfPi = 1.2246467991473532e-16;  // Beyond what a double holds.
  const Tensor halves = floor(turns * 2 + 0.5);
  const Tensor angle = (turns * 2 - halves) * std::numbers::pi - halves * kRestOfPi;
  return op("Sin", {angle}) * (1 - mod(halves, 2) * 2);
}

/// The result of one kind of step for every input, given each input's step, value `x` and cell.
Tensor step_result(FeatureStep::Kind kind, std::span<const FeatureStep> steps, const Tensor& x,
                   const Tensor& cells) {
  using Kind = FeatureStep::Kind;
  switch (kind) {
    case Kind::log:
      return op("Log", {x});
    case Kind::log1p:
      return op("Log", {x + 1});
    case Kind::difference:
      return x - concat({slice(x, 0, 0, 1), slice(x, 0, 0, -1)}, 0);
    case Kind::wave: {
      std::vector<double> periods;
      std::vector<double> phases;
      for (const FeatureStep& step : steps) {
        periods.push_back(step.period > 0 ? step.period : 1);
        phases.push_back(step.quarter_turns / 4);
      }
      const Tensor rest = op("Mod", {x, Operand(periods).beside(x)}, {Attribute::whole("fmod", 1)});
      return sine_of_turns(rest / periods + phases);
    }
    case Kind::missing_flag:
      return cast(is_nan(cells), Type::f64);
    case Kind::value:
    case Kind::one_hot:
      break;  // See one_hot_inputs().
  }
  return x;
}

/// Gives each of the `count` inputs a copy of its cell, and then takes the steps kind by kind.
Tensor dense_inputs(Tensor cells, const InputColumns& columns, Index count) {
  std::map<FeatureStep::Kind, std::vector<FeatureStep>> by_kind;  // With a step for each input.
  Dims sources;
  for (Index column = 0; column < std::ssize(columns.numbers); ++column) {
    const std::vector<FeatureStep>& steps = columns.numbers[column].steps;
    for (const FeatureStep& last : steps) {
      if (last.replaces_value()) continue;
      sources.push_back(column);
      for (const FeatureStep& step : steps) {
        if (step.kind != FeatureStep::Kind::value && (step.replaces_value() || &step == &last))
          by_kind.try_emplace(step.kind, count).first->second[last.first_input] = step;
      }
    }
  }
  if (count != std::ssize(columns.numbers) || sources.back() != count - 1)
    cells = gather(cells, 1, sources);
  Tensor x = cells;
  for (const auto& one : by_kind) {
    std::vector<bool> mask(count);
    for (Index i = 0; i < count; ++i) mask[i] = one.second[i].kind == one.first;
    x = replace(x, mask, [&] { return step_result(one.first, one.second, x, cells); });
  }
  return x;
}

Tensor levels_of(const Tensor& texts, const InputColumns::Category& category) {
  std::vector<std::string> spellings;
  Dims levels;
  for (const auto& [spelling, level] : category.spellings) {
    spellings.push_back(spelling);
    levels.push_back(level);
  }
  return op(
      Type::i64, "LabelEncoder", {texts},
      {Attribute::texts("keys_strings", spellings), Attribute::wholes("values_int64s", levels),
       Attribute::whole("default_int64", InputColumns::kUnknown)});
}

Tensor one_hot_inputs(const Tensor& level, const InputColumns::Category& category) {
  std::vector<double> all(category.step.inputs);
  std::iota(all.begin(), all.end(), 0);
  Tensor hot = cast(equal(level, all), Type::f32);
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
    if (const Index count = schema.dense_inputs(); count > 0)
      table.dense = dense_inputs(table.cells, columns, count);
  }
  if (columns.categories.empty()) return table;
  const Index count = std::ssize(columns.categories);
  const Tensor texts = graph.input("categories", Type::text, {Graph::kRows, count});
  std::vector<Tensor> parts;
  for (Index i = 0; i < count; ++i) {
    const InputColumns::Category& category = columns.categories[i];
    table.levels.push_back(category.values.empty() ? Tensor()
                                                   : levels_of(gather(texts, 1, {i}), category));
    if (category.step.inputs > 0) parts.push_back(one_hot_inputs(table.levels.back(), category));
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
