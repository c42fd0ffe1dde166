#include "data/table/infer_schema.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/append.h"
#include "base/fail.h"
#include "data/audio/recording_files.h"
#include "data/audio/transcripts.h"
#include "data/table/marked_classes.h"
#include "data/table/profile.h"
#include "data/time/date_column.h"
#include "data/time/times.h"

namespace shoal {
namespace {

constexpr Index kMostLevels = 256;
/// With no more distinct values than this, text is never taken for free text.
constexpr Index kFewLevels = 20;

constexpr std::string_view kCountsRows = "it counts the rows";

/// A column that may become a feature, and any reason to leave it out.
struct Candidate {
  Feature feature;
  std::string reason{};
  bool last_resort = false;  ///< It would serve if there were no other feature.
};

/// `label` says that its name is one such as `id`.
Candidate consider_numbers(const Column& column, bool label, bool may_count_rows) {
  const NumberProfile profile(column);
  Candidate candidate{{.name = column.name, .missing = column.missing}};
  if (profile.present == 0) {
    candidate.reason = "it is empty";
  } else if (profile.constant && column.missing == 0) {
    candidate.reason = "it is constant";
  } else if (label && profile.present >= 3 && distinct_whole_numbers(column)) {
    candidate.reason = "it labels the rows";
  } else if (may_count_rows && profile.present >= 10 && profile.counts_rows) {
    candidate.reason = kCountsRows;
  }
  candidate.last_resort = profile.present > 0;
  return candidate;
}

Candidate consider_dates(const Column& column, const Columns& table,
                         std::optional<DateOrder> order) {
  DateColumn dates = read_dates(column, table, order);
  Feature feature{.name = column.name,
                  .kind = FeatureKind::date,
                  .periods = {365.2425, 7, 1},
                  .date_order = dates.order};
  for (const auto code : column.codes) feature.missing += std::isnan(dates.days[code]) ? 1 : 0;
  std::erase_if(dates.days, [](double day) { return std::isnan(day); });
  const auto [first, last] = std::ranges::minmax(dates.days);
  return {feature, first == last && feature.missing == 0 ? "it is constant" : "", true};
}

Candidate consider_categories(const Column& column, TextProfile profile, bool keeps_rare) {
  Candidate candidate{
      {.name = column.name, .kind = FeatureKind::category, .missing = profile.missing}};
  const Index distinct = std::ssize(profile.values);
  if (distinct + (profile.missing > 0 ? 1 : 0) == 1) {
    candidate.reason = distinct == 0 ? "it is empty" : "it is constant";
  } else if (distinct > kFewLevels ? 2 * distinct > profile.present
                                   : distinct > 4 && distinct == profile.present) {
    candidate.reason =
        fmt::format("it is free text or names ({} values in {} rows)", distinct, profile.present);
  }
  candidate.last_resort = distinct > 0 && distinct <= kFewLevels;

  const Index kept = keeps_rare ? distinct : std::min(distinct, kMostLevels);
  std::partial_sort(profile.values.begin(), profile.values.begin() + kept, profile.values.end(),
                    [](const auto& a, const auto& b) {
                      return std::tie(b.count, a.text) < std::tie(a.count, b.text);
                    });
  std::vector<std::string>& levels = candidate.feature.levels;
  for (Index i = 0; i < kept; ++i) levels.emplace_back(profile.values[i].text);
  if (profile.missing > 0) levels.emplace_back();
  std::ranges::sort(levels);
  candidate.feature.rare_levels = distinct - kept;
  return candidate;
}

/// Whether it holds whole numbers that repeat, as the numbers of classes do.
bool numbers_classes(const Column& column) {
  constexpr Index kMostClasses = 10'000;
  const auto classes = count_whole_numbers(column, kMostClasses);
  return classes && *classes <= std::max(kFewLevels, (column.number_count() - column.missing) / 2);
}

bool holds_zeros_and_ones(const Column& column) {
  std::array<bool, 2> has{};
  for (Index row = 0; row < column.number_count(); ++row) {
    const double value = column.number(row);
    if (std::isnan(value)) continue;
    if (value != 0 && value != 1) return false;
    has[value == 1 ? 1 : 0] = true;
  }
  return has[0] && has[1];
}

class SchemaBuilder {
 public:
  SchemaBuilder(Columns& table, const Roles& roles, std::vector<std::string>& warnings)
      : table_(table),
        frame_(table.frame()),
        roles_(roles),
        warnings_(warnings),
        role_of_(frame_.columns.size()),
        categorical_(frame_.columns.size()) {}

