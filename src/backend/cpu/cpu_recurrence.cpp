// Shares a recurrent layer's legs among lanes and threads.

#include <algorithm>
#include <utility>

#include "backend/cpu/cell_lanes.h"
#include "backend/cpu/cpu_ops.h"
#include "base/part_sums.h"
#include "nn/ops/shooting.h"

namespace shoal {
namespace {

/// Legs of about a thousand steps, in an even number of whole groups.
Index cpu_legs(Index steps) {
  constexpr Index kLeastSteps = 256;
  constexpr Index kUsualSteps = 1024;
  constexpr Index kPair = 2 * CellLanes::kMost;
  if (steps < kPair * kLeastSteps)
    return steps < CellLanes::kMost * kLeastSteps ? 1 : CellLanes::kMost;
  return kPair * std::clamp<Index>(steps / (kPair * kUsualSteps), 1, 64);
}

class CpuRecurrence final : public Recurrence {
 public:
  CpuRecurrence(const Ops& ops, const CellConfig& cell, bool reverse)
      : ops_(ops),
        cell_(cell),
        reverse_(reverse),
        kernels_(CellKernels::of(cell.kind)),
        weights_(cell, kernels_.vector),
        state_floats_(cell.states() * weights_.width()),
        shooting_(cell, state_floats_, weights_.width(), {cpu_legs, kMostSweeps}) {}

  void forward(const Walk& walk, const StepTile& in, const StepTile& out) override {
    if (walk.nets != 1) fail("the CPU takes recurrent nets one at a time");
    if (!walk.same_weights) weights_.pack(walk.weights);
    spans_.assign(walk.spans.begin(), walk.spans.end());
    shooting_.begin(spans_, reverse_, false);
    task_ = {.direction = reverse_ ? -1 : 1, .in = in, .out = out};
    if (walk.gradient != nullptr) {
      const Index stride = cell_.notes() * weights_.width();
      notes_.resize(std::max(std::ssize(notes_), walk.steps * stride));
      task_.notes = {notes_.data(), stride};
    }
    make_lanes(true);
    move_carry(walk, false);
    do {
      for (const Index leg : shooting_.due()) lanes_[leg].scale = shooting_.scale(leg);
      run(walk, shooting_.due(),
          [&](CellLanes& own, auto lanes, float*) { own.forward(task_, lanes); });
      task_.corrects = true;
    } while (correct());
    shooting_.report(spans_, walk.sweeps);
    move_carry(walk, true);
  }

  /// The way back is linear. So the first sweep takes the gradient from starts of zero, the next
  /// ones carry only corrections to find the true starts, and a last one adds what those give.
  void backward(const Walk& walk, const StepTile& /*in*/, const StepTile& /*out*/,
                const StepTile& delta, const StepTile& in_delta) override {
    weights_.pack_back(walk.weights, in_delta.data != nullptr);
    shooting_.begin(spans_, !reverse_, true);
    task_ = {-task_.direction, false, task_.in, task_.out, task_.notes, delta, in_delta};
    make_lanes(false);
    sums_.assign(weights_.fields() * weights_.stride(), 0);
    const auto carry_back = [&](CellLanes& own, auto lanes, float* sums) {
      own.backward(task_, lanes, sums);
    };
    run(walk, shooting_.due(), carry_back, true);

    task_.corrects = true;
    task_.delta = {};
    std::vector<Index> moved;
    while (correct()) {
      moved.insert(moved.end(), shooting_.due().begin(), shooting_.due().end());
      if (!cell_.has_feedback()) continue;  // A scan's starts are already true.
      take_corrections();
      run(walk, shooting_.due(), carry_back);
    }
    std::ranges::sort(moved);
    moved.erase(std::unique(moved.begin(), moved.end()), moved.end());
    for (const Index leg : moved) {
      lanes_[leg].start = shooting_.start(leg);
      lanes_[leg].scale = shooting_.scale(leg);
    }
    run(walk, moved, carry_back, true);
    shooting_.report(spans_, walk.sweeps);
    if (!walk.sweeps.empty() && !moved.empty())
      walk.sweeps.front().depth += std::ranges::max(steps_);
    weights_.unpack_gradient(sums_.data(), walk.add_gradient, walk.gradient);
  }

 private:
  static constexpr Index kMostSweeps = 10;

  void make_lanes(bool is_forward) {
    const Index legs = std::ssize(shooting_.legs());
    lanes_.clear();
    steps_.resize(legs);
    used_.clear();
    Index marks = 0;
    for (Index i = 0; i < legs; ++i)
      marks += shooting_.is_chunk(i) ? shooting_.legs()[i].count / CellLanes::kMarkSteps : 0;
    marks_.resize(std::max(std::ssize(marks_), marks * state_floats_));
    float* next_marks = marks_.data();
    for (Index i = 0; i < legs; ++i) {
      const Leg& leg = shooting_.legs()[i];
      const Span& span = spans_[leg.span];
      const bool is_chunk = shooting_.is_chunk(i);
      lanes_.push_back({.from = leg.from,
                        .count = leg.count,
                        .start = shooting_.start(i),
                        .end = shooting_.end(i),
                        .gains = is_chunk ? shooting_.gains(i) : nullptr,
                        .marks = is_chunk && is_forward ? next_marks : nullptr,
                        .edge = reverse_ ? span.first + span.count - 1 : span.first,
                        .initial = span.resumes ? resumed_.data() : nullptr,
                        .steps = &steps_[i]});
      if (is_chunk) next_marks += leg.count / CellLanes::kMarkSteps * state_floats_;
    }
  }

