// Tables, sequences and recordings as a Problem.

#include <algorithm>

#include "base/append.h"
#include "base/archive.h"
#include "data/table/binned_rows.h"
#include "data/table/far_cells.h"
#include "data/table/wild_cells.h"
#include "model/training/problem.h"
#include "model/training/table_trainer.h"

namespace shoal {
namespace {

/// The nets of each fold of a backtest have keys of their own, or a checkpoint would give one fold
/// those of another.
TaskContext in_fold(TaskContext context, Index fold) {
  if (fold == 0) return context;
  context.fit = [fit = context.fit, fold](std::string_view key, const FitTask& task, Device* own) {
    return fit(pack(fold, std::string(key)), task, own);
  };
  return context;
}

class TableProblem final : public Problem {
 public:
  TableProblem(TrainedModel& model, const Dataset& data, const TrainOptions& options, Index fold,
               ThreadPool& pool)
      : model_(model),
        data_(data),
        options_(options),
        fold_(fold),
        pool_(pool),
        trainer_(model, options),
        is_scored_by_date_(data.groups.size()) {
    pool.for_each(data.groups.size(), [&](Index group) {
      is_scored_by_date_[group] =
          trainer_.dates_to_score_by(data.encoder, data.groups.rows(group)) != nullptr ? 1 : 0;
    });
  }

  [[nodiscard]] std::vector<PlannedNets> plan(Index group) const override {
    const Index rows = data_.groups.sequence_count(group);
    std::vector<PlannedNets> all;
    Index trial_nets = 0;
    for (const Candidate& candidate : trainer_.candidates().of(earlier(group))) {
      const NetPlan nets = model_.variants[candidate.variant].member().plan(candidate.config, rows,
                                                                            options_.validate);
      all.push_back(
          {nets.arch, candidate.config, nets.optim, rows, steps(group), nets.count * model_.runs});
      trial_nets = nets.count / nets.folds * model_.runs;
    }
    if (is_scored_by_date_[group] != 0) {
      all.push_back(all.back());
      all.back().count = trial_nets;
      all.back().is_refit = true;
    }
    return all;
  }

  [[nodiscard]] double row_bytes(std::span<const Index> groups) const override {
    const Recordings* recordings = data_.encoder.recordings();
    double bytes = recordings != nullptr ? recordings->bytes() : 0;
    for (const Index group : groups) {
      bytes +=
          static_cast<double>(data_.groups.row_count(group)) * 2 * sizeof(Index) +
          (model_.traits().uses_folds ? BinnedRecords::bytes_needed(data_.encoder, steps(group))
                                      : EncodedRows::bytes_needed(data_.encoder, steps(group)));
    }
    return bytes;
  }

  [[nodiscard]] Index meter_nets(Index group) const override {
    Index count = 0;
    for (const PlannedNets& nets : plan(group)) count += nets.is_refit ? 0 : nets.count;
    return count;
  }

  bool begin(Index group, GroupModel& state) override {
    const GroupModel* own = earlier(group);
    state = own != nullptr ? *own : GroupModel{std::string(data_.groups.id(group))};
    return true;
  }

  void train(TaskContext& context, Index group, Stages stages, GroupModel& state) const override {
    TaskContext own = in_fold(context, fold_);
    if (stages.has(kFit)) trainer_.train(own, data_.encoder, data_.groups.rows(group), state);
  }

  /// A copy would round the doubles of a mapped file, and would hold only the names of recordings.
  [[nodiscard]] bool can_pack(Index group) const override {
    return data_.frame->mapped() == nullptr && data_.encoder.recordings() == nullptr &&
           !data_.encoder.usable(data_.groups.rows(group)).empty();
  }
  [[nodiscard]] std::string pack_rows(Index group) const override {
    return pack(data_.frame->select(data_.groups.rows(group)));
  }

  Findings conclude(std::span<GroupModel> groups) override {
    std::vector<const GroupModel*> all;
    for (const GroupModel& group : groups) all.push_back(&group);
    Findings findings{failures(all), doubts(all)};
    if (std::ranges::none_of(groups, &GroupModel::is_trained) && !data_.frame->whole) {
      append(findings.failures, data_.encoder.describe_row_errors());
      fail("no net was trained: {}", fmt::join(findings.failures, "; "));
    }
    append(findings.doubts, wild_cells(groups));
    std::vector<std::string> kept;
    for (const Index group : data_.groups.sorted()) {
      if (groups[group].is_trained() || earlier(group) == nullptr) continue;
      groups[group] = *earlier(group);
      kept.push_back(groups[group].id);
    }
    if (!kept.empty())
      findings.doubts.push_back("the net from --init was kept as it was for " +
                                quote_some(kept, 5));
    return findings;
  }