  Schema build() {
    for (const std::string& name : roles_.categorical)
      categorical_[table_.require(name, "for --categorical")] = true;
    auto targets = assign(roles_.targets, "--target");
    for (const Index i : assign(roles_.by, "--by")) schema_.by.push_back(frame_.columns[i].name);
    if (roles_.weight)
      schema_.weight = frame_.columns[assign({*roles_.weight}, "--weight").front()].name;
    if (!assign(roles_.time, "--time").empty())
      schema_.clock =
          roles_.clock ? *roles_.clock : Times(table_, roles_.time, roles_.date_order).clock();
    if (roles_.sequence)
      schema_.sequence = frame_.columns[assign({*roles_.sequence}, "--sequence").front()].name;
    schema_.horizon = roles_.horizon;
    schema_.all_lags = roles_.all_lags;
    assign(roles_.ignored, "--ignore");
    assign(roles_.known, "--known");
    assign(roles_.features, "--features");
    if (frame_.layout) add_record_roles(*frame_.layout, targets);
    add_label_roles(targets);
    if (targets.empty()) refuse_no_target();
    find_binary_classes(targets);
    if (!roles_.shape.sizes_in(frame_).empty() && (schema_.clock || schema_.sequence))
      fail_usage(
          "--{} takes rows of a table, not images or sequences; leave out either that option or "
          "--shape",
          schema_.sequence ? "sequence" : "time");
    schema_.image = roles_.shape.resolve(frame_);

    schema_.task =
        roles_.task.value_or(is_text(targets.front()) ? Task::classification : Task::regression);
    // Several ideals of 0 and 1 are how Encog codes classes, and deserve no hint.
    for (const Index i : targets) add_target(i, !frame_.layout || targets.size() == 1);
    if (const auto column = find_recordings()) {
      add_recordings(*column);
    } else {
      add_features();
    }
    if (schema_.image) check_image();
    for (const auto& [name, transform] : roles_.transforms) add_transform(name, transform);
    for (const char mark : {'.', ','}) {
      if (std::ranges::count(frame_.columns, std::optional(mark), &Column::decimal) > 0)
        schema_.decimal = mark;
    }
    return std::move(schema_);
  }

 private:
  [[nodiscard]] bool is_text(Index i) const {
    return categorical_[i] || frame_.columns[i].kind == Column::Kind::text;
  }

  std::vector<Index> assign(const std::vector<std::string>& names, std::string_view role) {
    std::vector<Index> indices;
    for (const std::string& name : names) {
      const Index i = table_.require(name, fmt::format("for {}", role));
      if (role_of_[i] == role) continue;
      // A known column is a feature, and with a horizon so are the targets' earlier values.
      const bool implied =
          role_of_[i] == "--known" || (role_of_[i] == "--target" && roles_.horizon > 0);
      if (role == "--features" && implied) continue;
      if (!role_of_[i].empty()) refuse_two_roles(name, role_of_[i], role);
      role_of_[i] = role;
      indices.push_back(i);
    }
    return indices;
  }

  /// What an EGB file says about the columns of which the user said nothing.
  void add_record_roles(const RecordLayout& layout, std::vector<Index>& targets) {
    const Index last = layout.fields() - 1;
    for (Index i = layout.inputs; i < last && roles_.targets.empty(); ++i) {
      if (!role_of_[i].empty()) continue;
      role_of_[i] = "--target";
      targets.push_back(i);
    }
    if (!role_of_[last].empty()) return;
    role_of_[last] = "--weight";
    if (layout.weighted && !schema_.weight) schema_.weight = frame_.columns[last].name;
  }

  /// Labels are the targets unless others are named, and their whole numbers are classes.
  void add_label_roles(std::vector<Index>& targets) {
    const bool named = !targets.empty();
    for (const std::string& name : frame_.labels.names) {
      const Index i = table_.require(name, "in --labels");
      const bool counts_rows = frame_.labels.names.size() > 1 && names_a_row_label(name) &&
                               (is_text(i) || distinct_whole_numbers(table_.numbers(name)));
      if (named || counts_rows || !role_of_[i].empty()) continue;
      role_of_[i] = "--target";
      targets.push_back(i);
    }
    const auto is_class = [&](Index i) {
      const Column& column = frame_.columns[i];
      return frame_.labels.has(column.name) &&
             (is_text(i) || numbers_classes(table_.numbers(column.name)));
    };
    if (roles_.task || roles_.horizon > 0 || !std::ranges::all_of(targets, is_class)) return;
    for (const Index i : targets) categorical_[i] = categorical_[i] || !is_text(i);
  }