  void move_carry(const Walk& walk, bool saves) {
    for (Index leg = 0; leg < std::ssize(lanes_) && walk.carry.data != nullptr; ++leg) {
      const Span& span = spans_[shooting_.legs()[leg].span];
      if (saves ? !span.saves || !shooting_.is_last(leg)
                : !span.resumes || !shooting_.is_first(leg))
        continue;
      if (!saves) resumed_.assign(walk.carry.data, walk.carry.data + cell_.units);
      for (Index state = 0; state < cell_.states(); ++state) {
        float* carried = walk.carry.data + state * cell_.units;
        if (saves) std::copy_n(shooting_.end(leg) + state * weights_.width(), cell_.units, carried);
        if (!saves)
          std::copy_n(carried, cell_.units, shooting_.start(leg) + state * weights_.width());
      }
    }
  }

  /// Starts the legs that are due from how far their start has moved.
  void take_corrections() {
    used_.resize(lanes_.size() * state_floats_);
    corrections_.resize(used_.size());
    for (const Index leg : shooting_.due()) {
      for (Index i = 0, own = leg * state_floats_; i < state_floats_; ++i, ++own)
        corrections_[own] =
            shooting_.start(leg)[i] - std::exchange(used_[own], shooting_.start(leg)[i]);
      lanes_[leg].start = &corrections_[leg * state_floats_];
      lanes_[leg].scale = shooting_.scale(leg);
    }
  }

  bool correct() {
    taken_.clear();
    for (const Index leg : shooting_.due()) taken_.push_back(std::exchange(steps_[leg], 0));
    return shooting_.correct(taken_);
  }

  /// Calls body(a thread's memory, a group of lanes, sums to add to) for all of `legs`.
  template <class Body>
  void run(const Walk& walk, std::span<const Index> legs, const Body& body, bool sums = false) {
    constexpr Index kLeastWork = Index{1} << 21;
    constexpr Index kMostShares = 128;
    queue_.clear();
    Index steps = 0;
    for (const Index leg : legs) steps += queue_.emplace_back(lanes_[leg]).count;
    if (!std::ranges::is_sorted(queue_, std::greater(), &CellLanes::Lane::count))
      std::ranges::stable_sort(queue_, std::greater(), &CellLanes::Lane::count);
    const Index groups = ceil_div(std::ssize(queue_), CellLanes::kMost);
    const Index shares =
        walk.pool == nullptr
            ? 1
            : std::min({groups, kMostShares, steps * cell_.weights() / kLeastWork});
    workers_.resize(std::max<std::size_t>(workers_.size(), shares > 1 ? walk.pool->size() : 1));
    const auto run_share = [&](Index share, float* own_sums) {
      auto& own = workers_[shares > 1 ? walk.pool->worker() : 0];
      if (!own) own = std::make_unique<CellLanes>(ops_, kernels_, weights_);
      for (Index group = share; group < groups; group += std::max<Index>(1, shares)) {
        const auto rest =
            std::span<const CellLanes::Lane>(queue_).subspan(group * CellLanes::kMost);
        body(*own, rest.first(std::min(std::ssize(rest), CellLanes::kMost)), own_sums);
      }
    };
    if (shares <= 1) return run_share(0, sums ? sums_.data() : nullptr);
    if (!sums) return walk.pool->for_each(shares, [&](Index share) { run_share(share, nullptr); });
    shares_.add(*walk.pool, shares, std::ssize(sums_), [&](Index share, float* own_sums) {
      std::fill_n(own_sums, sums_.size(), 0.0F);
      run_share(share, own_sums);
      return 0.0;
    });
    for (std::size_t i = 0; i < sums_.size(); ++i)
      sums_[i] += static_cast<float>(shares_.total()[i]);
  }

  const Ops& ops_;
  CellConfig cell_;
  bool reverse_;
  CellKernels kernels_;
  CellWeights weights_;
  Index state_floats_;
  Shooting shooting_;
  CellLanes::Task task_;
  std::vector<Span> spans_;
  std::vector<CellLanes::Lane> lanes_;  ///< One for each leg.
  std::vector<CellLanes::Lane> queue_;
  std::vector<Index> steps_;
  std::vector<Index> taken_;
  std::vector<std::unique_ptr<CellLanes>> workers_;
  std::vector<float> resumed_;
  std::vector<float> used_;
  std::vector<float> corrections_;
  Floats marks_;
  Floats notes_;
  Floats sums_;
  PartSums shares_;
};

}  // namespace

std::unique_ptr<Recurrence> CpuOps::recurrence(const CellConfig& cell, bool reverse) const {
  return std::make_unique<CpuRecurrence>(*this, cell, reverse);
}

}  // namespace shoal
