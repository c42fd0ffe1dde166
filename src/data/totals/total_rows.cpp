#include "data/totals/total_rows.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "data/series/timeline.h"
#include "data/series/wild_values.h"
#include "data/time/usual_step.h"
#include "data/totals/hierarchy.h"
#include "data/totals/target_sums.h"

namespace shoal {
namespace {

/// Throws for one that could not be told from a total.
std::vector<std::string> series_ids(const Dataset& data) {
  const std::vector<std::string>& by = data.schema().by;
  std::vector<std::string> ids;
  for (Index group = 0; group < data.groups.size(); ++group) {
    const std::vector<std::string> parts =
        split_id(ids.emplace_back(data.groups.id(group)), by.size());
    if (const auto star = std::ranges::find(parts, kSummed); star != parts.end()) {
      fail(
          "{}: the id is {}, which is how --totals writes a sum. If these rows are totals already, "
          "remove them; otherwise rename the id",
          data.frame->locate(data.groups.rows(group).front(),
                             data.frame->columns[*data.columns.find(by[star - parts.begin()])]),
          quote(kSummed));
    }
  }
  return ids;
}

class TotalRows {
 public:
  TotalRows(const Dataset& data, Use use, bool absent_is_zero, std::optional<Tick> cutoff,
            ThreadPool& pool)
      : data_(data),
        schema_(data.schema()),
        pool_(pool),
        columns_(*data.frame, data.columns.missing()),
        hierarchy_(series_ids(data), schema_.by.size()),
        targets_(schema_.needs_targets(use) ? std::ssize(schema_.targets) : 0),
        has_weights_(schema_.weight && (use == Use::train || use == Use::score) &&
                     columns_.find(*schema_.weight)),
        absent_is_zero_(absent_is_zero),
        parts_(hierarchy_.series()),
        totals_(hierarchy_.size() - hierarchy_.series()) {
    find_steps(cutoff);
    pool.for_each(hierarchy_.series(), [&](Index node) { parts_[node] = read_part(node); });
    for (Index node = 0; node < hierarchy_.series(); ++node) {
      for (Index above = node; (above = hierarchy_.parent(above)) != Hierarchy::kNoParent;)
        totals_[above - hierarchy_.series()].parts.push_back(&parts_[node]);
    }
    pool.for_each(std::ssize(totals_), [&](Index i) { find_rows(totals_[i]); });
    for (Total& total : totals_) {
      total.first_row = data.frame->rows + added_;
      added_ += std::ssize(total.steps);
    }
  }

  [[nodiscard]] Index rows() const { return added_; }
  [[nodiscard]] Index groups() const { return std::ssize(totals_); }

  /// With only the columns that the schema reads.
  Frame frame() {
    Frame all;
    all.source = data_.frame->source;
    all.lines = data_.frame->lines;
    all.parts = data_.frame->parts;
    all.rows = data_.frame->rows + added_;
    add_keys(all);
    for (Index t = 0; t < targets_; ++t) {
      all.columns.push_back(numbers(schema_.targets[t].name,
                                    [&](const Column&, const Total& own) { return sums(own, t); }));
    }
    for (const Feature& feature : schema_.features) {
      all.columns.push_back(feature.kind == FeatureKind::number ? means(feature.name, false)
                                                                : majorities(feature.name));
    }
    if (has_weights_) all.columns.push_back(means(*schema_.weight, true));
    return all;
  }

 private:
  /// The rows of one series. Steps count the file's distinct times.
  struct Part {
    std::vector<Index> rows{};
    std::vector<Index> steps{};
    std::vector<std::vector<double>> targets{};
  };
  struct Total {
    std::vector<const Part*> parts{};  ///< All the series below it.
    Index first = 0;                   ///< Its steps lie from here to before `end`.
    Index end = 0;
    std::vector<Index> steps{};
    std::vector<Index> examples{};  ///< For each of those, a row that has its time.
    Index first_row = 0;
  };

