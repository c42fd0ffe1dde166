// A backtest's answers for single rows: labels, positions and next classes.

#include <algorithm>
#include <cmath>

#include "api/apply/answer_columns.h"
#include "api/apply/forecast_table.h"
#include "api/backtest/trials.h"
#include "base/append.h"
#include "model/table/predictor.h"
#include "model/table/scoring.h"

namespace shoal {
namespace {

/// Lays out a model's answers as those of the whole table, which may have classes that came later.
class AnswerLayout {
 public:
  AnswerLayout(const Schema& own, const Schema& whole) : whole_(whole) {
    Index first = 0;
    for (std::size_t t = 0; t < whole.targets.size(); first += whole.targets[t++].answers()) {
      Dictionary classes;
      for (const std::string& label : whole.targets[t].classes) classes.add(level_key(label));
      std::vector<Index>& places = places_.emplace_back();
      for (const std::string& label : own.targets[t].classes)
        places.push_back(first + classes.add(level_key(label)));
      if (places.empty()) places.push_back(first);
      if (classes.size() > whole.targets[t].answers())
        fail("the classes of {} are spelled otherwise in its early rows; spell them alike",
             quote(whole.targets[t].name));
    }
  }

  /// Appends one row's, and moves `answers` on. A class that the model lacks has no probability.
  void add_row(std::span<const double>& answers, std::vector<double>& all) const {
    const std::size_t row = all.size();
    for (std::size_t t = 0; t < places_.size(); ++t) {
      all.resize(all.size() + whole_.targets[t].answers(), std::isnan(answers.front()) ? NAN : 0);
      for (std::size_t i = 0; i < places_[t].size(); ++i) all[row + places_[t][i]] += answers[i];
      answers = answers.subspan(places_[t].size());
    }
  }

 private:
  const Schema& whole_;
  std::vector<std::vector<Index>> places_;  ///< Of each target's answers.
};

class LabelTrials final : public Trials {
 public:
  explicit LabelTrials(const TrialSetup& setup)
      : setup_(setup),
        whole_(setup.whole.data()),
        schema_(whole_.schema()),
        order_(whole_.groups.sorted()),
        levels_(levels_of(setup.settings)),
        trials_(setup.folds.trainings(), std::vector<IdTrial>(order_.size())) {}

  void try_model(Index training, const TrainedModel& model, const Dataset& data) override {
    const AnswerLayout layout(model.schema, schema_);
    const Predictor predictor(data.encoder, setup_.engine.device, setup_.engine.pool);
    std::vector<IdTrial>& all = trials_[training];
    // Each training chooses them, and the report gives the last one's.
    if (&all == &trials_.back()) setup_.record.schema.lags = model.schema.lags;
    setup_.engine.pool.for_each(std::ssize(all), [&](Index group) {
      IdTrial& own = all[group] = choose_rows(training, group);
      const GroupModel* trained = model.find(whole_.groups.id(group));
      if (own.rows.empty() || setup_.meter.stop) return;
      if (trained == nullptr || !trained->is_trained()) {
        own = {.rows_without_net = std::ssize(own.rows)};
        return;
      }
      const std::vector<double> answers =
          predictor.answers(trained->member(), trained->table->scaling, own.rows);
      for (std::span rest(answers); !rest.empty();) layout.add_row(rest, own.answers);
      std::span<const double> baseline = trained->table->scaling.baseline;
      layout.add_row(baseline, own.scaling.baseline);
      append(own.scaling.baseline, baseline);
      own.errors = trained->table->errors;
      own.score = score_answers(whole_.encoder, own.scaling, own.rows, own.answers);
    });
    for (const Index group : order_) add_to_folds(training, all[group]);
  }

  Frame gather(std::vector<std::string>& warnings) override {
    Evaluation& all = setup_.record.labels;
    all.levels = levels_;
    all.quantiles.resize(schema_.targets.size());
    std::vector<ForecastRows> keys;
    std::vector<std::string> unserved;
    for (const Index group : order_) {
      IdScore sum{.id = std::string(whole_.groups.id(group))};
      const Index before = all.rows_without_net;
      for (std::vector<IdTrial>& trials : trials_) {
        add_id_scores(trials[group], sum);
        all.rows_without_net += trials[group].rows_without_net;
        append(keys, trials[group].keys);
      }
      if (all.rows_without_net > before) unserved.push_back(sum.id);
      all.overall += sum.score;
      for (std::size_t t = 0; t < sum.quantiles.size(); ++t) all.quantiles[t] += sum.quantiles[t];
      if (sum.score.rows > 0) all.ids.push_back(std::move(sum));
    }
    if (all.overall.rows == 0)
      fail("{}: no row after a cutoff has both a target and a net", whole_.frame->source);
    if (!unserved.empty()) {
      warnings.push_back(
          fmt::format("{} could not be tried, since the training before had no net for {}",
                      count_of(all.rows_without_net, "row"), quote_some(unserved, 5)));
      if (setup_.settings.strict) throw Error(warnings.back());
    }
    Frame table = key_columns(schema_, *whole_.times, keys, true);
    add_columns(table);
    return table;
  }

