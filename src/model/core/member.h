#pragma once

#include <memory>

#include "model/core/fields.h"
#include "train/task.h"

namespace shoal {

/// How reports name a member.
struct MemberSummary {
  std::string layers;  ///< As --net spells them.
  std::string shape;
  Index weights = 0;  ///< Of one run.
  Loss loss = Loss::mse;
  Index lags = 0;  ///< For a series: the steps that it reads.
};

/// Something that can be fitted, can predict, and can be saved and exported. Each kind derives from
/// it, or from TableMember or SeriesMember, through MemberKind, and registers itself in its own
/// file.
///
/// A member that a model holds never changes. To fit one is to fit a copy.
class Member {
 public:
  virtual ~Member() = default;

  [[nodiscard]] virtual std::string_view kind() const = 0;
  [[nodiscard]] virtual std::shared_ptr<Member> clone() const = 0;
  /// Saves or loads what its kind has besides the runs and the weights.
  virtual void visit(Fields& fields) = 0;

  [[nodiscard]] bool is_trained() const { return !weights.empty(); }
  /// The runs that have weights.
  [[nodiscard]] Index trained_runs() const;
  /// Those of the `place`-th such run.
  [[nodiscard]] std::span<const float> weights_at(Index place) const;
  /// Throws unless each of those has so many weights.
  void check_weights(Index each) const;

  std::vector<Outcome> runs;   ///< One for each seed of --ensemble.
  std::vector<float> weights;  ///< Of the runs that have some, end to end.

 protected:
  /// Trains `count` nets side by side. Each is `task` with a seed that follows from the task's.
  /// `start` gives a net's trained weights, or none. It then has the task's, or else `initial`
  /// ones.
  static std::vector<Fit> fit_nets(
      TaskContext& context, const FitTask& task, Index count, Device* own_device,
      const std::function<std::string(std::uint64_t seed)>& key,
      const std::function<std::span<const float>(Index net)>& start,
      const std::function<InitialWeights(std::uint64_t seed)>& initial);
  /// Makes these its runs. One that diverged keeps its weights only if `keeps_diverged`, and no
  /// other run is sound.
  void set_runs(std::vector<Fit> fits, bool keeps_diverged);
  /// Takes the new weights of the trained runs that are still sound.
  void update_runs(std::span<const Fit> fits);
  [[nodiscard]] static bool is_sound(const Fit& fit) {
    return fit.outcome.has_weights && fit.outcome.status != Status::diverged;
  }
};

using MemberPtr = std::shared_ptr<const Member>;

void visit_fields(Fields& fields, MemberPtr& member);

/// Fills in what follows from a kind's class and its `kName`.
template <class Kind, class Base>
class MemberKind : public Base {
 public:
  [[nodiscard]] std::string_view kind() const override { return Kind::kName; }
  [[nodiscard]] std::shared_ptr<Member> clone() const override {
    return std::make_shared<Kind>(static_cast<const Kind&>(*this));
  }
};

/// Lets model files name a kind. Call it to initialise a constant in the kind's file.
bool register_member(std::string_view kind, std::shared_ptr<Member> (*make)()) noexcept;

template <class Kind>
bool register_member() noexcept {
  return register_member(Kind::kName,
                         []() -> std::shared_ptr<Member> { return std::make_shared<Kind>(); });
}

template <class Kind>
std::shared_ptr<Kind> copy_of(const Kind& member) {
  return std::static_pointer_cast<Kind>(member.clone());
}

}  // namespace shoal