  /// An EGB file's ideals stay numbers, as they are to Encog, and so does a series to forecast.
  void find_binary_classes(const std::vector<Index>& targets) {
    if (!roles_.finds_binary_classes || roles_.task || roles_.horizon > 0 || frame_.layout) return;
    for (const auto& [name, transform] : roles_.transforms) {
      if (name.empty() || std::ranges::count(targets, table_.find(name).value_or(-1)) > 0) return;
    }
    const auto is_class = [&](Index i) {
      return is_text(i) || holds_zeros_and_ones(table_.numbers(frame_.columns[i].name));
    };
    if (!std::ranges::all_of(targets, is_class)) return;
    for (const Index i : targets) categorical_[i] = categorical_[i] || !is_text(i);
  }

  void check_image() const {
    const Index count = std::ssize(schema_.features);
    if (count == schema_.image->units()) return;
    fail(
        "{}: a shape of {} takes {} columns, but there are {}, from {} to {}; choose them with "
        "--ignore or --features",
        frame_.source, fmt::join(roles_.shape.sizes_in(frame_), "x"), schema_.image->units(), count,
        quote(schema_.features.front().name), quote(schema_.features.back().name));
  }

  void add_target(Index i, bool may_hint) {
    const std::string& name = frame_.columns[i].name;
    Target& target = schema_.add_target({name});
    if (schema_.task == Task::ctc) {
      if (schema_.targets.size() > 1) fail_usage("--task ctc takes one --target, the transcripts");
      target.alphabet = infer_alphabet(table_.text(name), roles_.tokens);
      if (target.alphabet->tokens.empty())
        fail("{}: the target {} is empty", frame_.source, quote(name));
      return;
    }
    if (!roles_.task && is_text(i) != (schema_.task == Task::classification)) {
      fail(
          "the targets {} and {} mix text and numbers; train a model for each, or set --task "
          "classification",
          quote(schema_.targets.front().name), quote(name));
    }
    if (schema_.task == Task::regression) {
      const Column& column = table_.numbers(name);
      // Among series side by side, one may not have begun.
      if (column.missing == frame_.rows && !(target.is_input && roles_.targets.size() > 1))
        fail("{}: the target {} is empty", frame_.source, quote(name));
      constexpr Index kMostHinted = 10;
      if (const Index few = may_hint ? count_whole_numbers(column, kMostHinted).value_or(0) : 0;
          few > 1 && !roles_.task && !target.is_input) {
        warnings_.push_back(
            fmt::format("{} holds only {} whole numbers and is fitted by regression; if they are "
                        "classes, add --task classification",
                        quote(name), few));
      }
      return;
    }
    const Column& column = table_.text(name);
    // Among steps, rows without a label are usual, so there a mark always means none.
    const bool may_be_marked =
        roles_.finds_marked_classes && !column.verbatim && !schema_.clock && !schema_.sequence;
    const TextProfile profile(
        column, may_be_marked ? marks_beside_classes(column, table_, warnings_) : table_.missing(),
        column.verbatim && schema_.horizon == 0);
    if (!roles_.task && !categorical_[i]) refuse_numbers_in_text(column, profile, frame_, true);
    if (schema_.horizon > 1)
      fail("{}: the target {} holds classes, which are forecast one step ahead; use --horizon 1",
           frame_.source, quote(name));
    const Index classes = std::ssize(profile.values);
    if (classes < 2 || (classes > kFewLevels && 2 * classes > profile.present)) {
      fail(
          "{}: the target {} has {} in {}; classification needs at least two classes, and classes "
          "that repeat",
          frame_.source, quote(name), count_of(classes, "class"), count_of(profile.present, "row"));
    }
    warn_of_near_spellings(column, profile, frame_, warnings_);
    for (const TextProfile::Value& value : profile.values) target.classes.emplace_back(value.text);
    std::ranges::sort(target.classes, {}, [](const std::string& label) {
      return std::pair<double, std::string_view>(parse_double(label).value_or(HUGE_VAL), label);
    });
    if (!schema_.tells_next_class()) return;
    Feature earlier_class{.name = name, .kind = FeatureKind::category, .levels = {""}};
    append(earlier_class.levels, target.classes);
    schema_.add_feature(std::move(earlier_class));
  }

