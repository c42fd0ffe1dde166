// A recurrent layer on a GPU. Whatever does not wait for the step before is a product over all
// steps, and kernels/recurrence.cl does the rest, with the chunks of all nets side by side.

#include <algorithm>
#include <array>
#include <cstring>

#include "backend/gpu/arguments.h"
#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/recurrence_kernel.h"
#include "nn/ops/shooting.h"

namespace shoal {
namespace {

/// Chunks of 128 steps, until there are enough to fill a large card.
Index gpu_chunks(Index steps) {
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
        record_(as_int((cell.saved() + 1) * cell.units)),
        shooting_(cell, width_, cell.units, {gpu_chunks, kMostIterations}) {}

  void forward(const SpanBatch& batch, const StepTile& in, const StepTile& out) override {
    spans_.assign(batch.spans.begin(), batch.spans.end());
    const Index steps = batch.nets * batch.steps;
    Index covered = 0;
    for (const Span& span : spans_) covered += span.count;
    is_ragged_ = covered < steps;

    const Index sums = cell_.sums();
    ops_.multiply({batch.nets, batch.steps, sums}, cell_.inputs,
                  {in.data, in.stride, 1, in.net_stride},
                  {batch.weights, cell_.inputs, 1, batch.net_stride},
                  {sums_.reserve(steps * sums), sums, batch.steps * sums});
    const Index square = sums * cell_.feedback();
    if (cell_.has_feedback()) {
      ops_.to_steps(
          {batch.nets, sums, cell_.units}, {sums},
          {const_cast<float*>(feedback_weights(batch).data), cell_.units, batch.net_stride},
          {transposed_.reserve(batch.nets * square), sums, square});
    }
    if (batch.gradient != nullptr) make_room(saved_, steps * record_);
    // A span's last chunk may save its state before the first has read the old one.
    if (batch.carry.data != nullptr) {
      const Index floats = (batch.nets - 1) * batch.carry.net_stride + width_;
      gpu_.copy(resumed_.reserve(floats), batch.carry.data, floats * Index{sizeof(float)});
    }
    settle({batch, false, {.data = transposed_.data(), .net_stride = square}, out});
  }

  void backward(const SpanBatch& batch, const StepTile& in, const StepTile& /*out*/,
                const StepTile& delta, const StepTile& in_delta) override {
    const Index sums = cell_.sums();
    make_room(sums_, batch.nets * batch.steps * sums);
    if (splits()) make_room(loop_sums_, batch.nets * batch.steps * sums);
    settle({batch, true, feedback_weights(batch), delta});

    const auto set_gradient = [&](const float* deltas, const StepTile& taken, Index units,
                                  Index offset, Index bias_offset) {
      ops_.sum_products({batch.nets, sums, units}, batch.steps,
                        {deltas, 1, sums, batch.steps * sums},
                        {taken.data, 1, taken.stride, taken.net_stride},
                        {batch.gradient + offset, batch.gradient + bias_offset, batch.net_stride,
                         batch.add_gradient});
    };
    set_gradient(sums_.data(), in, cell_.inputs, 0, cell_.bias_offset());
    if (cell_.has_feedback()) {
      set_gradient((splits() ? loop_sums_ : sums_).data(),
                   {saved_.data(), record_, batch.steps * record_}, cell_.units,
                   cell_.feedback_offset(), cell_.bias_offset() + sums);
    }
    if (in_delta.data == nullptr) return;
    ops_.multiply({batch.nets, batch.steps, cell_.inputs}, sums,
                  {sums_.data(), sums, 1, batch.steps * sums, nullptr, true},
                  {batch.weights, 1, cell_.inputs, batch.net_stride},
                  {in_delta.data, in_delta.stride, in_delta.net_stride});
  }

 private:
  /// An iteration takes as long as one chunk, so many are still cheaper than a run in order.
  static constexpr Index kMostIterations = 32;

  /// What all iterations of a pass have in common.
  struct PassArgs {
    const SpanBatch& batch;
    bool back;
    Matrix matrix;
    StepTile outputs;
  };
  struct Kernel {
    const Program* program = nullptr;
    Index slots = 0;
    Index work_floats = 0;
  };

  /// Whether the gradients by a gate's two sums differ.
  [[nodiscard]] bool splits() const { return cell_.kind == Cell::gru; }
  [[nodiscard]] Index report_floats() const { return 1 + width_ + cell_.units; }
  [[nodiscard]] Matrix feedback_weights(const SpanBatch& batch) const {
    return {batch.weights + cell_.feedback_offset(), cell_.units, 1, batch.net_stride};
  }

  /// Steps that no span covers must add nothing to the gradient.
  void make_room(Scratch<float>& scratch, Index floats) const {
    is_ragged_ ? scratch.zeros(floats) : scratch.reserve(floats);
  }

  /// Runs all spans, and iterates until their chunks agree.
  void settle(const PassArgs& args) {
    const auto is_whole = [&](const Span& span) {
      return (span.serial || gpu_chunks(span.count) == 1) && !(args.back && span.bptt > 0);
    };
    runs_.clear();
    // Thousands of windows should not pay for states on the host.
    if (std::ranges::all_of(spans_, is_whole)) {
      for (const Span& span : spans_)
        runs_.push_back({span.first, -1, as_int(span.count), as_int(span.net),
                         carry_bits(span, true, true), 1});
      return launch(args, runs_, nullptr);
    }

    const bool descends = reverse_ != args.back;
    shooting_.begin(spans_, descends, args.back);
    Index marks = 0;
    bool any_split = false;
    for (const Chunk& chunk : shooting_.chunks()) {
      const Index i = std::ssize(runs_);
      const Span& span = spans_[chunk.span];
      runs_.push_back({descends ? chunk.from - chunk.count + 1 : chunk.from,
                       shooting_.is_split(i) ? marks : -1, as_int(chunk.count), as_int(span.net),
                       carry_bits(span, shooting_.is_first(i), shooting_.is_last(i)), 1});
      if (shooting_.is_split(i)) marks += chunk.count / order::kMarkSteps;
      any_split = any_split || shooting_.is_split(i);
    }
    marks_.reserve(marks * width_);
    reports_.reserve(std::ssize(runs_) * report_floats());
    launch(args, runs_, nullptr);
    while (any_split && shooting_.correct(read_reports())) launch_again(args);
    shooting_.report(spans_, args.batch.stats);
  }

  void launch_again(const PassArgs& args) {
    due_runs_.clear();
    floats_.clear();
    for (const Index chunk : shooting_.due()) {
      due_runs_.emplace_back(runs_[chunk]).scale = shooting_.scale(chunk);
      floats_.insert(floats_.end(), shooting_.start(chunk), shooting_.start(chunk) + width_);
    }
    launch(args, due_runs_, starts_.upload(floats_));
  }

  /// Hands the ends of the chunks that were due to shooting_, and returns the steps that each took.
  std::vector<Index> read_reports() {
    const Index units = cell_.units;
    floats_.resize(shooting_.due().size() * report_floats());
    gpu_.download(floats_.data(), reports_.data(), std::ssize(floats_) * Index{sizeof(float)});
    std::vector<Index> steps;
    for (const Index chunk : shooting_.due()) {
      const float* report = &floats_[steps.size() * report_floats()];
      steps.push_back(runs_[chunk].count);
      if (!shooting_.is_split(chunk)) continue;
      if (report[0] == 0) {
        std::copy_n(report + 1, width_, shooting_.end(chunk));
        std::copy_n(report + 1 + width_, units, shooting_.gains(chunk));
        continue;
      }
      // What is left must still reach the end, or a long memory would ask for it again and again.
      steps.back() = static_cast<Index>(report[0]) + 1;
      float* kept = shooting_.end(chunk) + width_ - units;
      for (Index i = 0; i < units; ++i)
        kept[i] += shooting_.gains(chunk)[i] * report[1 + width_ + i];
    }
    return steps;
  }

  const Kernel& kernel_for(bool back) {
    Kernel& kernel = kernels_[back ? 1 : 0];
    if (kernel.program != nullptr) return kernel;
    // The compiled kernel may allow fewer threads than the device does, and another form then
    // suits.
    for (GpuInfo info = gpu_.info(); kernel.program == nullptr;) {
      const RecurrenceKernel form(info, cell_, back);
      const Program& program = gpu_.program(form.source);
      info.largest_group = program.most_threads();
      if (form.threads <= info.largest_group) kernel = {&program, form.slots, form.work_floats};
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

  void launch(const PassArgs& args, const std::vector<order::Run>& runs, const float* starts) {
    if (runs.empty()) return;
    const auto& [batch, back, matrix, outputs] = args;
    const Kernel& kernel = kernel_for(back);
    const Index count = std::ssize(runs);
    launch_on_tiles(*kernel.program, "recurrence", {ceil_div(count, kernel.slots)},
                    std::int32_t{back}, static_cast<std::int32_t>(cell_.kind), as_int(cell_.units),
                    as_int(cell_.gates()), as_int(cell_.states()), as_int(cell_.saved()),
                    std::int32_t{cell_.has_feedback()}, send(runs), count,
                    reverse_ != back ? -1 : 1, batch.steps, matrix.data, matrix.net_stride,
                    batch.weights + cell_.bias_offset(), batch.net_stride, sums_.data(),
                    loop_sums_.data(), batch.gradient != nullptr ? saved_.data() : nullptr, outputs,
                    resumed_.data(), batch.carry.data, batch.carry.net_stride, starts,
                    marks_.data(), reports_.data(), work_.reserve(count * kernel.work_floats));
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
  std::vector<order::Run> runs_;  ///< One for each chunk.
  std::vector<order::Run> due_runs_;
  std::vector<order::Run> sent_;
  std::vector<float> floats_;

  // On the device, as kernels/recurrence.cl has them:
  Scratch<order::Run> orders_{gpu_};
  Scratch<float> transposed_{gpu_};
  Scratch<float> sums_{gpu_};
  Scratch<float> loop_sums_{gpu_};
  Scratch<float> saved_{gpu_};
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
