#include "api/apply/merged_application.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/apply/joined_tables.h"
#include "api/apply/part_rows.h"
#include "api/input.h"
#include "api/report/score_report.h"
#include "api/report/series_scores.h"
#include "base/append.h"
#include "model/merged_model.h"

namespace shoal {
namespace {

/// The options without those on files, which have been read by now, and without those that only
/// other parts can use.
Settings settings_for_part(const ModelInput& input, const Schema& own) {
  OptionValues values = input.settings.values();
  for (const char* name : {"labels", "future", "sheet"}) values.erase(name);
  if (!input.asks_for_quantiles) values.erase("quantiles");
  const auto has_events = [](const TrainedModel& part) { return part.schema.events != nullptr; };
  if (!own.events && std::ranges::any_of(input.model.parts, has_events)) values.erase("events");
  if (const auto given = values.find("threshold"); given != values.end()) {
    const auto is_of_others = [&](const std::string& text) {
      const auto label = Settings({{"threshold", {text}}}).thresholds.front().label;
      return label && std::ranges::none_of(own.targets, [&](const Target& target) {
               return std::ranges::count(target.classes, level_key(*label), level_key) > 0;
             });
    };
    std::erase_if(given->second, is_of_others);
    if (given->second.empty()) values.erase(given);
  }
  return Settings(std::move(values));
}

void add_scores(const Schema& own, const Schema& all, Evaluation more, Evaluation& scores) {
  renumber_classes(own, all, more.overall);
  scores.overall += more.overall;
  for (IdScore& one : more.ids) renumber_classes(own, all, one.score);
  append(scores.ids, more.ids);
  std::ranges::sort(scores.ids, {}, &IdScore::id);
  scores.rows_without_net += more.rows_without_net;
  scores.rows_unusable += more.rows_unusable;
  scores.levels = more.levels;
  scores.quantiles.resize(more.quantiles.size());
  for (std::size_t t = 0; t < more.quantiles.size(); ++t) scores.quantiles[t] += more.quantiles[t];
}

void add_scores(const Schema& /*own*/, const Schema& /*all*/, const SeriesEvaluation& more,
                SeriesEvaluation& scores) {
  append(scores.targets, more.targets);
  std::ranges::stable_sort(scores.targets, {}, &TargetResult::id);
  scores.band = more.band;
  scores.in_sample = scores.in_sample || more.in_sample;
  scores.rows_without_net += more.rows_without_net;
}

class MergedApplication final : public Application {
 public:
  explicit MergedApplication(ModelInput& input) : input_(input), model_(input.model) {
    for (const TrainedModel& part : model_.parts) {
      for (const GroupModel& group : part.groups) owners_.emplace(group.id, &part);
    }
    divide_rows();
  }

  Answers predict() override {
    Answers all = answer(nullptr, [](Application& part, const Data*) { return part.predict(); });
    sort_as_given(all.table);
    return all;
  }

  Answers forecast(const Data* future) override {
    Answers all =
        answer(future, [](Application& part, const Data* own) { return part.forecast(own); });
    sort_by_id(all.table);
    return all;
  }

  Answers explain(const Data* future) override {
    Answers all =
        answer(future, [](Application& part, const Data* own) { return part.explain(own); });
    fill_absent_parts(*all.first_part, all.table);
    model_.schema.forecasts() ? sort_by_id(all.table) : sort_as_given(all.table);
    return all;
  }

  Report evaluate() override {
    return model_.schema.forecasts() ? evaluate_as<SeriesEvaluation>() : evaluate_as<Evaluation>();
  }

  Plots plots(const Data* future) override {
    Plots all;
    for_each_part(future, [&](ModelInput& part, const Data* own) {
      Plots found = make_application(part)->plots(own);
      all.series.merge(found.series);
      // Those of the largest part.
      if (all.influences.empty()) all.influences = std::move(found.influences);
    });
    return all;
  }

 private:
  /// The rows of one part, in order.
  struct Share {
    std::vector<Index> rows;
    std::vector<Index> future_rows;
  };

  [[nodiscard]] const TrainedModel* owner(std::string_view id) const {
    const auto found = owners_.find(id);
    return found != owners_.end() ? found->second : nullptr;
  }

  /// A forecaster answers a new id by its largest part. Any other model only says that it has no
  /// net, which any part that is at work can do.
  void divide_rows() {
    const Groups& groups = input_.data->groups;
    std::vector<Index> of_new_ids;
    for (Index group = 0; group < groups.size(); ++group) {
      const TrainedModel* part = owner(groups.id(group));
      append(part != nullptr ? shares_[part].rows : of_new_ids, groups.rows(group));
    }
    if (shares_.empty() || (!of_new_ids.empty() && model_.parts.front().serves_new_ids()))
      shares_.try_emplace(model_.parts.data());
    append(shares_.begin()->second.rows, of_new_ids);
    for (auto& [part, share] : shares_) {
      std::ranges::sort(share.rows);
      check_numbers(part->schema, input_.use, input_.data->columns);
    }
  }

