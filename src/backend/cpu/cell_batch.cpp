#include "backend/cpu/cell_batch.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/prefetch.h"
#include "nn/ops/shooting.h"

namespace shoal {

CellBatch::CellBatch(const Ops& ops, const CellKernels& kernels, const CellWeights& weights)
    : ops_(ops),
      kernels_(kernels),
      weights_(weights),
      state_floats_(weights.cell().states() * weights.width()),
      record_stride_(tile_stride(weights.before_field() + weights.width())),
      records_(kBlockRows * record_stride_),
      in_sums_(kBlockRows * weights.stride()),
      loop_sums_((weights.splits() ? kBlockRows : kMost) * weights.stride()),
      states_(kMost * state_floats_),
      gains_(kMost * weights.width()) {
  for (Index row = 0; row < kBlockRows; ++row) {
    float* own = &records_[row * record_stride_];
    std::fill(own + weights.cell().inputs, own + weights.before_field(), 1.0F);
  }
}

bool CellBatch::has_settled(Index seq, bool is_backward) {
  const Sequence& own = seqs_[seq];
  const float* now = state(seq);
  const float* mark = is_backward ? nullptr : own.marks + (done_ / kMarkSteps - 1) * state_floats_;
  const auto apart = [&](Index i) { return is_backward ? now[i] : now[i] - mark[i]; };
  int unsettled = 0;
  for (Index i = 0; i < state_floats_; ++i)
    unsettled += std::abs(apart(i)) <= Shooting::kRejoined * (own.scale + std::abs(now[i])) ? 0 : 1;
  if (unsettled > 0) return false;
  // What is left must still reach the end, or a long memory would ask for it again and again.
  const Index first = state_floats_ - weights_.width();
  for (Index i = first; i < state_floats_; ++i) own.end[i] += own.gains[i - first] * apart(i);
  return true;
}

void CellBatch::retire(const Args& args, Index seq, bool is_backward) {
  const Sequence& own = seqs_[seq];
  const Index width = weights_.width();
  *own.steps = done_;
  if (done_ == own.count) {
    const bool adds = args.corrects && is_backward;
    for (Index i = 0; i < state_floats_; ++i) own.end[i] = state(seq)[i] + (adds ? own.end[i] : 0);
    if (finds_gains_ && own.gains != nullptr) std::copy_n(&gains_[seq * width], width, own.gains);
  }
  if (seq == --active_) return;
  seqs_[seq] = seqs_[active_];
  std::copy_n(state(active_), state_floats_, state(seq));
  std::copy_n(&gains_[active_ * width], width, &gains_[seq * width]);
}

template <class Block>
void CellBatch::for_each_block(const Args& args, std::span<const Sequence> seqs, bool is_backward,
                               const Block& block) {
  std::ranges::copy(seqs, seqs_.begin());
  active_ = std::ssize(seqs);
  done_ = 0;
  finds_gains_ =
      !(args.corrects && is_backward) &&
      std::ranges::any_of(seqs, [](const Sequence& seq) { return seq.gains != nullptr; });
  for (Index seq = 0; seq < active_; ++seq) std::copy_n(seqs[seq].start, state_floats_, state(seq));
  if (finds_gains_) std::ranges::fill(gains_, 1.0F);
  while (active_ > 0) {
    Index steps = kMost / active_ * kMarkSteps - done_ % kMarkSteps;
    for (Index seq = 0; seq < active_; ++seq) steps = std::min(steps, seqs_[seq].count - done_);
    block(steps);
    done_ += steps;
    const bool at_mark = done_ % kMarkSteps == 0;
    for (Index seq = active_ - 1; seq >= 0; --seq) {
      const Sequence& own = seqs_[seq];
      if (done_ == own.count || (at_mark && args.corrects && has_settled(seq, is_backward))) {
        retire(args, seq, is_backward);
      } else if (at_mark && own.marks != nullptr) {
        std::copy_n(state(seq), state_floats_,
                    own.marks + (done_ / kMarkSteps - 1) * state_floats_);
      }
    }
  }
}

CellStep CellBatch::step_for(const Args& args, Index ahead, const StepTile& outputs) {
  for (Index seq = 0; seq < active_; ++seq) {
    const Index step = step_of(args, seq, ahead);
    if (args.saved.data != nullptr) saved_[seq] = args.saved.at(step);
    if (outputs.data != nullptr) outputs_[seq] = outputs.at(step);
  }
  return {.seqs = active_,
          .units = weights_.cell().units,
          .width = weights_.width(),
          .in = &in_sums_[ahead * active_ * weights_.stride()],
          .loop = loop_sums_.data(),
          .sums_stride = weights_.stride(),
          .biases = weights_.biases(),
          .late_bias = weights_.late_bias(),
          .state = states_.data(),
          .gains = finds_gains_ ? gains_.data() : nullptr,
          .saved = args.saved.data != nullptr ? saved_.data() : nullptr,
          .outputs = outputs.data != nullptr ? outputs_.data() : nullptr};
}

void CellBatch::read_inputs(const Args& args, Index steps) {
  for (Index seq = 0; seq < active_; ++seq) {
    for (Index ahead = 0; ahead < steps; ++ahead)
      std::copy_n(args.in.at(step_of(args, seq, ahead)), weights_.cell().inputs,
                  record(ahead, seq));
  }
}

void CellBatch::read_before(const Args& args, Index steps) {
  const Index units = weights_.cell().units;
  for (Index seq = 0; seq < active_; ++seq) {
    for (Index ahead = 0; ahead < steps; ++ahead) {
      const Index step = step_of(args, seq, ahead);
      const float* before =
          step == seqs_[seq].edge ? seqs_[seq].initial : args.out.at(step + args.direction);
      float* to = record(ahead, seq) + weights_.before_field();
      before != nullptr ? std::copy_n(before, units, to) : std::fill_n(to, units, 0.0F);
    }
  }
}

void CellBatch::prefetch(const Args& args, Index ahead, const StepTile& tile, Index floats) const {
  constexpr Index kLineFloats = kCacheLine / sizeof(float);
  for (Index seq = 0; seq < active_ && tile.data != nullptr; ++seq) {
    if (done_ + ahead >= seqs_[seq].count) continue;
    const float* own = tile.at(step_of(args, seq, ahead));
    for (Index i = 0; i < floats; i += kLineFloats) shoal::prefetch<2>(own + i);
  }
}

void CellBatch::forward(const Args& args, std::span<const Sequence> seqs) {
  const CellConfig& cell = weights_.cell();
  const Tile weights = weights_.forward();
  for_each_block(args, seqs, false, [&](Index steps) {
    for (Index seq = 0; seq < active_; ++seq) {
      ops_.product({1, steps, weights_.sums()}, cell.inputs,
                   {args.in.at(step_of(args, seq, 0)), args.direction * args.in.stride, 1}, weights,
                   {&in_sums_[seq * weights.stride], active_ * weights.stride});
    }
    for (Index ahead = 0; ahead < steps; ++ahead) {
      if (seqs_[0].count > kBlockRows) prefetch(args, steps + ahead, args.in, cell.inputs);
      if (cell.has_feedback()) {
        ops_.product({1, active_, weights_.sums()}, cell.units, {states_.data(), state_floats_, 1},
                     weights.from_unit(weights_.before_field()),
                     {loop_sums_.data(), weights.stride});
      }
      kernels_.forward(step_for(args, ahead, args.out));
      const Index taken = done_ + ahead + 1;
      for (Index seq = 0; seq < active_ && taken % kMarkSteps == 0 && ahead + 1 < steps; ++seq) {
        if (float* marks = seqs_[seq].marks; marks != nullptr)
          std::copy_n(state(seq), state_floats_, marks + (taken / kMarkSteps - 1) * state_floats_);
      }
    }
  });
}

void CellBatch::add_gradients(const Args& args, Index steps) {
  const Index inputs = weights_.cell().inputs;
  const Index stride = weights_.stride();
  const Index rows = steps * active_;
  const auto add = [&](Index first, Index last, Floats& deltas) {
    ops_.product(
        {1, last - first, weights_.sums()}, rows,
        {.data = &records_[first], .row_stride = 1, .column_stride = record_stride_, .add = true},
        {deltas.data(), stride}, {&fresh_sums_[first * stride], stride});
  };
  add(0, weights_.splits() ? inputs + 1 : weights_.fields(), in_sums_);
  if (weights_.splits()) add(inputs + 1, weights_.fields(), loop_sums_);

  if (args.in_delta.data == nullptr) return;
  const Tile to_inputs = weights_.to_inputs();
  in_deltas_.resize(kBlockRows * to_inputs.stride);
  ops_.product({1, rows, inputs}, weights_.sums(), {in_sums_.data(), stride, 1}, to_inputs,
               {in_deltas_.data(), to_inputs.stride});
  for (Index row = 0; row < rows; ++row) {
    float* to = args.in_delta.at(step_of(args, row % active_, row / active_));
    const float* from = &in_deltas_[row * to_inputs.stride];
    for (Index i = 0; i < inputs; ++i) to[i] += from[i];
  }
}

void CellBatch::backward(const Args& args, std::span<const Sequence> seqs, float* sums) {
  // A product adds term by term, so small ones would be lost on a sum that is already large.
  constexpr Index kMostTerms = 2048;
  const CellConfig& cell = weights_.cell();
  Index terms = 0;
  const auto hand_over = [&] {
    for (std::size_t i = 0; i < fresh_sums_.size(); ++i)
      sums[i] += std::exchange(fresh_sums_[i], 0.0F);
    terms = 0;
  };
  if (sums != nullptr) fresh_sums_.resize(weights_.fields() * weights_.stride());
  for_each_block(args, seqs, true, [&](Index steps) {
    read_before(args, steps);
    for (Index ahead = 0; ahead < steps; ++ahead) {
      if (seqs_[0].count > kBlockRows) {
        prefetch(args, steps + ahead, args.saved, args.saved.stride);
        prefetch(args, steps + ahead, args.out, cell.units);
        prefetch(args, steps + ahead, args.delta, cell.units);
        if (sums != nullptr) prefetch(args, ahead, args.in, cell.inputs);
      }
      CellStep step = step_for(args, ahead, args.delta);
      step.loop = weights_.splits() ? &loop_sums_[ahead * active_ * step.sums_stride] : step.in;
      step.before = record(ahead, 0) + weights_.before_field();
      step.before_stride = record_stride_;
      kernels_.backward(step);
      if (!cell.has_feedback()) continue;
      ops_.product(
          {1, active_, cell.units}, weights_.sums(),
          {.data = step.loop, .row_stride = step.sums_stride, .column_stride = 1, .add = true},
          weights_.to_outputs(), {states_.data(), state_floats_});
    }
    if (sums == nullptr) return;
    read_inputs(args, steps);
    add_gradients(args, steps);
    terms += steps * active_;
    if (terms >= kMostTerms) hand_over();
  });
  if (terms > 0) hand_over();
}

}  // namespace shoal
