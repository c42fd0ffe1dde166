// A recurrent layer on a GPU. Whatever does not wait for the step before is a product over all
// steps, and kernels/recurrence.cl does the rest, with the chunks of all nets side by side. No
// pass waits for the device: the kernel itself corrects the chunks until they agree.

#include <algorithm>
#include <array>

#include "backend/gpu/arguments.h"
#include "backend/gpu/chunk_tallies.h"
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
  GpuRecurrence(const GpuOps& ops, Gpu& gpu, ChunkTallies* tallies, const CellConfig& cell,
                bool reverse)
      : ops_(ops),
        gpu_(gpu),
        tallies_(tallies),
        cell_(cell),
        reverse_(reverse),
        width_(cell.states() * cell.units),
        record_(as_int((cell.saved() + 1) * cell.units)),
        shooting_(cell, 0, 0, {gpu_chunks, RecurrenceKernel::kMostIterations}) {}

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
  /// What is kept for passes in one direction.
  struct Way {
    explicit Way(Gpu& gpu) : runs(gpu), chains(gpu) {}

    Kernel kernel;
    Mirror<order::Run> runs;
    Mirror<order::Chain> chains;
  };

  /// Whether the gradients by a gate's two sums differ.
  [[nodiscard]] bool splits() const { return cell_.kind == Cell::gru; }
  [[nodiscard]] Index report_floats() const {
    return order::kReportHead + 3 * width_ + cell_.units;
  }
  [[nodiscard]] Matrix feedback_weights(const SpanBatch& batch) const {
    return {batch.weights + cell_.feedback_offset(), cell_.units, 1, batch.net_stride};
  }

  /// Steps that no span covers must add nothing to the gradient.
  void make_room(Scratch<float>& scratch, Index floats) const {
    is_ragged_ ? scratch.zeros(floats) : scratch.reserve(floats);
  }

  /// Sets runs_ and chains_.
  void cut_spans(bool back) {
    const auto is_whole = [&](const Span& span) {
      return (span.serial || gpu_chunks(span.count) == 1) && !(back && span.bptt > 0);
    };
    runs_.clear();
    chains_.clear();
    // Thousands of windows should not pay for lists of chunks.
    if (std::ranges::all_of(spans_, is_whole)) {
      for (const Span& span : spans_)
        runs_.push_back({span.first, 0, as_int(span.count), as_int(span.net),
                         carry_bits(span, true, true), -1});
      return;
    }

    const bool descends = reverse_ != back;
    shooting_.begin(spans_, descends, back);
    Index marks = 0;
    for (const Chunk& chunk : shooting_.chunks()) {
      const int i = as_int(std::ssize(runs_));
      const Span& span = spans_[chunk.span];
      order::Run& run = runs_.emplace_back(order::Run{
          descends ? chunk.from - chunk.count + 1 : chunk.from, marks, as_int(chunk.count),
          as_int(span.net), carry_bits(span, shooting_.is_first(i), shooting_.is_last(i)), -1});
      if (!shooting_.is_split(i)) continue;
      if (shooting_.is_first(i))
        chains_.push_back({i, i, tallies_ != nullptr ? tallies_->owner(span.net) : -1});
      ++chains_.back().end;
      run.chain = as_int(std::ssize(chains_) - 1);
      marks += chunk.count / order::kMarkSteps;
    }
    if (chains_.empty()) return;
    marks_.reserve(marks * width_);
    reports_.reserve(std::ssize(runs_) * report_floats());
    progress_.reserve(std::ssize(chains_));
  }

  /// Runs all spans, and iterates until their chunks agree.
  void settle(const PassArgs& args) {
    cut_spans(args.back);
    launch(args, order::kRunAll);
    if (chains_.empty()) return;
    Index chunks = 0;
    for (const order::Chain& chain : chains_)
      chunks = std::max<Index>(chunks, chain.end - chain.begin);
    Index rounds = tallies_ != nullptr ? tallies_->plan_rounds(chunks)
                                       : std::min(chunks, RecurrenceKernel::kMostIterations) - 1;
    if (!cell_.has_feedback()) rounds = std::min<Index>(rounds, 1);
    // Then one work-group has room for all that can be due.
    if (chunks - 1 <= kernel_for(args.back).slots) rounds = 0;
    for (; rounds > 0; --rounds) {
      launch(args, order::kCorrect);
      launch(args, order::kRunDue);
    }
    launch(args, order::kFinish);
  }

  const Kernel& kernel_for(bool back) {
    Kernel& kernel = ways_[back ? 1 : 0].kernel;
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

  void launch(const PassArgs& args, int phase) {
    if (runs_.empty()) return;
    const auto& [batch, back, matrix, outputs] = args;
    const Kernel& kernel = kernel_for(back);
    Way& way = ways_[back ? 1 : 0];
    const Index count = std::ssize(runs_);
    const bool by_chain = phase >= order::kCorrect;
    launch_on_tiles(
        *kernel.program, "recurrence",
        {by_chain ? std::ssize(chains_) : ceil_div(count, kernel.slots)}, phase, std::int32_t{back},
        static_cast<std::int32_t>(cell_.kind), as_int(cell_.units), as_int(cell_.gates()),
        as_int(cell_.states()), as_int(cell_.saved()), std::int32_t{cell_.has_feedback()},
        way.runs.of(runs_), count, reverse_ != back ? -1 : 1, batch.steps, matrix.data,
        matrix.net_stride, batch.weights + cell_.bias_offset(), batch.net_stride, sums_.data(),
        loop_sums_.data(), batch.gradient != nullptr ? saved_.data() : nullptr, outputs,
        resumed_.data(), batch.carry.data, batch.carry.net_stride, way.chains.of(chains_),
        progress_.data(), by_chain && tallies_ != nullptr ? tallies_->data() : nullptr,
        marks_.data(), reports_.data(), work_.reserve(count * kernel.work_floats));
  }

  const GpuOps& ops_;
  Gpu& gpu_;
  ChunkTallies* tallies_;
  CellConfig cell_;
  bool reverse_;
  Index width_;        ///< Of a state.
  Index record_;       ///< What a step keeps for the way back.
  Shooting shooting_;  ///< It only cuts the spans, and has no states.
  std::array<Way, 2> ways_{Way(gpu_), Way(gpu_)};
  bool is_ragged_ = false;
  std::vector<Span> spans_;
  std::vector<order::Run> runs_;  ///< One for each chunk.
  std::vector<order::Chain> chains_;

  // On the device, as kernels/recurrence.cl has them:
  Scratch<order::Progress> progress_{gpu_};
  Scratch<float> transposed_{gpu_};
  Scratch<float> sums_{gpu_};
  Scratch<float> loop_sums_{gpu_};
  Scratch<float> saved_{gpu_};
  Scratch<float> resumed_{gpu_};
  Scratch<float> marks_{gpu_};
  Scratch<float> reports_{gpu_};
  Scratch<float> work_{gpu_};
};

}  // namespace

std::unique_ptr<Recurrence> GpuOps::recurrence(const CellConfig& cell, bool reverse) const {
  return std::make_unique<GpuRecurrence>(*this, *gpu_, tallies_, cell, reverse);
}

}  // namespace shoal