 private:
  using Detail = std::optional<std::string>;

  /// Null unless the model of --init has a trained member for it.
  [[nodiscard]] const GroupModel* earlier(Index group) const {
    const GroupModel* own = model_.find(data_.groups.id(group));
    return own != nullptr && own->is_trained() ? own : nullptr;
  }

  [[nodiscard]] std::vector<std::string> wild_cells(std::span<const GroupModel> groups) const {
    FarCells far(data_.encoder);
    pool_.for_each(model_.schema.is_robust ? std::ssize(groups) : 0, [&](Index group) {
      if (!groups[group].is_trained()) return;
      const Scaling& scaling = groups[group].table->scaling;
      std::vector<Index> rows = data_.encoder.usable(data_.groups.rows(group));
      const TargetBounds bounds(data_.encoder, rows, options_.keeps_wild);
      far.add_features(rows, scaling);
      far.add_targets(rows, scaling);
      std::erase_if(rows, [&](Index row) {
        return is_beyond(data_.encoder.fitted_targets(), scaling.target_bounds, row);
      });
      far.add_doubted(rows, bounds.undoubted);
    });
    return far.warnings(Use::train);
  }

  /// Its rows, or the steps of their recordings.
  [[nodiscard]] Index steps(Index group) const {
    if (data_.encoder.recordings() == nullptr) return data_.groups.row_count(group);
    Index count = 0;
    for (const Index row : data_.groups.rows(group)) count += data_.encoder.steps(row);
    return count;
  }

  [[nodiscard]] std::vector<std::string> failures(std::span<const GroupModel* const> groups) const {
    const Schema& schema = model_.schema;
    const Optimizer optimizer = trainer_.candidates().of(nullptr).front().config.optim.optimizer;
    std::vector<std::string> all;
    note_groups(
        schema, groups,
        is_population(optimizer) ? "no candidate had a finite loss" : "training diverged",
        [](const GroupModel& group) -> Detail {
          const Outcome* run = group.ensembles.front().find_run(Status::diverged);
          if (run == nullptr) return std::nullopt;
          return fmt::format("in epoch {}, {}", run->epochs,
                             run->has_weights
                                 ? fmt::format("kept its weights of epoch {}", run->best_epoch)
                             : group.is_trained() ? "left out of its ensemble"
                                                  : "nothing to keep");
        },
        is_population(optimizer)
            ? "; look for extreme values in the rows, or try a lower --set sigma"
        : takes_batches(optimizer)
            ? "; try a lower --lr, or --clip 1"
            : "; look for extreme values in the rows, or try some --weight-decay",
        all);
    note_groups(
        schema, groups, fmt::format("too few {}s to train", schema.example()),
        [&](const GroupModel& group) -> Detail {
          if (group.status() != Status::too_few_rows) return std::nullopt;
          return count_of(group.table->training_rows, schema.example());
        },
        fmt::format("; a net needs {} with a target, or 1 with --validate 0", kLeastRows), all);
    note_groups(
        schema, groups, "training was stopped before all nets had begun",
        [](const GroupModel& group) -> Detail {
          const Index count =
              std::ranges::count(group.member().runs, Status::not_started, &Outcome::status);
          return count > 0 ? Detail(count_of(count, "net") + " not started") : std::nullopt;
        },
        "", all);
    return all;
  }

