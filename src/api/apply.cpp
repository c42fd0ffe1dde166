#include "api/apply.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace shoal {
namespace {

/// The model's marks for missing values hold unless others are given.
Settings with_missing_marks(const Settings& settings, const Fleet& fleet) {
  const auto marks = fleet.options.find("missing");
  return settings.has("missing") || marks == fleet.options.end() ? settings : settings.at({*marks});
}

/// The columns that follow the ids, with every cell empty.
std::vector<Column> answer_columns(const Schema& schema, Index rows) {
  const auto numbers = [&](std::string name) {
    return Column{.name = std::move(name), .numbers = std::vector(rows, Packed(std::nan("")))};
  };
  const bool several = schema.targets.size() > 1;
  std::vector<Column> columns;
  for (const Target& target : schema.targets) {
    const std::string name = several ? "prediction_" + target.name : "prediction";
    if (target.classes.empty()) {
      columns.push_back(numbers(name));
      continue;
    }
    Column& labels = columns.emplace_back(Column{.name = name, .kind = Column::Kind::text});
    for (const std::string& label : target.classes) labels.texts.add(label);
    labels.codes.assign(rows, labels.texts.add(""));
  }
  for (const Target& target : schema.targets) {
    for (const std::string& label : target.classes) {
      columns.push_back(
          numbers(several ? fmt::format("p_{}_{}", target.name, label) : "p_" + label));
    }
  }
  return columns;
}

}  // namespace

Application::Application(const Fleet& fleet, const Data& data, const Settings& settings,
                         Encoder::Use use)
    : fleet_(fleet),
      settings_(with_missing_marks(settings, fleet)),
      chosen_(settings.has("id") ? &fleet.require(canonical(*settings.text("id"))) : nullptr),
      engine_(settings),
      frame_(read(data, use)),
      columns_(*frame_, settings_.missing()),
      groups_(columns_, id_columns()),
      encoder_(fleet.schema, columns_, use, settings.date_order(), warnings_),
      predictor_(encoder_, engine_.device, engine_.pool) {
  find_entries();
}

std::shared_ptr<const Frame> Application::read(const Data& data, Encoder::Use use) {
  CsvRequest request = settings_.csv_request();
  fleet_.schema.request_columns(use != Encoder::Use::predict, request);
  Meter meter;
  return load_data(data, request, engine_.pool, meter, warnings_);
}

std::vector<std::string> Application::id_columns() const {
  const auto& by = fleet_.schema.by;
  const auto absent =
      std::ranges::find_if(by, [&](const std::string& name) { return !columns_.find(name); });
  if (absent == by.end()) return by;
  if (chosen_ == nullptr)
    static_cast<void>(
        columns_.require(*absent, "to choose each row's net by (or pick one with --id)"));
  return {};
}

void Application::find_entries() {
  std::vector<std::string> unknown;
  std::vector<std::string> untrained;
  Index other_rows = 0;
  for (Index group = 0; group < groups_.size(); ++group) {
    const Entry* entry = chosen_ != nullptr ? chosen_ : fleet_.find(groups_.id(group));
    entries_.push_back(entry != nullptr && entry->can_predict() ? entry : nullptr);
    if (entries_.back() == nullptr) {
      rows_without_net_ += groups_.row_count(group);
      (entry == nullptr ? unknown : untrained)
          .emplace_back(entry == nullptr ? groups_.id(group) : entry->id);
    } else if (entry->id != groups_.id(group)) {
      other_rows += groups_.row_count(group);
    }
  }
  if (other_rows > 0 && !id_columns().empty()) {
    warnings_.push_back(fmt::format("{}: the net of {} was also used for {} of other ids",
                                    frame_->source, quote(chosen_->id),
                                    count_of(other_rows, "row")));
  }
  if (rows_without_net_ == 0) return;

  std::string problem =
      fmt::format("{}: there is no net for {}", frame_->source, count_of(rows_without_net_, "row"));
  if (!unknown.empty())
    problem += fmt::format("; training never saw the id {} (train with --init to add ids)",
                           quote_some(unknown, 5));
  if (!untrained.empty())
    problem += fmt::format("; none could be trained for {} (shoal info says why)",
                           quote_some(untrained, 5));
  if (rows_without_net_ == frame_->rows || settings_.flag("strict")) throw Error(problem);
  warnings_.push_back(problem);
}

Frame Application::predict() {
  const Schema& schema = fleet_.schema;
  std::vector<Column> answers = answer_columns(schema, frame_->rows);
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
  const std::vector<Index> order = groups_.longest_first();
  engine_.pool.for_each(groups_.size(), [&](Index i) {
    if (const Entry* entry = entries_[order[i]])
      predictor_.predict(fleet_.plan(*entry), *entry, groups_.rows(order[i]), store);
  });
  if (unanswered > 0) {
    warnings_.push_back(
        fmt::format("{}: a prediction is empty in {}, since the id had no value of that target to "
                    "train on, or its net overflowed",
                    frame_->source, count_of(unanswered, "row")));
    if (settings_.flag("strict")) throw Error(warnings_.back());
  }

  Frame result;
  result.rows = frame_->rows;
  for (const std::string& name : schema.by) {
    Column& ids = result.columns.emplace_back(Column{.name = name, .kind = Column::Kind::text});
    if (columns_.find(name)) {
      const Column& source = columns_.text(name);
      ids.texts = source.texts;
      ids.codes = source.codes;
    } else {
      ids.codes.assign(result.rows, ids.texts.add(split_id(
                                        chosen_->id, schema.by.size())[result.columns.size() - 1]));
    }
  }
  std::ranges::move(answers, std::back_inserter(result.columns));
  return result;
}

Evaluation Application::evaluate() {
  std::vector<IdScore> scores(groups_.size());
  const std::vector<Index> order = groups_.longest_first();
  engine_.pool.for_each(groups_.size(), [&](Index i) {
    const Index group = order[i];
    if (const Entry* entry = entries_[group]) {
      scores[group] = {
          std::string(groups_.id(group)),
          predictor_.score(fleet_.plan(*entry), *entry, encoder_.usable(groups_.rows(group)))};
    }
  });
  std::erase_if(scores, [](const IdScore& one) { return one.score.rows == 0; });
  if (scores.empty()) fail("{}: no row has both a target and a net", frame_->source);
  std::ranges::sort(scores, {}, &IdScore::id);
  Evaluation evaluation{.overall = {}, .ids = {}, .rows_without_net = rows_without_net_};
  for (const IdScore& one : scores) evaluation.overall += one.score;
  if (!id_columns().empty()) evaluation.ids = std::move(scores);
  return evaluation;
}

}  // namespace shoal
