#include "api/apply/table_application.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/apply/forecast_table.h"
#include "api/report/score_report.h"
#include "base/append.h"
#include "data/series/panel.h"
#include "data/table/far_cells.h"
#include "model/table/scoring.h"

namespace shoal {

TableApplication::TableApplication(ModelInput& input)
    : input_(input),
      model_(input.model),
      frame_(*input.data->frame),
      groups_(input.data->groups),
      predictor_(input.data->encoder, input.engine.device, input.engine.pool) {
  check_device(model_, input.engine.gpu() != nullptr);
  input.engine.fit_width([&] {
    const Index rows = std::min(frame_.rows, input.engine.pool.width() * Predictor::kMostChunkRows);
    Index weights = 0;
    for (const Variant& variant : model_.variants)
      weights = std::max(weights, variant.member().arch().weights() * model_.runs);
    return sizeof(float) *
           static_cast<double>(rows * model_.schema.inputs() +
                               weights *
                                   std::min<Index>(groups_.size(), input.engine.pool.width()));
  });
  std::vector<std::string> unknown;
  std::vector<std::string> untrained;
  Index other_rows = 0;
  for (Index group = 0; group < groups_.size(); ++group) {
    const GroupModel* trained = model_.find(input.chosen ? *input.chosen : groups_.id(group));
    entries_.push_back(trained != nullptr && trained->is_trained() ? trained : nullptr);
    if (entries_.back() == nullptr) {
      rows_without_net_ += groups_.row_count(group);
      (trained == nullptr ? unknown : untrained)
          .emplace_back(trained == nullptr ? groups_.id(group) : trained->id);
    } else if (trained->id != groups_.id(group)) {
      other_rows += groups_.row_count(group);
    }
  }
  if (other_rows > 0 && input_.has_ids() && !model_.schema.by.empty()) {
    input.warnings.push_back(fmt::format("{}: the net of {} was also used for {} of other ids",
                                         frame_.source, quote(*input.chosen),
                                         count_of(other_rows, "row")));
  }
  if (rows_without_net_ == 0) return;

  std::string problem =
      fmt::format("{}: there is no net for {}", frame_.source, count_of(rows_without_net_, "row"));
  if (!unknown.empty())
    problem += fmt::format("; training never saw the id {} (train with --init to add ids)",
                           quote_some(unknown, 5));
  if (!untrained.empty())
    problem += fmt::format("; none could be trained for {} (shoal info says why)",
                           quote_some(untrained, 5));
  if (rows_without_net_ == frame_.rows && !frame_.whole) throw Error(problem);
  input.warn_or_fail(problem);
}

void TableApplication::for_each_group(
    const std::function<void(Index group, const GroupModel&)>& body) const {
  const std::vector<Index> order = groups_.longest_first();
  FarCells far(input_.data->encoder);
  input_.engine.pool.for_each(groups_.size(), [&](Index i) {
    const GroupModel* trained = entries_[order[i]];
    if (trained == nullptr) return;
    body(order[i], *trained);
    if (!model_.schema.is_robust) return;
    const std::vector<Index> rows = groups_.rows(order[i]);
    far.add_features(rows, trained->table->scaling);
    if (!input_.data->encoder.fitted_targets().empty())
      far.add_targets(rows, trained->table->scaling);
  });
  append(input_.warnings, far.warnings(Use::predict));
}

std::vector<QuantileLevel> TableApplication::quantile_levels() {
  std::vector<QuantileLevel> levels = levels_of(input_.settings);
  if (levels.empty()) return levels;
  const auto has_none = [](const GroupModel& group) {
    return std::ranges::all_of(group.table->errors, &ErrorQuantiles::empty);
  };
  if (input_.asks_for_quantiles && std::ranges::all_of(model_.groups, has_none)) {
    fail(
        "--quantiles come from the errors on held-out rows, and this model has kept none; train it "
        "again on enough rows, with a --validate above 0");
  }
  std::set<std::string> bare;
  for (const GroupModel* group : entries_) {
    if (group != nullptr &&
        (has_none(*group) || std::ranges::any_of(group->table->errors, &ErrorQuantiles::empty)))
      bare.insert(group->id);
  }
  if (!bare.empty()) {
    input_.warn_or_fail(fmt::format(
        "quantiles are empty{}, since training held out too few rows to measure the errors",
        model_.schema.by.empty() ? ""
                                 : " for " + quote_some(std::vector(bare.begin(), bare.end()), 5)));
  }
  return levels;
}

std::vector<Index> TableApplication::answered_ends(Index group) const {
  std::vector<Index> ends = input_.data->encoder.ends(groups_.rows(group));
  ends.erase(ends.begin(), ends.begin() + input_.data->encoder.shape().lead);
  return ends;
}

Answers TableApplication::predict(std::span<const QuantileLevel> levels) {
  const Schema& schema = input_.data->schema();
  std::vector<Column> answers = answer_columns(schema, frame_.rows, levels);
  std::atomic<Index> unanswered{0};
  for_each_group([&](Index group, const GroupModel& trained) {
    const std::vector<ErrorQuantiles>& errors = trained.table->errors;
    predictor_.predict(trained.member(), trained.table->scaling, answered_ends(group),
                       [&](Index row, std::span<const double> values) {
                         if (std::ranges::any_of(values, [](double x) { return std::isnan(x); }))
                           ++unanswered;
                         set_answers(schema, values, errors, levels, row, answers);
                       });
  });
  if (unanswered > 0) {
    input_.warn_or_fail(
        fmt::format("{}: a prediction is empty in {}, since the id had no value of that target to "
                    "train on, or its net overflowed",
                    frame_.source, count_of(unanswered, "row")));
  }

  Frame result = input_.leading_columns();
  std::ranges::move(answers, std::back_inserter(result.columns));
  input_.answer_repeats(result);
  return {std::move(result), rows_without_net_};
}

Answers TableApplication::forecast(const Data* future) {
  input_.settings.refuse_forecast_options("this model's target holds classes");
  if (future != nullptr)
    fail_usage("--future is for forecasts of numbers, and this model's target holds classes");
  static_cast<void>(input_.horizon());
  const Panel panel(*input_.data, Gaps::skip);
  std::vector<Index> last_rows;
  std::vector<Tick> next_ticks;
  for (const Index group : groups_.sorted()) {
    const Series series = panel.series_to_forecast(group);
    if (series.history == 0) continue;
    last_rows.push_back(series.rows[series.history - 1]);
    next_ticks.push_back(series.ticks[series.ahead.front()]);
  }
  if (last_rows.empty()) fail("{}: no row has a target to forecast from", frame_.source);
  // Read for a forecast, each row's answer is about the row after it.
  Frame result = predict().table.select(last_rows);
  std::ranges::move(input_.data->times->write(next_ticks),
                    result.columns.begin() + std::ssize(model_.schema.by));
  return {std::move(result), rows_without_net_};
}

Report TableApplication::evaluate() {
  const std::optional<Tick> start = input_.start();
  const std::vector<QuantileLevel> levels = quantile_levels();
  const Encoder& encoder = input_.data->encoder;
  std::vector<IdScore> scores(groups_.size());
  std::atomic<Index> unanswered{0};
  for_each_group([&](Index group, const GroupModel& trained) {
    std::vector<Index> rows = encoder.usable(groups_.rows(group));
    std::erase_if(rows,
                  [&](Index row) { return start && input_.data->times->ticks()[row] < *start; });
    // An imported net has no training rows for a baseline, so these serve.
    Scaling scaling = trained.table->scaling;
    if (trained.is_imported())
      scaling.baseline = encoder.measure(rows, false, input_.engine.pool).baseline;
    const Index usable = std::ssize(rows);
    if (model_.traits().is_sequential) rows = groups_.rows(group);
    IdScore& own = scores[group] = {.id = std::string(groups_.id(group))};
    if (levels.empty()) {
      own.score = score(trained.member(), scaling, rows);
    } else {
      const std::vector<double> answers = predictor_.answers(trained.member(), scaling, rows);
      own.score = score_answers(encoder, scaling, rows, answers);
      own.quantiles = score_quantiles(encoder, trained.table->errors, levels, rows, answers);
    }
    unanswered += usable - own.score.rows;
  });
  if (unanswered > 0) {
    input_.warn_or_fail(fmt::format("{}: the scores leave out {} on which the net overflowed",
                                    frame_.source, count_of(unanswered, model_.schema.example())));
  }
  std::erase_if(scores, [](const IdScore& one) { return one.score.rows == 0; });
  if (scores.empty()) fail("{}: no row has both a target and a net", frame_.source);
  std::ranges::sort(scores, {}, &IdScore::id);
  Evaluation evaluation{.overall = {},
                        .ids = {},
                        .rows_without_net = rows_without_net_,
                        .rows_unusable = input_.rows_unusable(),
                        .levels = levels,
                        .quantiles = std::vector<QuantileSums>(model_.schema.targets.size())};
  for (const IdScore& one : scores) {
    evaluation.overall += one.score;
    for (std::size_t t = 0; t < one.quantiles.size(); ++t)
      evaluation.quantiles[t] += one.quantiles[t];
  }
  if (input_.has_ids() && !model_.schema.by.empty()) evaluation.ids = std::move(scores);
  return input_.report_of(std::move(evaluation));
}

}  // namespace shoal
