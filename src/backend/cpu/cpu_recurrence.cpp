// Runs a recurrent layer's chunks in small batches, which the threads share.

#include <algorithm>
#include <utility>

#include "backend/cpu/cell_batch.h"
#include "backend/cpu/cpu_ops.h"
#include "base/part_sums.h"
#include "nn/ops/shooting.h"

namespace shoal {
namespace {

/// Chunks of about a thousand steps, in an even number of whole groups.
Index cpu_chunks(Index steps) {
  constexpr Index kLeastSteps = 256;
  constexpr Index kUsualSteps = 1024;
  constexpr Index kPair = 2 * CellBatch::kMost;
  if (steps < kPair * kLeastSteps)
    return steps < CellBatch::kMost * kLeastSteps ? 1 : CellBatch::kMost;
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
        shooting_(cell, state_floats_, weights_.width(), {cpu_chunks, kMostIterations}) {}

  void forward(const SpanBatch& batch, const StepTile& in, const StepTile& out) override {
    if (batch.nets != 1) fail("the CPU can run only one recurrent net per call");
    if (!batch.same_weights) weights_.pack(batch.weights);
    spans_.assign(batch.spans.begin(), batch.spans.end());
    shooting_.begin(spans_, reverse_, false);
    args_ = {.direction = reverse_ ? -1 : 1, .in = in, .out = out};
    if (batch.gradient != nullptr) {
      const Index stride = cell_.saved() * weights_.width();
      saved_.resize(std::max<Index>(std::ssize(saved_), batch.steps * stride));
      args_.saved = {saved_.data(), stride};
    }
    list_seqs(true);
    move_carry(batch, false);
    do {
      for (const Index chunk : shooting_.due()) seqs_[chunk].scale = shooting_.scale(chunk);
      run(batch, shooting_.due(),
          [&](CellBatch& own, auto seqs, float*) { own.forward(args_, seqs); });
      args_.corrects = true;
    } while (correct());
    shooting_.report(spans_, batch.stats);
    move_carry(batch, true);
  }

  /// The way back is linear. So the first iteration takes the gradient from starts of zero, the
  /// next ones carry only corrections to find the true starts, and a last one adds what those give.
  void backward(const SpanBatch& batch, const StepTile& /*in*/, const StepTile& /*out*/,
                const StepTile& delta, const StepTile& in_delta) override {
    weights_.pack_back(batch.weights, in_delta.data != nullptr);
    shooting_.begin(spans_, !reverse_, true);
    args_ = {-args_.direction, false, args_.in, args_.out, args_.saved, delta, in_delta};
    list_seqs(false);
    sums_.assign(weights_.fields() * weights_.stride(), 0);
    const auto run_backward = [&](CellBatch& own, auto seqs, float* sums) {
      own.backward(args_, seqs, sums);
    };
    run(batch, shooting_.due(), run_backward, true);

    args_.corrects = true;
    args_.delta = {};
    std::vector<Index> moved;
    while (correct()) {
      moved.insert(moved.end(), shooting_.due().begin(), shooting_.due().end());
      if (!cell_.has_feedback()) continue;  // A scan's starts are already true.
      take_corrections();
      run(batch, shooting_.due(), run_backward);
    }
    std::ranges::sort(moved);
    moved.erase(std::unique(moved.begin(), moved.end()), moved.end());
    for (const Index chunk : moved) {
      seqs_[chunk].start = shooting_.start(chunk);
      seqs_[chunk].scale = shooting_.scale(chunk);
    }
    run(batch, moved, run_backward, true);
    shooting_.report(spans_, batch.stats);
    if (!batch.stats.empty() && !moved.empty())
      batch.stats.front().depth += std::ranges::max(steps_);
    weights_.unpack_gradient(sums_.data(), batch.add_gradient, batch.gradient);
  }

 private:
  static constexpr Index kMostIterations = 10;

  void list_seqs(bool is_forward) {
    const Index chunks = std::ssize(shooting_.chunks());
    seqs_.clear();
    steps_.resize(chunks);
    used_.clear();
    Index marks = 0;
    for (Index i = 0; i < chunks; ++i)
      marks += shooting_.is_split(i) ? shooting_.chunks()[i].count / CellBatch::kMarkSteps : 0;
    marks_.resize(std::max<Index>(std::ssize(marks_), marks * state_floats_));
    float* next_marks = marks_.data();
    for (Index i = 0; i < chunks; ++i) {
      const Chunk& chunk = shooting_.chunks()[i];
      const Span& span = spans_[chunk.span];
      const bool is_split = shooting_.is_split(i);
      seqs_.push_back({.from = chunk.from,
                       .count = chunk.count,
                       .start = shooting_.start(i),
                       .end = shooting_.end(i),
                       .gains = is_split ? shooting_.gains(i) : nullptr,
                       .marks = is_split && is_forward ? next_marks : nullptr,
                       .edge = reverse_ ? span.first + span.count - 1 : span.first,
                       .initial = span.resumes ? resumed_.data() : nullptr,
                       .steps = &steps_[i]});
      if (is_split) next_marks += chunk.count / CellBatch::kMarkSteps * state_floats_;
    }
  }

  void move_carry(const SpanBatch& batch, bool saves) {
    for (Index chunk = 0; chunk < std::ssize(seqs_) && batch.carry.data != nullptr; ++chunk) {
      const Span& span = spans_[shooting_.chunks()[chunk].span];
      if (saves ? !span.saves || !shooting_.is_last(chunk)
                : !span.resumes || !shooting_.is_first(chunk))
        continue;
      if (!saves) resumed_.assign(batch.carry.data, batch.carry.data + cell_.units);
      for (Index state = 0; state < cell_.states(); ++state) {
        float* carried = batch.carry.data + state * cell_.units;
        if (saves)
          std::copy_n(shooting_.end(chunk) + state * weights_.width(), cell_.units, carried);
        if (!saves)
          std::copy_n(carried, cell_.units, shooting_.start(chunk) + state * weights_.width());
      }
    }
  }

  /// Starts the chunks that are due from how far their start has moved.
  void take_corrections() {
    used_.resize(seqs_.size() * state_floats_);
    corrections_.resize(used_.size());
    for (const Index chunk : shooting_.due()) {
      for (Index i = 0, own = chunk * state_floats_; i < state_floats_; ++i, ++own)
        corrections_[own] =
            shooting_.start(chunk)[i] - std::exchange(used_[own], shooting_.start(chunk)[i]);
      seqs_[chunk].start = &corrections_[chunk * state_floats_];
      seqs_[chunk].scale = shooting_.scale(chunk);
    }
  }

  bool correct() {
    taken_.clear();
    for (const Index chunk : shooting_.due()) taken_.push_back(std::exchange(steps_[chunk], 0));
    return shooting_.correct(taken_);
  }

  /// Calls body(a thread's memory, a group of sequences, sums to add to) for all of `chunks`.
  template <class Body>
  void run(const SpanBatch& batch, std::span<const Index> chunks, const Body& body,
           bool sums = false) {
    constexpr Index kLeastWork = Index{1} << 21;
    constexpr Index kMostShares = 128;
    queue_.clear();
    Index steps = 0;
    for (const Index chunk : chunks) steps += queue_.emplace_back(seqs_[chunk]).count;
    if (!std::ranges::is_sorted(queue_, std::greater(), &CellBatch::Sequence::count))
      std::ranges::stable_sort(queue_, std::greater(), &CellBatch::Sequence::count);
    const Index groups = ceil_div(std::ssize(queue_), CellBatch::kMost);
    const Index shares =
        batch.pool == nullptr
            ? 1
            : std::min({groups, kMostShares, steps * cell_.weights() / kLeastWork});
    workers_.resize(std::max<std::size_t>(workers_.size(), shares > 1 ? batch.pool->size() : 1));
    const auto run_share = [&](Index share, float* own_sums) {
      auto& own = workers_[shares > 1 ? batch.pool->worker() : 0];
      if (!own) own = std::make_unique<CellBatch>(ops_, kernels_, weights_);
      for (Index group = share; group < groups; group += std::max<Index>(1, shares)) {
        const auto rest =
            std::span<const CellBatch::Sequence>(queue_).subspan(group * CellBatch::kMost);
        body(*own, rest.first(std::min<Index>(std::ssize(rest), CellBatch::kMost)), own_sums);
      }
    };
    if (shares <= 1) return run_share(0, sums ? sums_.data() : nullptr);
    if (!sums) return batch.pool->for_each(shares, [&](Index share) { run_share(share, nullptr); });
    shares_.add(*batch.pool, shares, std::ssize(sums_), [&](Index share, float* own_sums) {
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
  CellBatch::Args args_;
  std::vector<Span> spans_;
  std::vector<CellBatch::Sequence> seqs_;  ///< One for each chunk.
  std::vector<CellBatch::Sequence> queue_;
  std::vector<Index> steps_;
  std::vector<Index> taken_;
  std::vector<std::unique_ptr<CellBatch>> workers_;
  std::vector<float> resumed_;
  std::vector<float> used_;
  std::vector<float> corrections_;
  Floats marks_;
  Floats saved_;
  Floats sums_;
  PartSums shares_;
};

}  // namespace

std::unique_ptr<Recurrence> CpuOps::recurrence(const CellConfig& cell, bool reverse) const {
  return std::make_unique<CpuRecurrence>(*this, cell, reverse);
}

}  // namespace shoal
