// Training by a population method. An epoch is a generation.

#include <algorithm>

#include "base/append.h"
#include "base/random.h"
#include "optim/ranks.h"
#include "train/best_candidate.h"

namespace shoal {
namespace {

/// Some rows of another source, which are drawn anew for each generation.
class SampledRows final : public RowSource {
 public:
  /// Rows `in_order` share one pass over their series, where others would each take their own.
  SampledRows(const RowSource& all, Index count, bool in_order)
      : all_(all), rows_(count), in_order_(in_order) {}

  /// Each pass over all the rows has an order of its own.
  void draw(std::uint64_t seed, Index generation) {
    const Index per_pass = all_.size() / size();
    if (generation % per_pass == 0 || !order_)
      order_.emplace(all_.size(), seed, generation / per_pass);
    order_->read(generation % per_pass * size(), size(), rows_.data());
    if (in_order_) std::ranges::sort(rows_);
  }

  [[nodiscard]] Index size() const override { return std::ssize(rows_); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    thread_local std::vector<Index> own;
    own.resize(rows.size());
    std::ranges::transform(rows, own.begin(), [&](Index row) { return rows_[row]; });
    all_.fill(ops, own, tile);
  }
  [[nodiscard]] StepTable steps() const override { return all_.steps(); }
  [[nodiscard]] History history(Index row) const override { return all_.history(rows_[row]); }
  [[nodiscard]] Transcript transcript(Index row) const override {
    return all_.transcript(rows_[row]);
  }

 private:
  const RowSource& all_;
  std::vector<Index> rows_;
  bool in_order_;
  std::optional<Permutation> order_;
};

class PopulationTrainer {
 public:
  PopulationTrainer(EarlyStopping& stopping, ThreadPool& pool)
      : stopping_(stopping), task_(stopping.task()), threads_(pool.size()), generations_(stopping) {
    const SearchSpace space = search_space(task_);
    if (space.losses_drift)
      sample_.emplace(task_.training, task_.optim.batch, task_.arch.reach == Reach::series);
    population_ = stopping.device().population(task_.arch, {task_.optim, space, task_.seed, pool});
    if (!stopping.restore(*this) && task_.start_is_trained) offer_on_all_rows(stopping.start());
  }

  Fit run() {
    std::optional<Status> end;
    while (!end) {
      if (sample_) sample_->draw(task_.seed, stopping_.epochs());
      end = run_generation();
    }
    return generations_.finish(*end, best_);
  }

  void serialize(Archive& archive) {
    generations_.serialize(archive, best_);
    archive(losses_, *population_);
  }

 private:
  std::optional<Status> run_generation() {
    while (true) {
      const auto halted = score(population_->ask(), sample_ ? *sample_ : task_.training);
      const Index best = std::ranges::min_element(losses_, {}, comparable) - losses_.begin();
      if (sample_) {
        offer_on_all_rows(population_->candidate(best));
      } else {
        best_.offer(losses_[best], [&] { return population_->candidate(best); });
      }
      if (halted) return halted;
      if (population_->tell(std::exchange(losses_, {}))) break;
      if (const auto end = stopping_.checkpoint(*this)) return end;
    }
    if (generations_.trade(best_)) population_->adopt(best_.weights->read(), best_.loss);
    const auto end = generations_.close(best_);
    return end ? end : stopping_.checkpoint(*this);
  }

  void offer_on_all_rows(const Snapshot& weights) {
    stopping_.count(task_.training.size(), task_.arch.forward_work());
    best_.offer(weights->loss(task_.training), [&] { return weights; });
  }

  /// If it returns why training stops, only some of the first candidates have a loss.
  std::optional<Status> score(Index count, const RowSource& rows) {
    const Index work = task_.arch.forward_work();
    const Index cap =
        std::max<Index>(1, 2 * threads_ * kPollWork / (work + Architecture::kRowWork) /
                               rows.size() / task_.training.steps_per_row());
    while (true) {
      const Index some = std::min(cap, count - std::ssize(losses_));
      append(losses_, population_->score(std::ssize(losses_), some, rows));
      stopping_.count(some * rows.size(), work);
      if (std::ssize(losses_) == count) return std::nullopt;
      if (const auto halted = stopping_.checkpoint(*this)) return halted;
    }
  }

  EarlyStopping& stopping_;
  const FitTask& task_;
  Index threads_;
  std::vector<double> losses_;  ///< Of the candidates that were asked for, so far.
  Generations generations_;
  std::optional<SampledRows> sample_;
  std::unique_ptr<DevicePopulation> population_;
  BestCandidate best_;
};

}  // namespace

Fit fit_by_population(EarlyStopping& stopping, ThreadPool& pool) {
  return PopulationTrainer(stopping, pool).run();
}

}  // namespace shoal
