// A recurrent layer on a GPU. Whatever does not wait for the step before is a product over all
// steps, and kernels/sweep.cl does the rest, with the legs of all nets side by side.

#include <algorithm>
#include <array>
#include <cstring>

#include "backend/gpu/arguments.h"
#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/sweep_kernel.h"
#include "nn/ops/shooting.h"

namespace shoal {
namespace {

/// Legs of 128 steps, until there are enough to fill a large card.
Index gpu_legs(Index steps) {
  return std::clamp<Index>(steps / 128, 1, 2048);
}

int carry_bits(const Span& span, bool is_first, bool is_last) {
  return (span.resumes && is_first ? order::kResumes : 0) |
         (span.saves && is_last ? order::kSaves : 0);
}

class GpuRecurrence final : public Recurrence {
 public:
  GpuRecurrence(const GpuOps& ops, Gpu& gpu, const CellConfig& cell, bool reverse)
      : ops_(ops),
        gpu_(gpu),
        cell_(cell),
        reverse_(reverse),
        width_(cell.states() * cell.units),
        record_(as_int((cell.notes() + 1) * cell.units)),
        shooting_(cell, width_, cell.units, {gpu_legs, kMostSweeps}) {}

  void forward(const Walk& walk, const StepTile& in, const StepTile& out) override {
    spans_.assign(walk.spans.begin(), walk.spans.end());
    const Index steps = walk.nets * walk.steps;
    Index covered = 0;
    for (const Span& span : spans_) covered += span.count;
    is_ragged_ = covered < steps;

    const Index sums = cell_.sums();
    ops_.multiply({walk.nets, walk.steps, sums}, cell_.inputs,
                  {in.data, in.stride, 1, in.net_stride},
                  {walk.weights, cell_.inputs, 1, walk.net_stride},
                  {sums_.room(steps * sums), sums, walk.steps * sums});
    const Index square = sums * cell_.feedback();
    if (cell_.has_feedback()) {
      ops_.to_steps({walk.nets, sums, cell_.units}, {sums},
                    {const_cast<float*>(feedback_weights(walk).data), cell_.units, walk.net_stride},
                    {turned_.room(walk.nets * square), sums, square});
    }
    if (walk.gradient != nullptr) make_room(notes_, steps * record_);
    // A span's last leg may save its state before the first has read the old one.
    if (walk.carry.data != nullptr) {
      const Index floats = (walk.nets - 1) * walk.carry.net_stride + width_;
      gpu_.copy(resumed_.room(floats), walk.carry.data, floats * Index{sizeof(float)});
    }
    settle({walk, false, {.data = turned_.data(), .net_stride = square}, out});
  }

  void backward(const Walk& walk, const StepTile& in, const StepTile& /*out*/,
                const StepTile& delta, const StepTile& in_delta) override {
    const Index sums = cell_.sums();
    make_room(sums_, walk.nets * walk.steps * sums);
    if (splits()) make_room(loop_sums_, walk.nets * walk.steps * sums);
    settle({walk, true, feedback_weights(walk), delta});

    const auto set_gradient = [&](const float* deltas, const StepTile& taken, Index units,
                                  Index offset, Index bias_offset) {
      ops_.sum_products({walk.nets, sums, units}, walk.steps, {deltas, 1, sums, walk.steps * sums},
                        {taken.data, 1, taken.stride, taken.net_stride},
                        {walk.gradient + offset, walk.gradient + bias_offset, walk.net_stride,
                         walk.add_gradient});
    };
    set_gradient(sums_.data(), in, cell_.inputs, 0, cell_.bias_offset());
    if (cell_.has_feedback()) {
      set_gradient((splits() ? loop_sums_ : sums_).data(),
                   {notes_.data(), record_, walk.steps * record_}, cell_.units,
                   cell_.feedback_offset(), cell_.bias_offset() + sums);
    }
    if (in_delta.data == nullptr) return;
    ops_.multiply({walk.nets, walk.steps, cell_.inputs}, sums,
                  {sums_.data(), sums, 1, walk.steps * sums, nullptr, true},
                  {walk.weights, 1, cell_.inputs, walk.net_stride},
                  {in_delta.data, in_delta.stride, in_delta.net_stride});
  }

 private:
  /// A sweep takes no longer than one leg does, so many are still cheaper than a run in order.
  static constexpr Index kMostSweeps = 32;

  /// What all sweeps of a pass have in common.
  struct Course {
    const Walk& walk;
    bool back;
    Matrix matrix;
    StepTile outputs;
  };
  struct Kernel {
    const Program* program = nullptr;
    Index seats = 0;
    Index work_floats = 0;
  };

  /// Whether the gradients by a gate's two sums differ.
  [[nodiscard]] bool splits() const { return cell_.kind == Cell::gru; }
  [[nodiscard]] Index report_floats() const { return 1 + width_ + cell_.units; }
  [[nodiscard]] Matrix feedback_weights(const Walk& walk) const {
    return {walk.weights + cell_.feedback_offset(), cell_.units, 1, walk.net_stride};
  }

  /// Steps that no span covers must add nothing to the gradient.
  void make_room(Scratch<float>& scratch, Index floats) const {
    is_ragged_ ? scratch.zeros(floats) : scratch.room(floats);
  }