  void find_steps(std::optional<Tick> cutoff) {
    const auto ticks = data_.times->ticks();
    ticks_.assign(ticks.begin(), ticks.end());
    sort_distinct(ticks_);
    Tick last = -kEndOfTime;
    for (Index row = 0; row < std::ssize(ticks); ++row) {
      if (ticks[row] > last && data_.encoder.has_target(row)) last = ticks[row];
    }
    history_end_ = std::ranges::upper_bound(ticks_, cutoff.value_or(last)) - ticks_.begin();
    targets_end_ =
        std::max<Index>(history_end_, std::ranges::upper_bound(ticks_, last) - ticks_.begin());
  }

  [[nodiscard]] Part read_part(Index node) const {
    Part part{data_.groups.rows(*data_.groups.find(hierarchy_.id(node)))};
    for (const Tick tick : ticks_of(data_, part.rows))
      part.steps.push_back(std::ranges::lower_bound(ticks_, tick) - ticks_.begin());
    for (Index t = 0; t < targets_; ++t) part.targets.push_back(tame_values(part, t));
    return part;
  }

  /// As the forecaster has them: those of the history are judged by the history alone.
  [[nodiscard]] std::vector<double> tame_values(const Part& part, Index t) const {
    const Index first = part.steps.front();
    std::vector<double> by_step(std::max(targets_end_, part.steps.back() + 1) - first,
                                absent_is_zero_ ? 0 : NAN);
    for (std::size_t i = 0; i < part.rows.size(); ++i)
      by_step[part.steps[i] - first] = data_.encoder.target(t, part.rows[i]);
    const auto wild_before = [&](Index end) {
      auto values = std::span(by_step).first(std::max<Index>(0, end - first));
      while (!values.empty() && std::isnan(values.back())) values = values.first(values.size() - 1);
      return wild_steps(values);
    };
    std::vector<Index> wild = wild_before(history_end_);
    if (targets_end_ > history_end_) {
      std::ranges::copy_if(wild_before(targets_end_), std::back_inserter(wild),
                           [&](Index place) { return first + place >= history_end_; });
    }
    for (const Index place : wild) by_step[place] = NAN;
    std::vector<double> values;
    values.reserve(part.steps.size());
    for (const Index step : part.steps) values.push_back(by_step[step - first]);
    return values;
  }

  static void find_rows(Total& total) {
    total.first = total.parts.front()->steps.front();
    for (const Part* part : total.parts) {
      total.first = std::min(total.first, part->steps.front());
      total.end = std::max(total.end, part->steps.back() + 1);
    }
    std::vector<Index> examples(total.end - total.first, -1);
    for_each_row(total, [&](Index place, Index row) { examples[place] = row; });
    for (Index place = 0; place < std::ssize(examples); ++place) {
      if (examples[place] < 0) continue;
      total.steps.push_back(total.first + place);
      total.examples.push_back(examples[place]);
    }
  }

  /// Calls visit(the step, counted from the total's first; the row) for all rows of its parts.
  template <class Visit>
  static void for_each_row(const Total& total, const Visit& visit) {
    for (const Part* part : total.parts) {
      for (std::size_t i = 0; i < part->rows.size(); ++i)
        visit(part->steps[i] - total.first, part->rows[i]);
    }
  }

  /// This and what means() and majorities() find are by step, from the total's first.
  [[nodiscard]] std::vector<double> sums(const Total& total, Index t) const {
    std::vector<double> values(total.end - total.first, NAN);
    for (const auto& [from, to] :
         {std::pair(Index{0}, history_end_), {history_end_, targets_end_}}) {
      const Index first = std::max(from, total.first);
      const Index end = std::min(to, total.end);
      if (first >= end) continue;
      TargetSums own(first, end, absent_is_zero_);
      for (const Part* part : total.parts) own.add(part->steps, part->targets[t], to);
      for (Index step = first; step < end; ++step) values[step - total.first] = own.at(step);
    }
    return values;
  }

  Column means(const std::string& name, bool needs_target) {
    return numbers(name, [&](const Column& given, const Total& total) {
      std::vector<double> values(total.end - total.first, NAN);
      std::vector<double> counts(values.size());
      for_each_row(total, [&](Index place, Index row) {
        const double value = given.number(row);
        if (std::isnan(value) || (needs_target && !data_.encoder.has_target(row))) return;
        // In this form, the mean of equal values is exactly theirs.
        double& mean = values[place];
        mean = ++counts[place] == 1 ? value : mean + (value - mean) / counts[place];
      });
      return values;
    });
  }

