#include "backend/cpu/cell_lanes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nn/ops/shooting.h"

namespace shoal {

CellLanes::CellLanes(const Ops& ops, const CellKernels& kernels, const CellWeights& weights)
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

bool CellLanes::has_settled(Index lane, bool is_backward) {
  const Lane& own = lanes_[lane];
  const float* now = state(lane);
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

void CellLanes::retire(const Task& task, Index lane, bool is_backward) {
  const Lane& own = lanes_[lane];
  const Index width = weights_.width();
  *own.steps = done_;
  if (done_ == own.count) {
    const bool adds = task.corrects && is_backward;
    for (Index i = 0; i < state_floats_; ++i) own.end[i] = state(lane)[i] + (adds ? own.end[i] : 0);
    if (finds_gains_ && own.gains != nullptr) std::copy_n(&gains_[lane * width], width, own.gains);
  }
  if (lane == --active_) return;
  lanes_[lane] = lanes_[active_];
  std::copy_n(state(active_), state_floats_, state(lane));
  std::copy_n(&gains_[active_ * width], width, &gains_[lane * width]);
}

template <class Block>
void CellLanes::for_each_block(const Task& task, std::span<const Lane> lanes, bool is_backward,
                               const Block& block) {
  std::ranges::copy(lanes, lanes_.begin());
  active_ = std::ssize(lanes);
  done_ = 0;
  finds_gains_ = !(task.corrects && is_backward) &&
                 std::ranges::any_of(lanes, [](const Lane& lane) { return lane.gains != nullptr; });
  for (Index lane = 0; lane < active_; ++lane)
    std::copy_n(lanes[lane].start, state_floats_, state(lane));
  if (finds_gains_) std::ranges::fill(gains_, 1.0F);
  while (active_ > 0) {
    Index steps = kMost / active_ * kMarkSteps - done_ % kMarkSteps;
    for (Index lane = 0; lane < active_; ++lane)
      steps = std::min(steps, lanes_[lane].count - done_);
    block(steps);
    done_ += steps;
    const bool at_mark = done_ % kMarkSteps == 0;
    for (Index lane = active_ - 1; lane >= 0; --lane) {
      const Lane& own = lanes_[lane];
      if (done_ == own.count || (at_mark && task.corrects && has_settled(lane, is_backward))) {
        retire(task, lane, is_backward);
      } else if (at_mark && own.marks != nullptr) {
        std::copy_n(state(lane), state_floats_,
                    own.marks + (done_ / kMarkSteps - 1) * state_floats_);
      }
    }
  }
}

CellStep CellLanes::step_for(const Task& task, Index ahead, const StepTile& outputs) {
  for (Index lane = 0; lane < active_; ++lane) {
    const Index step = step_of(task, lane, ahead);
    if (task.notes.data != nullptr) notes_[lane] = task.notes.at(step);
    if (outputs.data != nullptr) outputs_[lane] = outputs.at(step);
  }
  return {.lanes = active_,
          .units = weights_.cell().units,
          .width = weights_.width(),
          .in = &in_sums_[ahead * active_ * weights_.stride()],
          .loop = loop_sums_.data(),
          .sums_stride = weights_.stride(),
          .biases = weights_.biases(),
          .late_bias = weights_.late_bias(),
          .state = states_.data(),
          .gains = finds_gains_ ? gains_.data() : nullptr,
          .notes = task.notes.data != nullptr ? notes_.data() : nullptr,
          .outputs = outputs.data != nullptr ? outputs_.data() : nullptr};
}

void CellLanes::read_inputs(const Task& task, Index steps) {
  for (Index lane = 0; lane < active_; ++lane) {
    for (Index ahead = 0; ahead < steps; ++ahead)
      std::copy_n(task.in.at(step_of(task, lane, ahead)), weights_.cell().inputs,
                  record(ahead, lane));
  }
}

void CellLanes::read_before(const Task& task, Index steps) {
  const Index units = weights_.cell().units;
  for (Index lane = 0; lane < active_; ++lane) {
    for (Index ahead = 0; ahead < steps; ++ahead) {
      const Index step = step_of(task, lane, ahead);
      const float* before =
          step == lanes_[lane].edge ? lanes_[lane].initial : task.out.at(step + task.direction);
      float* to = record(ahead, lane) + weights_.before_field();
      before != nullptr ? std::copy_n(before, units, to) : std::fill_n(to, units, 0.0F);
    }
  }
}

void CellLanes::prefetch(const Task& task, Index ahead, const StepTile& tile, Index floats) const {
  constexpr Index kLineFloats = kCacheLine / sizeof(float);
  for (Index lane = 0; lane < active_ && tile.data != nullptr; ++lane) {
    if (done_ + ahead >= lanes_[lane].count) continue;
    const float* own = tile.at(step_of(task, lane, ahead));
    for (Index i = 0; i < floats; i += kLineFloats) __builtin_prefetch(own + i, 0, 2);
  }
}

void CellLanes::forward(const Task& task, std::span<const Lane> lanes) {
  const CellConfig& cell = weights_.cell();
  const Tile weights = weights_.forward();
  for_each_block(task, lanes, false, [&](Index steps) {
    for (Index lane = 0; lane < active_; ++lane) {
      ops_.product({1, steps, weights_.sums()}, cell.inputs,
                   {task.in.at(step_of(task, lane, 0)), task.direction * task.in.stride, 1},
                   weights, {&in_sums_[lane * weights.stride], active_ * weights.stride});
    }
    for (Index ahead = 0; ahead < steps; ++ahead) {
      if (lanes_[0].count > kBlockRows) prefetch(task, steps + ahead, task.in, cell.inputs);
      if (cell.has_feedback()) {
        ops_.product({1, active_, weights_.sums()}, cell.units, {states_.data(), state_floats_, 1},
                     weights.from_unit(weights_.before_field()),
                     {loop_sums_.data(), weights.stride});
      }
      kernels_.forward(step_for(task, ahead, task.out));
      const Index taken = done_ + ahead + 1;
      for (Index lane = 0; lane < active_ && taken % kMarkSteps == 0 && ahead + 1 < steps; ++lane) {
        if (float* marks = lanes_[lane].marks; marks != nullptr)
          std::copy_n(state(lane), state_floats_, marks + (taken / kMarkSteps - 1) * state_floats_);
      }
    }
  });
}

void CellLanes::add_gradients(const Task& task, Index steps) {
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

  if (task.in_delta.data == nullptr) return;
  const Tile to_inputs = weights_.to_inputs();
  in_deltas_.resize(kBlockRows * to_inputs.stride);
  ops_.product({1, rows, inputs}, weights_.sums(), {in_sums_.data(), stride, 1}, to_inputs,
               {in_deltas_.data(), to_inputs.stride});
  for (Index row = 0; row < rows; ++row) {
    float* to = task.in_delta.at(step_of(task, row % active_, row / active_));
    const float* from = &in_deltas_[row * to_inputs.stride];
    for (Index i = 0; i < inputs; ++i) to[i] += from[i];
  }
}

void CellLanes::backward(const Task& task, std::span<const Lane> lanes, float* sums) {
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
  for_each_block(task, lanes, true, [&](Index steps) {
    read_before(task, steps);
    for (Index ahead = 0; ahead < steps; ++ahead) {
      if (lanes_[0].count > kBlockRows) {
        prefetch(task, steps + ahead, task.notes, task.notes.stride);
        prefetch(task, steps + ahead, task.out, cell.units);
        prefetch(task, steps + ahead, task.delta, cell.units);
        if (sums != nullptr) prefetch(task, ahead, task.in, cell.inputs);
      }
      CellStep step = step_for(task, ahead, task.delta);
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
    read_inputs(task, steps);
    add_gradients(task, steps);
    terms += steps * active_;
    if (terms >= kMostTerms) hand_over();
  });
  if (terms > 0) hand_over();
}

}  // namespace shoal