  [[nodiscard]] std::vector<std::string> doubts(std::span<const GroupModel* const> groups) const {
    const Schema& schema = model_.schema;
    std::vector<std::string> all;
    note_groups(
        schema, groups, fmt::format("too few {}s to hold any out", schema.example()),
        [&](const GroupModel& group) -> Detail {
          if (options_.validate == 0.0 || !group.is_trained() || group.table->validation_rows > 0)
            return std::nullopt;
          return count_of(group.table->training_rows, schema.example());
        },
        "; all of them were used to train and to score", all);
    note_groups(
        schema, groups, "--max-time ended training",
        [](const GroupModel& group) -> Detail {
          const Outcome* run = group.ensembles.front().find_run(Status::out_of_time);
          return run != nullptr ? Detail(fmt::format("in epoch {}", run->epochs)) : std::nullopt;
        },
        model_.was_swept() ? "; the sweep chose among unfinished nets" : "", all);
    note_groups(
        schema, groups, "the validation score is too good",
        [&](const GroupModel& group) -> Detail {
          if (!group.table->score_in_doubt || group.table->scored_by_date ||
              group.table->validation_rows == 0)
            return std::nullopt;
          return count_of(group.table->validation_rows, schema.example());
        },
        " if the net of --init trained on those rows. To rule that out, only add rows at the end, "
        "and keep --seed and --validate as they were",
        all);
    note_groups(
        schema, groups, "the net is far worse than the baseline",
        [&](const GroupModel& group) -> Detail {
          // Twice the baseline's loss is no accident of a small sample, unless the sample is tiny.
          const Score& score = group.table->score;
          const double relative = score.rows >= kLeastRowsToValidate ? score.relative(schema) : 0;
          return relative > 2 && !group.table->scored_by_date
                     ? Detail(fmt::format("{:.3g} times its loss", relative))
                     : std::nullopt;
        },
        "; check --lr, --epochs and outliers", all);
    return all;
  }

  const TrainedModel& model_;
  const Dataset& data_;
  const TrainOptions& options_;
  Index fold_;
  ThreadPool& pool_;
  TableTrainer trainer_;
  std::vector<char> is_scored_by_date_;  ///< By group.
};

/// For labels in time: a row's window grows with the rows that there are to learn it from.
void choose_label_lags(Schema& schema, Columns& columns, const TrainOptions& options) {
  if (!schema.clock || schema.reach() != Reach::row) return;
  schema.lags =
      options.lags
          ? *options.lags
          : std::clamp<Index>(columns.frame().rows / Groups(columns, schema.by).size() / 50, 2, 24);
}

/// A net learns from its own id's rows alone, and nothing from values that seldom repeat there.
void leave_out_names(Schema& schema, Columns& columns, std::span<const std::string> kept) {
  constexpr Index kFewLevels = 20;
  std::optional<Groups> groups;
  for (const Feature& feature : std::vector(schema.features)) {
    if (schema.by.empty() || schema.features.size() == 1 ||
        std::ssize(feature.levels) <= kFewLevels || std::ranges::count(kept, feature.name) > 0)
      continue;
    if (!groups) groups.emplace(columns, schema.by);
    const Column& column = columns.text(feature.name);
    std::vector<Index> last_group(column.texts.size(), -1);
    Index firsts = 0;
    for (Index group = 0; group < groups->size(); ++group) {
      for (const Index row : groups->rows(group))
        firsts += std::exchange(last_group[column.codes[row]], group) != group ? 1 : 0;
    }
    if (2 * firsts > columns.frame().rows)
      schema.leave_out(feature.name, "its values seldom repeat within an id");
  }
}

PackedGroupTrainer remote_table_trainer(TrainedModel& model, const TrainOptions& options,
                                        Index fold) {
  const auto trainer = std::make_shared<const TableTrainer>(model, options);
  return [trainer, &model, &options, fold](TaskContext& context, std::string_view rows,
                                           Stages /*stages*/, GroupModel& group) {
    const auto frame = std::make_shared<Frame>();
    unpack(rows, *frame);
    std::vector<std::string> given_already;
    const Dataset data(model.schema, frame, options.reading, Use::train, given_already, false);
    TaskContext own = in_fold(context, fold);
    trainer->train(own, data.encoder, data.groups.rows(0), group);
  };
}

}  // namespace

const ProblemType kTableProblem{
    [](TrainedModel& model, Columns& columns, const TrainOptions& options,
       std::span<const std::string> kept) {
      leave_out_names(model.schema, columns, kept);
      choose_label_lags(model.schema, columns, options);
    },
    [](TrainedModel& model, const Dataset& data, const TrainOptions& options, const FoldView& fold,
       Engine& engine) -> std::unique_ptr<Problem> {
      check_device(model, engine.gpu() != nullptr);
      return std::make_unique<TableProblem>(model, data, options, fold.number, engine.pool);
    },
    remote_table_trainer};

}  // namespace shoal