  /// Runs all spans, and sweeps until their chunks agree.
  void settle(const Course& course) {
    const auto is_whole = [&](const Span& span) {
      return (span.serial || gpu_legs(span.count) == 1) && !(course.back && span.bptt > 0);
    };
    runs_.clear();
    // Thousands of windows should not pay for states on the host.
    if (std::ranges::all_of(spans_, is_whole)) {
      for (const Span& span : spans_)
        runs_.push_back({span.first, -1, as_int(span.count), as_int(span.net),
                         carry_bits(span, true, true), 1});
      return sweep(course, runs_, nullptr);
    }

    const bool descends = reverse_ != course.back;
    shooting_.begin(spans_, descends, course.back);
    Index marks = 0;
    bool has_chunks = false;
    for (const Leg& leg : shooting_.legs()) {
      const Index i = std::ssize(runs_);
      const Span& span = spans_[leg.span];
      runs_.push_back({descends ? leg.from - leg.count + 1 : leg.from,
                       shooting_.is_chunk(i) ? marks : -1, as_int(leg.count), as_int(span.net),
                       carry_bits(span, shooting_.is_first(i), shooting_.is_last(i)), 1});
      if (shooting_.is_chunk(i)) marks += leg.count / order::kMarkSteps;
      has_chunks = has_chunks || shooting_.is_chunk(i);
    }
    marks_.room(marks * width_);
    reports_.room(std::ssize(runs_) * report_floats());
    sweep(course, runs_, nullptr);
    while (has_chunks && shooting_.correct(read_reports())) sweep_again(course);
    shooting_.report(spans_, course.walk.sweeps);
  }

  void sweep_again(const Course& course) {
    due_runs_.clear();
    floats_.clear();
    for (const Index leg : shooting_.due()) {
      due_runs_.emplace_back(runs_[leg]).scale = shooting_.scale(leg);
      floats_.insert(floats_.end(), shooting_.start(leg), shooting_.start(leg) + width_);
    }
    sweep(course, due_runs_, starts_.upload(floats_));
  }

  /// Hands the ends of the legs that were due to shooting_, and returns the steps that each took.
  std::vector<Index> read_reports() {
    const Index units = cell_.units;
    floats_.resize(shooting_.due().size() * report_floats());
    gpu_.download(floats_.data(), reports_.data(), std::ssize(floats_) * Index{sizeof(float)});
    std::vector<Index> steps;
    for (const Index leg : shooting_.due()) {
      const float* report = &floats_[steps.size() * report_floats()];
      steps.push_back(runs_[leg].count);
      if (!shooting_.is_chunk(leg)) continue;
      if (report[0] == 0) {
        std::copy_n(report + 1, width_, shooting_.end(leg));
        std::copy_n(report + 1 + width_, units, shooting_.gains(leg));
        continue;
      }
      // What is left must still reach the end, or a long memory would ask for it again and again.
      steps.back() = static_cast<Index>(report[0]) + 1;
      float* kept = shooting_.end(leg) + width_ - units;
      for (Index i = 0; i < units; ++i) kept[i] += shooting_.gains(leg)[i] * report[1 + width_ + i];
    }
    return steps;
  }

  const Kernel& kernel_for(bool back) {
    Kernel& kernel = kernels_[back ? 1 : 0];
    if (kernel.program == nullptr) {
      const SweepKernel form(gpu_.info(), cell_, back);
      kernel = {&gpu_.program(form.source), form.seats, form.work_floats};
    }
    return kernel;
  }

  /// Batches of windows ask for the same runs every time.
  const order::Run* send(const std::vector<order::Run>& runs) {
    if (runs.size() != sent_.size() ||
        std::memcmp(runs.data(), sent_.data(), std::span(runs).size_bytes()) != 0) {
      orders_.upload(runs);
      sent_ = runs;
    }
    return orders_.data();
  }

  void sweep(const Course& course, const std::vector<order::Run>& runs, const float* starts) {
    if (runs.empty()) return;
    const auto& [walk, back, matrix, outputs] = course;
    const Kernel& kernel = kernel_for(back);
    const Index count = std::ssize(runs);
    launch_on_tiles(*kernel.program, "sweep", {ceil_div(count, kernel.seats)}, std::int32_t{back},
                    static_cast<std::int32_t>(cell_.kind), as_int(cell_.units),
                    as_int(cell_.gates()), as_int(cell_.states()), as_int(cell_.notes()),
                    std::int32_t{cell_.has_feedback()}, send(runs), count,
                    reverse_ != back ? -1 : 1, walk.steps, matrix.data, matrix.net_stride,
                    walk.weights + cell_.bias_offset(), walk.net_stride, sums_.data(),
                    loop_sums_.data(), walk.gradient != nullptr ? notes_.data() : nullptr, outputs,
                    resumed_.data(), walk.carry.data, walk.carry.net_stride, starts, marks_.data(),
                    reports_.data(), work_.room(count * kernel.work_floats));
  }

  const GpuOps& ops_;
  Gpu& gpu_;
  CellConfig cell_;
  bool reverse_;
  Index width_;   ///< Of a state.
  Index record_;  ///< What a step keeps for the way back.
  Shooting shooting_;
  std::array<Kernel, 2> kernels_;
  bool is_ragged_ = false;
  std::vector<Span> spans_;
  std::vector<order::Run> runs_;  ///< One for each leg.
  std::vector<order::Run> due_runs_;
  std::vector<order::Run> sent_;
  std::vector<float> floats_;

  // On the device, as kernels/sweep.cl has them:
  Scratch<order::Run> orders_{gpu_};
  Scratch<float> turned_{gpu_};
  Scratch<float> sums_{gpu_};
  Scratch<float> loop_sums_{gpu_};
  Scratch<float> notes_{gpu_};
  Scratch<float> resumed_{gpu_};
  Scratch<float> starts_{gpu_};
  Scratch<float> marks_{gpu_};
  Scratch<float> reports_{gpu_};
  Scratch<float> work_{gpu_};
};

}  // namespace

std::unique_ptr<Recurrence> GpuOps::recurrence(const CellConfig& cell, bool reverse) const {
  return std::make_unique<GpuRecurrence>(*this, *gpu_, cell, reverse);
}

}  // namespace shoal
