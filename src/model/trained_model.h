#pragma once

#include <string>
#include <vector>

#include "model/forecast/series_target.h"
#include "model/table/error_quantiles.h"
#include "model/table/metric_sums.h"
#include "model/table/table_member.h"

namespace shoal {

/// As users write it: "lr=0.01 net=32".
std::string point_label(const OptionValues& point);

/// One point of a table's sweep, with the untrained member that it stands for. A job with no sweep
/// has one, with no options.
struct Variant {
  OptionValues point;
  MemberPtr untrained;

  [[nodiscard]] const TableMember& member() const {
    return static_cast<const TableMember&>(*untrained);
  }
};

/// What a model knows of the rows, sequences or recordings that a group was trained on.
struct TableInfo {
  Index variant = 0;
  Index training_rows = 0;
  Index validation_rows = 0;
  /// It continued from a member whose training rows may be among its validation rows.
  bool score_in_doubt = false;
  Scaling scaling{};  ///< Empty with no weights.
  Score score{};      ///< On the validation rows; with none, on the training rows.
  std::vector<ErrorQuantiles> errors{};  ///< For each target, if a regression held rows out.
  Index folds = 0;  ///< If all rows trained, and each was scored by the nets of its fold.
  /// Whether the score is rather that of a trial which held out the rows of the latest dates.
  bool scored_by_date = false;
};

/// All that a model holds for one id: its members, its preprocessing and its scores.
struct GroupModel {
  std::string id;
  std::uint64_t fingerprint = 0;  ///< Of the rows that it trained on.
  /// For a table, one ensemble of one member. For a series, an ensemble for each target.
  std::vector<Ensemble> ensembles{};
  // It has one of these two.
  std::optional<TableInfo> table{};
  std::optional<SeriesInfo> series{};

  /// That of a table.
  [[nodiscard]] const TableMember& member() const {
    return ensembles.front().member<TableMember>();
  }
  /// Whether it has trained members of its own.
  [[nodiscard]] bool is_trained() const {
    return std::ranges::any_of(ensembles, &Ensemble::is_trained);
  }
  [[nodiscard]] Status status() const { return ensembles.front().status(); }
  [[nodiscard]] bool is_imported() const { return status() == Status::imported; }
};

/// A model is groups x members. Without --by it has one group, whose id is "".
struct TrainedModel {
  Schema schema;
  OptionValues options;  ///< Those that --init inherits.
  Index runs = 1;        ///< Of each member: --ensemble.
  Pooling pooling = Pooling::none;
  std::vector<Variant> variants;   ///< None for series, whose members differ from group to group.
  std::vector<Ensemble> shared;    ///< By all groups: for series, one for each target.
  std::vector<GroupModel> groups;  ///< Sorted by id.
  std::optional<Mixing> mixing{};  ///< For series, unless the model is from the first release.
  /// The models that it was merged from, if those could not become one. It then has no members and
  /// no groups of its own; see merged_model.h.
  std::vector<TrainedModel> parts{};

  [[nodiscard]] bool is_merged() const { return !parts.empty(); }
  /// Those parts, or else itself.
  [[nodiscard]] std::span<const TrainedModel> all_parts() const {
    return is_merged() ? std::span(parts) : std::span(this, 1);
  }
  /// The part that has `id`. Throws if it is merged, and there is no such id or none is given.
  [[nodiscard]] const TrainedModel& part_for(const std::optional<std::string>& id) const;
  [[nodiscard]] TrainedModel without_groups() const {
    return {schema, options, runs, pooling, variants, shared, {}, mixing};
  }

  /// Those of its kind of member; the defaults if it has no variant yet.
  [[nodiscard]] TableMember::Traits traits() const {
    return variants.empty() ? TableMember::Traits() : variants.front().member().traits();
  }
  /// Whether its groups have blends, and not nets of one kind.
  [[nodiscard]] bool is_blend() const { return traits().uses_folds; }
  /// Its members' warnings.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// That of its first group, if it has one that answers rows of a table; else null.
  [[nodiscard]] const TableMember* first_table_member() const;
  /// Several variants alone do not show that: --init with another loss adds one.
  [[nodiscard]] bool was_swept() const;

  /// Null if there is none.
  [[nodiscard]] const GroupModel* find(std::string_view id) const;
  /// All groups, or just that of `id`. Throws if there is none.
  [[nodiscard]] std::span<const GroupModel> select(const std::optional<std::string>& id) const;

  /// One target of a series, as its nets see it.
  [[nodiscard]] TargetHistory history(const Series& series, Index target) const {
    return {series,
            target,
            schema.targets[target].season,
            mixing && !schema.has_own_calendars,
            schema.targets[target].shows_season,
            &schema};
  }
  /// Whether the mixing nets take part in its forecasts.
  [[nodiscard]] bool mixes() const { return mixing && mixing->takes_part; }
  [[nodiscard]] bool serves_new_ids() const { return mixing || pooling != Pooling::none; }
  /// That of one target of a series, which has those members of its own.
  [[nodiscard]] Forecaster forecaster(Device& device, const TargetHistory& past,
                                      const Ensemble& own, const SeriesTarget& target,
                                      const ForecastRequest& request) const;
  [[nodiscard]] Forecaster forecaster(Device& device, const TargetHistory& past,
                                      const GroupModel& group,
                                      const ForecastRequest& request) const {
    return forecaster(device, past, group.ensembles[past.target()],
                      group.series->targets[past.target()], request);
  }
};

/// Throws for a sequential member if a GPU was asked for.
void check_device(const TrainedModel& model, bool on_gpu);

/// The schema of a net that was trained elsewhere. It takes its inputs by position and as they are,
/// and its outputs are its answers.
Schema positional_schema(Index inputs, Index outputs, bool reads_steps);
/// A model of such a member, which has its weights. Unless told otherwise it trains on every row.
TrainedModel positional_model(Schema schema, std::shared_ptr<TableMember> member);

}  // namespace shoal
