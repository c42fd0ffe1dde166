#include "model/training/failures.h"

#include <algorithm>
#include <functional>

#include "base/examples.h"
#include "model/training/fleet_trainer.h"

namespace shoal {
namespace {

/// Examples::text() of the entries that `detail` has words for, or "" if there are none.
std::string name_some(const Schema& schema, std::span<const Entry> entries,
                      const std::function<std::optional<std::string>(const Entry&)>& detail) {
  Examples examples;
  for (const Entry& entry : entries) {
    if (const auto words = detail(entry)) examples.add(entry.id, *words);
  }
  return examples.empty() ? "" : examples.text(!schema.by.empty());
}

/// Adds `before`, the series that have such a track, and `after` as one sentence, if there are any.
void note_tracks(const Schema& schema, std::span<const SeriesEntry* const> series,
                 std::string_view before, const std::function<bool(const SeriesModel&)>& holds,
                 std::string_view after, std::vector<std::string>& sentences) {
  Examples examples;
  for (const SeriesEntry* entry : series) {
    if (std::ranges::any_of(entry->tracks, holds))
      examples.add(entry->id, count_of(entry->steps, "step"));
  }
  if (!examples.empty())
    sentences.push_back(fmt::format("{}{}; {}", before, examples.text(!schema.by.empty()), after));
}

const Outcome* first_with(const Entry& entry, Status status) {
  const auto found = std::ranges::find(entry.members, status, &Outcome::status);
  return found != entry.members.end() ? &*found : nullptr;
}

}  // namespace

std::vector<std::string> describe_failures(const Schema& schema, std::span<const Entry> entries,
                                           Optimizer optimizer) {
  std::vector<std::string> failures;
  const std::string diverged =
      name_some(schema, entries, [](const Entry& entry) -> std::optional<std::string> {
        const Outcome* net = first_with(entry, Status::diverged);
        if (net == nullptr) return std::nullopt;
        const std::string kept = net->has_weights
                                     ? fmt::format("kept its weights of epoch {}", net->best_epoch)
                                 : entry.can_predict() ? "left out of its ensemble"
                                                       : "nothing to keep";
        return fmt::format("in epoch {}, {}", net->epochs, kept);
      });
  if (!diverged.empty() && is_population(optimizer)) {
    failures.push_back(
        fmt::format("no candidate had a finite loss{}; look for extreme values in the rows, or try "
                    "a lower --set sigma",
                    diverged));
  } else if (!diverged.empty()) {
    failures.push_back(
        fmt::format("training diverged{}; {}", diverged,
                    takes_batches(optimizer)
                        ? "try a lower --lr, or --clip 1"
                        : "look for extreme values in the rows, or try some --weight-decay"));
  }

  const std::string small = name_some(schema, entries, [&](const Entry& entry) {
    return first_with(entry, Status::too_few_rows) != nullptr
               ? std::optional(count_of(entry.training_rows, schema.example()))
               : std::nullopt;
  });
  if (!small.empty()) {
    failures.push_back(
        fmt::format("too few {}s to train{}; a net needs {} with a target, or 1 with --validate 0",
                    schema.example(), small, kLeastRows));
  }

  const std::string late = name_some(schema, entries, [](const Entry& entry) {
    const Index count = std::ranges::count(entry.members, Status::not_started, &Outcome::status);
    return count > 0 ? std::optional(count_of(count, "net") + " not started") : std::nullopt;
  });
  if (!late.empty()) failures.push_back("training was stopped before all nets had begun" + late);
  return failures;
}

std::vector<std::string> describe_doubts(const Schema& schema, std::span<const Entry> entries,
                                         bool validating) {
  std::vector<std::string> doubts;
  const std::string unchecked = name_some(schema, entries, [&](const Entry& entry) {
    const bool lacks = validating && entry.can_predict() && entry.validation_rows == 0;
    return lacks ? std::optional(count_of(entry.training_rows, schema.example())) : std::nullopt;
  });
  if (!unchecked.empty()) {
    doubts.push_back(
        fmt::format("too few {}s to hold any out{}; all of them were used to train and to score",
                    schema.example(), unchecked));
  }

  const std::string cut = name_some(schema, entries, [](const Entry& entry) {
    const Outcome* net = first_with(entry, Status::out_of_time);
    return net != nullptr ? std::optional(fmt::format("in epoch {}", net->epochs)) : std::nullopt;
  });
  if (!cut.empty())
    doubts.push_back(fmt::format(
        "--max-time ended training{}; a sweep, if any, chose among unfinished nets", cut));

  const std::string seen = name_some(schema, entries, [&](const Entry& entry) {
    return entry.score_in_doubt && entry.validation_rows > 0
               ? std::optional(count_of(entry.validation_rows, schema.example()))
               : std::nullopt;
  });
  if (!seen.empty()) {
    doubts.push_back(fmt::format(
        "the validation score is too good{} if the net of --init trained on those rows; only "
        "appended rows, with the same --seed and --validate, rule that out",
        seen));
  }

  // Twice the baseline's loss is no accident of a small sample, unless the sample is tiny.
  constexpr double kFarWorse = 2;
  const std::string poor = name_some(schema, entries, [&](const Entry& entry) {
    const double relative =
        entry.score.rows >= kLeastRowsToValidate ? entry.score.relative(schema) : 0;
    return relative > kFarWorse ? std::optional(fmt::format("{:.3g} times its loss", relative))
                                : std::nullopt;
  });
  if (!poor.empty())
    doubts.push_back(fmt::format(
        "the net is far worse than the baseline{}; check --lr, --epochs and outliers", poor));
  return doubts;
}

std::vector<std::string> describe_failures(const Schema& schema,
                                           std::span<const SeriesEntry* const> series) {
  std::vector<std::string> failures;
  const auto note = [&](Status status, std::string_view before, std::string_view after) {
    note_tracks(
        schema, series, before, [=](const SeriesModel& track) { return track.status == status; },
        after, failures);
  };
  note(Status::diverged, "training diverged",
       "such a net is left out, or keeps its earlier weights. Try a lower --lr, or --clip 1");
  note(Status::too_few_rows, "too few steps for a net",
       "the naive forecast stands in as a fallback");
  note(Status::not_started, "training was stopped before all nets had begun",
       "the naive forecast stands in where there is none");
  return failures;
}

std::vector<std::string> describe_doubts(const Schema& schema,
                                         std::span<const SeriesEntry* const> series,
                                         bool validating) {
  std::vector<std::string> doubts;
  note_tracks(
      schema, series, "no steps could be held out",
      [&](const SeriesModel& track) {
        return validating && !track.falls_back && track.held_out == 0;
      },
      "their scores and intervals come from their training steps, and flatter them", doubts);
  note_tracks(
      schema, series, "--max-time ended training",
      [](const SeriesModel& track) { return track.status == Status::out_of_time; },
      "--init continues from these nets", doubts);
  return doubts;
}

}  // namespace shoal