  /// By Boyer and Moore's vote, which gives one of the values if none has a majority.
  Column majorities(const std::string& name) {
    return texts(name, [&](const Column& given, const Total& total) {
      std::vector<Dictionary::Code> codes(total.end - total.first);
      std::vector<Index> leads(codes.size());
      for_each_row(total, [&](Index place, Index row) {
        if (leads[place] == 0) codes[place] = given.codes[row];
        leads[place] += codes[place] == given.codes[row] ? 1 : -1;
      });
      return codes;
    });
  }

  /// Sets the totals' cells, from what find(given, total) gives for each of its steps.
  template <class Cell, class Find>
  void fill(const Column& given, const Find& find, std::vector<Cell>& cells) const {
    cells.resize(data_.frame->rows + added_);
    pool_.for_each(std::ssize(totals_), [&](Index i) {
      const Total& total = totals_[totals_.size() - 1 - i];  // The largest first.
      const auto values = find(given, total);
      for (std::size_t row = 0; row < total.steps.size(); ++row)
        cells[total.first_row + row] = Cell(values[total.steps[row] - total.first]);
    });
  }

  template <class Find>
  Column numbers(const std::string& name, const Find& find) {
    const Column& given = columns_.numbers(name);
    Column column{.name = name};
    column.numbers.reserve(data_.frame->rows + added_);
    for (Index row = 0; row < data_.frame->rows; ++row)
      column.numbers.push_back(Packed::of_any(given.number(row)));
    fill(given, find, column.numbers);
    column.missing =
        std::ranges::count_if(column.numbers, [](Packed cell) { return std::isnan(cell.value()); });
    return column;
  }

  static Column copy_of_texts(const std::string& name, const Column& given) {
    return {.name = name, .kind = Column::Kind::text, .codes = given.codes, .texts = given.texts};
  }

  template <class Find>
  Column texts(const std::string& name, const Find& find) {
    const Column& given = columns_.text(name);
    Column column = copy_of_texts(name, given);
    fill(given, find, column.codes);
    return column;
  }

  void add_keys(Frame& all) {
    for (const std::string& name : schema_.by)
      all.columns.push_back(copy_of_texts(name, columns_.text(name)));
    for (Index i = 0; i < std::ssize(totals_); ++i) {
      const std::vector<std::string> parts =
          split_id(std::string(hierarchy_.id(hierarchy_.series() + i)), schema_.by.size());
      for (std::size_t place = 0; place < parts.size(); ++place) {
        Column& column = all.columns[place];
        column.codes.insert(column.codes.end(), totals_[i].steps.size(),
                            column.texts.add(parts[place]));
      }
    }
    for (const std::string& name : schema_.clock->columns) {
      Column& column = all.columns.emplace_back(copy_of_texts(name, columns_.text(name)));
      for (const Total& total : totals_) {
        for (const Index row : total.examples) column.codes.push_back(column.codes[row]);
      }
    }
  }

  const Dataset& data_;
  const Schema& schema_;
  ThreadPool& pool_;
  Columns columns_;
  Hierarchy hierarchy_;
  Index targets_;
  bool has_weights_;
  bool absent_is_zero_;
  std::vector<Tick> ticks_;  ///< The file's distinct times.
  Index history_end_ = 0;    ///< The step after the cutoff,
  Index targets_end_ = 0;    ///< and that after the last target.
  std::vector<Part> parts_;
  std::vector<Total> totals_;
  Index added_ = 0;
};

}  // namespace

std::unique_ptr<Dataset> with_totals(const Dataset& data, const Reading& reading, Use use,
                                     std::optional<Gaps> gaps, ThreadPool& pool,
                                     std::optional<Tick> cutoff) {
  TotalRows totals(data, use, gaps == Gaps::zero, cutoff, pool);
  std::vector<std::string> said_of_data;
  auto all = std::make_unique<Dataset>(data.schema(), std::make_shared<const Frame>(totals.frame()),
                                       reading, use, said_of_data);
  all->total_rows = totals.rows();
  all->total_groups = totals.groups();
  return all;
}

}  // namespace shoal