  Candidate consider(Index i) {
    const std::string& name = frame_.columns[i].name;
    // A record's inputs all stay, so that each keeps its position.
    if (schema_.image) {
      const auto data = frame_.data_columns();
      const bool is_data =
          &frame_.columns[i] >= &data.front() && &frame_.columns[i] <= &data.back();
      return {{table_.numbers(name).name}, is_data ? "" : "it has no name"};
    }
    if ((frame_.layout || i < frame_.array_columns()) && !is_text(i))
      return {{.name = name, .missing = table_.numbers(name).missing}};
    // In a fleet, 1, 2, 3, ... is more likely one id's time steps, unless it leads the row.
    if (!is_text(i))
      return consider_numbers(table_.numbers(name), frame_.has_header && names_a_row_label(name),
                              roles_.by.empty() || i == 0);
    const Column& column = table_.text(name);
    if (!categorical_[i] && holds_dates(column, table_.missing()))
      return consider_dates(column, table_, roles_.date_order);
    const TextProfile profile(column, table_.missing());
    if (!categorical_[i]) refuse_numbers_in_text(column, profile, frame_, false);
    Candidate candidate =
        consider_categories(column, profile, roles_.keeps_rare_levels && schema_.has_plain_rows());
    if (categorical_[i]) candidate.reason.clear();
    // Only a table in memory has such text, from a reader that took a mark such as NA for a word.
    if (!candidate.reason.empty() && profile.values.size() > 1 &&
        std::ranges::all_of(profile.values, is_number, &TextProfile::Value::text)) {
      warnings_.push_back(
          fmt::format("column {} holds numbers as text, so it cannot be used as a number; convert "
                      "it, or name it in "
                      "--categorical or --ignore",
                      quote(name)));
    }
    if (candidate.reason.empty()) warn_of_near_spellings(column, profile, frame_, warnings_);
    return candidate;
  }

  /// Transcripts need them, unless the rows are steps.
  [[nodiscard]] std::optional<Index> find_recordings() const {
    const bool named = !roles_.features.empty();
    const bool needed = schema_.task == Task::ctc && !schema_.sequence;
    const bool has_steps = schema_.clock || schema_.sequence || schema_.image;
    std::vector<Index> free;
    for (Index i = 0; i < std::ssize(frame_.columns) && !has_steps; ++i) {
      if (role_of_[i] == (named ? "--features" : "") && is_text(i) && !categorical_[i] &&
          !frame_.labels.has(frame_.columns[i].name))
        free.push_back(i);
    }
    const auto found = find_recording_column(frame_, free, std::ssize(roles_.features), needed);
    if (found || !needed) return found;
    fail_usage(
        "--task ctc needs a column that names a sound file or a .npy matrix for each row{}; give "
        "it in --features, or if the rows are steps, group them with --sequence",
        has_steps ? ", with no --time or --shape" : "");
  }

  void add_recordings(Index place) {
    const std::string& own = frame_.columns[place].name;
    schema_.features = {{.name = own, .kind = FeatureKind::recording}};
    schema_.recording.emplace();
    std::vector<std::string> passed_over;
    for (Index i = 0; i < std::ssize(frame_.columns); ++i) {
      const std::string& name = frame_.columns[i].name;
      if (role_of_[i] == "--features" && i != place) {
        fail_usage("{} names recordings, which a net takes alone; leave {} out of --features",
                   quote(own), quote(name));
      }
      if (i == place || (!role_of_[i].empty() && role_of_[i] != "--ignore")) continue;
      schema_.left_out.push_back(
          {name, role_of_[i].empty() ? "the net takes the recordings alone" : "it is in --ignore"});
      if (role_of_[i].empty() && roles_.features.empty()) passed_over.push_back(name);
    }
    if (passed_over.empty() || schema_.task == Task::ctc) return;
    warnings_.push_back(fmt::format(
        "the net learns from the recordings of {0} alone, and not from {1}; name {0} in --features "
        "to confirm that, or in --ignore",
        quote(own), quote_some(passed_over, 5)));
  }