  /// Only a whole column knows whether a cell of it held no number.
  static void check_numbers(const Schema& schema, Use use, Columns& columns) {
    CsvRequest request;
    schema.request_columns(use, request);
    for (const std::string& name : request.as_numbers) {
      const auto place = columns.find(name);
      if (place && columns.frame().columns[*place].bad_cell) columns.numbers(name);
    }
  }

  /// An id with no history goes to a part that has series to take a forecast from.
  std::shared_ptr<const Frame> divide_future(const Data& future) {
    Schema known = model_.schema;
    std::erase_if(known.features, [](const Feature& one) { return one.timing != Timing::known; });
    CsvRequest request = input_.settings.csv_request();
    known.request_columns(Use::future, request);
    Meter meter;
    auto frame = load_rows(future, request, input_.settings, nullptr, input_.engine.pool, meter,
                           input_.warnings);
    Columns columns(*frame, input_.settings.missing());
    check_numbers(known, Use::future, columns);
    const Groups groups(columns, known.by);
    for (Index group = 0; group < groups.size(); ++group) {
      const auto own = shares_.find(owner(groups.id(group)));
      append((own != shares_.end() ? own : shares_.begin())->second.future_rows,
             groups.rows(group));
    }
    for (auto& [part, share] : shares_) std::ranges::sort(share.future_rows);
    return frame;
  }

  /// Calls job(the part's input, its rows of `future` or null) for each part that has rows.
  void for_each_part(const Data* future, const std::function<void(ModelInput&, const Data*)>& job) {
    const auto ahead = future != nullptr && model_.schema.clock ? divide_future(*future) : nullptr;
    for (const auto& [part, share] : shares_) {
      ModelInput own(*part, rows_for_part(input_, part->schema, input_.data->frame, share.rows),
                     settings_for_part(input_, part->schema), input_.use);
      const Data own_future =
          ahead ? rows_for_part(input_, part->schema, ahead, share.future_rows) : Data();
      job(own, ahead ? &own_future : future);
      for (std::string& warning : own.warnings) {
        if (std::ranges::count(input_.warnings, warning) == 0)
          input_.warnings.push_back(std::move(warning));
      }
    }
  }

  /// The parts' answers, one after another.
  Answers answer(const Data* future, const std::function<Answers(Application&, const Data*)>& job) {
    Answers all;
    std::vector<Frame> tables;
    for_each_part(future, [&](ModelInput& part, const Data* own_future) {
      Answers own = job(*make_application(part), own_future);
      if (model_.schema.task == Task::classification)
        add_other_classes(part.model.schema, model_.schema, own);
      all.first_part = own.first_part;
      set_names_apart(own.table);
      tables.push_back(std::move(own.table));
      all.rows_without_net += own.rows_without_net;
      all.summary += own.summary;
      if (own.fallbacks && !all.fallbacks) all.fallbacks.emplace();
      if (own.fallbacks) append(*all.fallbacks, *own.fallbacks);
    });
    all.table = stack_tables(tables);
    return all;
  }

  /// For a table with a row for each of the data's.
  void sort_as_given(Frame& table) const {
    std::vector<Index> order(table.rows);
    Index place = 0;
    for (const auto& [part, share] : shares_) {
      for (const Index row : share.rows) order[row] = place++;
    }
    reorder_rows(table, order);
  }

  /// For a table that starts with the ids.
  void sort_by_id(Frame& table) const {
    std::vector<std::string> by = table.names();
    by.resize(model_.schema.by.size());
    Columns columns(table, {});
    const Groups groups(columns, by);
    std::vector<Index> order;
    for (const Index group : groups.sorted()) append(order, groups.rows(group));
    reorder_rows(table, order);
  }

  /// A part that has nothing to score is left out, unless all are.
  template <class Scores>
  Report evaluate_as() {
    Scores all{};
    std::vector<std::string> problems;
    for_each_part(nullptr, [&](ModelInput& part, const Data* /*future*/) {
      try {
        make_application(part)->evaluate();
      } catch (const UsageError&) {
        throw;
      } catch (const Error& error) {
        problems.emplace_back(error.what());
        return;
      }
      add_scores(part.model.schema, model_.schema,
                 *std::any_cast<std::shared_ptr<const Scores>>(part.reported_scores), all);
    });
    if (problems.size() == shares_.size()) throw Error(problems.front());
    for (const std::string& problem : problems)
      input_.warn_or_fail("the ids of one of the merged models are not scored: " + problem);
    return input_.report_of(std::move(all));
  }

  ModelInput& input_;
  const TrainedModel& model_;
  std::map<std::string_view, const TrainedModel*> owners_;
  std::map<const TrainedModel*, Share> shares_;  ///< In the order of the parts, and never empty.
};

}  // namespace

std::unique_ptr<Application> make_merged_application(ModelInput& input) {
  return std::make_unique<MergedApplication>(input);
}

}  // namespace shoal
