#include "api/apply.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "api/answer_columns.h"
#include "data/series/panel.h"
#include "model/members/encog/encog_model.h"

namespace shoal {

Application::Application(ModelInput& input)
    : input_(input),
      model_(input.model),
      frame_(*input.data->frame),
      groups_(input.data->groups),
      predictor_(input.data->encoder, input.engine.device, input.engine.pool,
                 model_.encog ? &*model_.encog : nullptr) {
  check_encog_device(model_, input.engine.gpu() != nullptr);
  input.engine.fit_width([&] {
    const Index rows = std::min(frame_.rows, input.engine.pool.width() * Predictor::kMostChunkRows);
    Index weights = 0;
    for (const Variant& variant : model_.variants)
      weights = std::max(weights, variant.arch.weights() * model_.members);
    return sizeof(float) *
           static_cast<double>(rows * model_.schema.inputs() +
                               weights *
                                   std::min<Index>(groups_.size(), input.engine.pool.width()));
  });
  std::vector<std::string> unknown;
  std::vector<std::string> untrained;
  Index other_rows = 0;
  for (Index group = 0; group < groups_.size(); ++group) {
    const Entry* entry = model_.find(input.chosen ? *input.chosen : groups_.id(group));
    entries_.push_back(entry != nullptr && entry->can_predict() ? entry : nullptr);
    if (entries_.back() == nullptr) {
      rows_without_net_ += groups_.row_count(group);
      (entry == nullptr ? unknown : untrained)
          .emplace_back(entry == nullptr ? groups_.id(group) : entry->id);
    } else if (entry->id != groups_.id(group)) {
      other_rows += groups_.row_count(group);
    }
  }
  if (model_.schema.by_position && entries_.front() != nullptr) {
    adapted_ =
        model_.encog ? encog_entry_for(model_, input.data->encoder, false) : *entries_.front();
    entries_.front() = &adapted_;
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
  if (rows_without_net_ == frame_.rows) throw Error(problem);
  input.warn_or_fail(problem);
}

void Application::for_each_net(const std::function<void(Index group, const Entry&)>& body) const {
  const std::vector<Index> order = groups_.longest_first();
  input_.engine.pool.for_each(groups_.size(), [&](Index i) {
    if (const Entry* entry = entries_[order[i]]) body(order[i], *entry);
  });
}

Frame Application::predict() {
  const Schema& schema = model_.schema;
  std::vector<Column> answers = answer_columns(schema, frame_.rows);
  std::atomic<Index> unanswered{0};
  const auto store = [&](Index row, std::span<const double> values) {
    if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) ++unanswered;
    const std::size_t first = schema.task == Task::classification ? schema.targets.size() : 0;
    for (std::size_t i = 0; i < values.size(); ++i)
      answers[first + i].numbers[row] = Packed(values[i]);
    for (std::size_t t = 0; t < first; ++t) {
      const auto own = values.first(schema.targets[t].answers());
      if (!std::isnan(own.front()))
        answers[t].codes[row] = static_cast<Dictionary::Code>(best_class(own));
      values = values.subspan(own.size());
    }
  };
  for_each_net([&](Index group, const Entry& entry) {
    const std::vector<Index> rows = input_.data->encoder.ends(groups_.rows(group));
    predictor_.predict(model_.arch(entry), entry,
                       std::span(rows).subspan(input_.data->encoder.shape().lead), store);
  });
  if (unanswered > 0) {
    input_.warn_or_fail(
        fmt::format("{}: a prediction is empty in {}, since the id had no value of that target to "
                    "train on, or its net overflowed",
                    frame_.source, count_of(unanswered, "row")));
  }

  Frame result = input_.leading_columns();
  std::ranges::move(answers, std::back_inserter(result.columns));
  return result;
}

Frame Application::forecast() {
  const Panel panel(*input_.data, Gaps::skip);
  std::vector<Index> last_rows;
  std::vector<Tick> next_ticks;
  for (const Index group : groups_.sorted()) {
    const Series series = panel.series(group);
    if (series.history == 0) continue;
    last_rows.push_back(series.rows[series.history - 1]);
    next_ticks.push_back(series.ticks[series.history]);
  }
  if (last_rows.empty()) fail("{}: no row has a target to forecast from", frame_.source);
  // Read for a forecast, each row's answer is about the row after it.
  Frame result = predict().select(last_rows);
  std::ranges::move(input_.data->times->write(next_ticks),
                    result.columns.begin() + std::ssize(model_.schema.by));
  return result;
}

Evaluation Application::evaluate() {
  return evaluate([&](const Architecture& arch, const Entry& entry, std::span<const Index> rows) {
    return predictor_.score(arch, entry, rows);
  });
}

Evaluation Application::evaluate(const Scorer& score) {
  const std::optional<Tick> start = input_.start();
  std::vector<IdScore> scores(groups_.size());
  for_each_net([&](Index group, const Entry& entry) {
    std::vector<Index> rows = input_.data->encoder.usable(groups_.rows(group));
    std::erase_if(rows,
                  [&](Index row) { return start && input_.data->times->ticks()[row] < *start; });
    // An imported net has no training rows for a baseline, so these serve.
    if (&entry == &adapted_ && entry.is_imported())
      adapted_.scaling.baseline =
          input_.data->encoder.measure(rows, false, input_.engine.pool).baseline;
    if (model_.has_context()) rows = groups_.rows(group);
    scores[group] = {std::string(groups_.id(group)), score(model_.arch(entry), entry, rows)};
  });
  std::erase_if(scores, [](const IdScore& one) { return one.score.rows == 0; });
  if (scores.empty()) fail("{}: no row has both a target and a net", frame_.source);
  std::ranges::sort(scores, {}, &IdScore::id);
  Evaluation evaluation{.overall = {},
                        .ids = {},
                        .rows_without_net = rows_without_net_,
                        .rows_unusable = input_.rows_unusable()};
  for (const IdScore& one : scores) evaluation.overall += one.score;
  if (input_.has_ids() && !model_.schema.by.empty()) evaluation.ids = std::move(scores);
  return evaluation;
}

}  // namespace shoal