 private:
  /// One id's rows in the folds of one training.
  struct IdTrial {
    std::vector<Index> rows{};
    std::vector<ForecastRows> keys{};  ///< Those rows by fold, for the folds that have any.
    std::vector<Index> folds{};        ///< Of each of those.
    std::vector<double> answers{};     ///< Rows x Schema::answers().
    Scaling scaling{};                 ///< With the baseline alone.
    std::vector<ErrorQuantiles> errors{};
    Score score{};
    Index rows_without_net = 0;
  };

  [[nodiscard]] IdTrial choose_rows(Index training, Index group) const {
    const Folds& folds = setup_.folds;
    const std::vector<Index> rows = whole_.encoder.usable(whole_.groups.rows(group));
    const std::vector<Tick> ticks = ticks_of(whole_, rows);
    IdTrial own;
    for (Index fold = folds.first_of(training); fold < folds.first_of(training + 1); ++fold) {
      const auto first = std::ranges::upper_bound(ticks, folds.cutoff(fold, group));
      const auto end = std::ranges::upper_bound(ticks, folds.last_answered(fold, group));
      if (first >= end) continue;
      own.rows.insert(own.rows.end(), rows.begin() + (first - ticks.begin()),
                      rows.begin() + (end - ticks.begin()));
      own.keys.push_back({.id = std::string(whole_.groups.id(group)),
                          .ticks = {first, end},
                          .cutoff = folds.last_step(fold, group),
                          .trained_until = folds.trained_until(training, group)});
      own.folds.push_back(fold);
    }
    return own;
  }

  void add_to_folds(Index training, const IdTrial& own) const {
    BacktestRecord& record = setup_.record;
    record.trainings[training].labels += own.score;
    const Index width = schema_.answers();
    for (std::size_t i = 0, first = 0; i < own.keys.size() && !own.answers.empty(); ++i) {
      const std::size_t count = own.keys[i].ticks.size();
      record.add_cutoff(training, own.folds[i], own.keys[i].cutoff, *whole_.times);
      record.folds[own.folds[i]].labels +=
          score_answers(whole_.encoder, own.scaling, std::span(own.rows).subspan(first, count),
                        std::span(own.answers).subspan(first * width, count * width));
      first += count;
    }
  }

  void add_id_scores(const IdTrial& own, IdScore& sum) const {
    sum.score += own.score;
    if (levels_.empty()) return;
    sum.quantiles.resize(schema_.targets.size());
    const auto found = score_quantiles(whole_.encoder, own.errors, levels_, own.rows, own.answers);
    for (std::size_t t = 0; t < found.size(); ++t) sum.quantiles[t] += found[t];
  }

  /// The true values, and then the columns of `predict`.
  void add_columns(Frame& table) const {
    std::vector<Column> truths = answer_columns(schema_, table.rows);
    truths.resize(schema_.targets.size());
    for (std::size_t t = 0; t < truths.size(); ++t) truths[t].name = truth_name(schema_.targets[t]);
    std::vector<Column> answers = answer_columns(schema_, table.rows, levels_);
    Index place = 0;
    const Index width = schema_.answers();
    for (const Index group : order_) {
      for (const std::vector<IdTrial>& trials : trials_) {
        const IdTrial& own = trials[group];
        for (std::size_t i = 0; i < own.rows.size(); ++i, ++place) {
          set_truths(own.rows[i], place, truths);
          set_answers(schema_, std::span(own.answers).subspan(i * width, width), own.errors,
                      levels_, place, answers);
        }
      }
    }
    std::ranges::move(truths, std::back_inserter(table.columns));
    std::ranges::move(answers, std::back_inserter(table.columns));
  }

  void set_truths(Index row, Index place, std::span<Column> truths) const {
    for (Index t = 0; t < std::ssize(truths); ++t) {
      const double truth = whole_.encoder.target(t, row);
      if (schema_.task == Task::regression) {
        truths[t].numbers[place] = Packed::of_any(truth);
      } else if (truth >= 0) {
        truths[t].codes[place] = static_cast<Dictionary::Code>(truth);
      }
    }
  }

  TrialSetup setup_;
  const Dataset& whole_;
  const Schema& schema_;
  std::vector<Index> order_;  ///< The groups by id.
  std::vector<QuantileLevel> levels_;
  std::vector<std::vector<IdTrial>> trials_;  ///< By training, then by group.
};

}  // namespace

std::unique_ptr<Trials> make_label_trials(const TrialSetup& setup) {
  return std::make_unique<LabelTrials>(setup);
}

}  // namespace shoal