  void add_features() {
    const std::string_view wanted = roles_.features.empty() ? "" : "--features";
    const Index count = std::ssize(frame_.columns);
    std::vector<Candidate> candidates;
    for (Index i = 0; i < count; ++i) {
      if (role_of_[i] == "--known") {
        candidates.push_back({consider(i).feature});
        candidates.back().feature.timing = Timing::known;
      } else if (role_of_[i].empty() && frame_.layout && i >= frame_.layout->inputs) {
        candidates.push_back({{frame_.columns[i].name}, "it is an ideal, not an input"});
      } else if (role_of_[i].empty() && frame_.labels.has(frame_.columns[i].name)) {
        candidates.push_back({{frame_.columns[i].name}, "it is in --labels"});
      } else if (role_of_[i] == wanted) {
        candidates.push_back(consider(i));
        if (!wanted.empty()) candidates.back().reason.clear();
      } else if (role_of_[i].empty() || role_of_[i] == "--ignore") {
        candidates.push_back(
            {{frame_.columns[i].name},
             role_of_[i].empty() ? "it is not in --features" : "it is in --ignore"});
      }
    }
    // In the order given, which an EG file keeps.
    Dictionary order;
    for (const std::string& name : roles_.features)
      order.add(frame_.columns[table_.require(name, "for --features")].name);
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
      return order.find(candidate.feature.name).value_or(order.size());
    });
    const bool none =
        schema_.horizon == 0 &&
        std::ranges::none_of(candidates, [](const Candidate& c) { return c.reason.empty(); });
    for (Candidate& candidate : candidates) {
      if (candidate.reason.empty() || (none && candidate.last_resort)) {
        schema_.add_feature(std::move(candidate.feature));
      } else {
        schema_.left_out.push_back({candidate.feature.name, candidate.reason});
        if (candidate.reason != kCountsRows) continue;
        warnings_.push_back(
            fmt::format("{} is left out because it seems to count the rows; name it in --features "
                        "to use it, or in --ignore",
                        quote(candidate.feature.name)));
      }
    }
    if (schema_.features.empty() && !schema_.targets_are_inputs()) {
      std::string reasons;
      for (const LeftOut& column : schema_.left_out)
        reasons += fmt::format("; {}: {}", quote(column.name), column.reason);
      fail("{} has no column to learn from{}. Add one, or name one with --features", frame_.source,
           reasons);
    }
  }

  void add_transform(const std::string& given, Transform transform) {
    const std::string name =
        given.empty() ? "" : frame_.columns[table_.require(given, "for --transform")].name;
    bool found = false;
    for (Target& target : schema_.targets) {
      if ((!name.empty() && target.name != name) || schema_.task != Task::regression) continue;
      if (takes_differences(transform) && !target.is_input)
        fail_usage(
            "--transform {} on a target needs its past values; add --time, and a --horizon of at "
            "least 1",
            kTransforms[transform]);
      target.transform = transform;
      found = true;
    }
    for (Feature& feature : schema_.features) {
      if (feature.name != name || feature.kind != FeatureKind::number) continue;
      if (takes_differences(transform) && !schema_.clock && !schema_.sequence)
        fail_usage("--transform {} needs the rows' order; add --time", kTransforms[transform]);
      feature.transform = transform;
      found = true;
    }
    if (!found)
      fail("--transform is for targets and features that hold numbers, which {} is not",
           quote(name.empty() ? schema_.targets.front().name : name));
  }

  Columns& table_;
  const Frame& frame_;
  const Roles& roles_;
  std::vector<std::string>& warnings_;
  std::vector<std::string_view> role_of_;
  std::vector<bool> categorical_;
  Schema schema_;
};

}  // namespace

void refuse_two_roles(std::string_view column, std::string_view first, std::string_view second) {
  fail_usage("column {} is in both {} and {}; it can have one role", quote(column), first, second);
}

void refuse_no_target() {
  fail_usage("say which column to predict with --target, or give --labels FILE");
}

void Roles::request_columns(CsvRequest& request) const {
  request.skip_others = !features.empty();
  request.every_row = task == Task::ctc && !sequence;  // A transcript may be "Total".
  append(request.skipped, ignored);
  append(request.as_found, features);
  append(request.as_found, known);
  append(request.as_text, by);
  append(request.as_text, time);
  request.ids = by;
  request.times = time;
  request.targets = targets;
  if (sequence) request.as_text.push_back(*sequence);
  append(request.as_text, categorical);
  append(!task                      ? request.as_found
         : task == Task::regression ? request.as_numbers
                                    : request.as_text,
         targets);
  if (weight) request.as_numbers.push_back(*weight);
}

Schema infer_schema(Columns& table, const Roles& roles, std::vector<std::string>& warnings) {
  return SchemaBuilder(table, roles, warnings).build();
}

}  // namespace shoal
