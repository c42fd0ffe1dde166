#include "backend/cpu/cpu_device.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "backend/cpu/host_session.h"
#include "backend/cpu/step_runner.h"
#include "backend/cpu/tiling.h"
#include "backend/cpu/workspace.h"
#include "base/part_sums.h"
#include "base/random.h"
#include "nn/ops/epoch_order.h"

namespace shoal {
namespace {

/// Those of the slice's whole batch, for a net that reads steps.
void list_rows(const RowSource& source, const BatchSlice& slice, std::vector<Index>& rows) {
  const auto [epoch, begin, count] = slice.batch;
  rows.resize(count);
  std::iota(rows.begin(), rows.end(), begin);
  if (slice.shuffled) EpochOrder{slice.seed, epoch, slice.bucket}.read(source, begin, rows);
}

Tiling tiling_of(const Architecture& arch, const BatchSlice& slice) {
  Tiling tiling(arch, slice.usual_rows);
  tiling.rows = slice.batch.rows;
  return tiling;
}

}  // namespace

/// Finds the gradients of one net's batches.
class CpuDevice::Stepper final : public HostSession {
 public:
  Stepper(CpuDevice& device, const Architecture& arch, const OptimizerConfig& optim,
          const RowSource& rows, TrainState state)
      : HostSession(device, arch, optim, rows, std::move(state)),
        cpu_(device),
        source_(rows),
        tiling_(arch, steps_.batch_rows()) {
    if (Network::stays_compact(arch, rows)) try_to_transpose_first();
  }

 private:
  double differentiate(const Batch& batch, Floats& gradient) override {
    mask_.key = steps_.dropout_key(state_);
    const double sum = arch_.reads_steps() ? run_steps(batch, gradient) : run_rows(batch, gradient);
    return sum / static_cast<double>(batch.rows * arch_.targets());
  }

  double run_rows(const Batch& batch, Floats& gradient) {
    const auto [epoch, begin, rows] = batch;
    tiling_.rows = rows;
    if (begin == 0 || !order_) {
      if (steps_.shuffles()) shuffle_.emplace(source_.size(), state_.seed, epoch);
      order_.emplace(shuffle(), source_.size());
    }
    return tiling_.parts() == 1 ? run_part(*order_, begin, 0, gradient.data())
                                : run_parts(begin, gradient);
  }

  [[nodiscard]] const Permutation* shuffle() const { return shuffle_ ? &*shuffle_ : nullptr; }

  [[nodiscard]] Pass pass_for(float* gradient) const {
    return {.weights = state_.weights.data(),
            .gradient = gradient,
            .dropout = optim_.dropout,
            .masks = {&mask_, 1},
            .first_is_transposed = first_is_transposed_};
  }

  double run_steps(const Batch& batch, Floats& gradient) {
    const auto whole = BatchSlice::of_step(arch_, optim_, steps_, state_);
    list_rows(source_, whole, rows_);
    const Route::Terms& terms = whole.terms;
    if (terms.carries) state_.carry.resize(arch_.carried() + kVectorPad);
    Pass pass = pass_for(gradient.data());
    pass.first_row = batch.begin;
    ChunkStats stats;
    const double sum = cpu_.steps_->backprop(
        arch_, pass, {source_, rows_, terms, terms.carries ? state_.carry.data() : nullptr}, sums_,
        stats);
    record(state_, stats);
    return sum;
  }

  double run_part(RowOrder& order, Index begin, Index part, float* gradient) {
    const float scale = 1 / static_cast<float>(tiling_.rows * arch_.targets());
    return cpu_.workspace(arch_, tiling_.tile_rows, number_)
        .backprop(pass_for(gradient), source_, order, begin + tiling_.begin(part),
                  begin + tiling_.end(part), scale);
  }

  double run_parts(Index begin, Floats& gradient) {
    const double loss =
        sums_.add(cpu_.pool_, tiling_.parts(), std::ssize(gradient), [&](Index part, float* own) {
          RowOrder order(shuffle(), begin + tiling_.end(part));
          return run_part(order, begin, part, own);
        });
    sums_.write(gradient);
    return loss;
  }

  CpuDevice& cpu_;
  const RowSource& source_;
  Tiling tiling_;
  Index number_ = ++cpu_.sessions_;
  std::optional<Permutation> shuffle_;
  std::optional<RowOrder> order_;
  std::vector<Index> rows_;  ///< Of the batch, where the net reads steps.
  DropoutMask mask_;
  PartSums sums_;
};

CpuDevice::CpuDevice(ThreadPool& pool)
    : pool_(pool), workspaces_(pool.size()), steps_(std::make_unique<StepRunner>(ops_, pool)) {}

CpuDevice::~CpuDevice() = default;

std::string CpuDevice::name() const {
  return fmt::format("cpu ({})", ops_.instruction_set());
}

ChunkStats CpuDevice::chunk_stats() const {
  return steps_->chunk_stats();
}

void CpuDevice::record(TrainClock& now, ChunkStats stats) {
  // Each further iteration runs whole chunks again, so a core would be done sooner in order.
  constexpr Index kWorthwhile = 3;
  if (stats.iterations > kWorthwhile * stats.passes) ++stats.fallbacks;
  Steps::record(now, stats);
}

Workspace& CpuDevice::workspace(const Architecture& arch, Index tile_rows, Index session) {
  auto& [latest, other] = workspaces_[pool_.worker()];
  if (session > 0 && latest && latest->session == session) return *latest;
  if (!latest || !latest->serves(arch, tile_rows)) {
    if (!other || !other->serves(arch, tile_rows))
      other = std::make_unique<Workspace>(ops_, arch, tile_rows);
    latest.swap(other);
  }
  latest->session = session;
  return *latest;
}

std::vector<double> CpuDevice::run_tiles(const Architecture& arch, std::span<const float> weights,
                                         RowRange rows, std::span<float> outputs) {
  const Index nets = std::ssize(weights) / arch.weights();
  const Tiling tiling(arch, rows.size());
  const Index width = arch.loss_sums();
  const Index together = tiling.nets_together(arch, nets, pool_.size());
  std::vector<double> sums(tiling.parts() * nets * width);
  pool_.for_each(ceil_div(nets, together) * tiling.parts(), [&](Index item) {
    const Index part = item % tiling.parts();
    Workspace& space = workspace(arch, tiling.tile_rows);
    // Nets first .. last-1, which all have the same rows.
    const auto run = [&](Index first, Index last) {
      const Index begin = rows.begin + first * rows.net_stride;
      const auto run_tile = [&](Pass pass, auto tile_rows, auto next_rows) {
        space.network().load(rows.source, tile_rows, next_rows, &ops_);
        for (Index net = first; net < last; ++net) {
          pass.weights = &weights[net * arch.weights()];
          const Tile& tile = space.network().run(
              pass, 0, std::span(sums).subspan((part * nets + net) * width, width));
          for (Index unit = 0; unit < arch.answers() && !outputs.empty(); ++unit) {
            std::copy_n(
                tile.from_unit(unit).data, pass.rows,
                &outputs[(net * arch.answers() + unit) * rows.size() + pass.first_row - begin]);
          }
        }
      };
      RowOrder order(nullptr, begin + tiling.end(part));
      space.for_each_tile({}, order, begin + tiling.begin(part), begin + tiling.end(part),
                          run_tile);
    };
    const Index first = item / tiling.parts() * together;
    const Index last = std::min(nets, first + together);
    if (rows.net_stride == 0) return run(first, last);
    for (Index net = first; net < last; ++net) run(net, net + 1);
  });
  for (Index i = nets * width; i < std::ssize(sums); ++i) sums[i % (nets * width)] += sums[i];
  return sums;
}

std::vector<double> CpuDevice::evaluate(const Architecture& arch, std::span<const float> weights,
                                        RowRange rows, std::span<float> outputs) {
  std::vector<double> losses(std::ssize(weights) / arch.weights());
  if (rows.size() == 0) return losses;
  const std::vector<double> sums = arch.reads_steps()
                                       ? steps_->evaluate(arch, weights, rows, outputs)
                                       : run_tiles(arch, weights, rows, outputs);
  const Index width = arch.loss_sums();
  for (Index net = 0; net < std::ssize(losses); ++net)
    losses[net] = arch.mean_loss(std::span(sums).subspan(net * width, width), rows.size());
  return losses;
}

double CpuDevice::gradient(const Architecture& arch, std::span<const float> weights,
                           const RowSource& rows, std::span<float> gradient) {
  const Tiling tiling(arch, rows.size());
  const double scale = 1 / static_cast<double>(rows.size() * arch.targets());
  PartSums sums;
  double loss = 0;
  if (arch.reads_steps()) {
    std::vector<Index> all(rows.size());
    std::iota(all.begin(), all.end(), 0);
    ChunkStats stats;
    loss = steps_->backprop(arch, {.weights = weights.data(), .gradient = gradient.data()},
                            {rows, all}, sums, stats);
  } else {
    loss = sums.add(pool_, tiling.parts(), arch.weights(), [&](Index part, float* own) {
      RowOrder order(nullptr, tiling.end(part));
      return workspace(arch, tiling.tile_rows)
          .backprop({.weights = weights.data(), .gradient = own}, rows, order, tiling.begin(part),
                    tiling.end(part), static_cast<float>(scale));
    });
    sums.write(gradient);
  }
  for (const Index weight : arch.held) gradient[weight] = 0;
  return loss * scale;
}

std::vector<Index> CpuDevice::part_ends(const Architecture& arch, const RowSource& rows,
                                        const BatchSlice& slice) {
  std::vector<Index> places;
  if (arch.reads_steps()) {
    list_rows(rows, slice, places);
    return StepRunner::part_ends(arch, rows, places);
  }
  const Tiling tiling = tiling_of(arch, slice);
  for (Index part = 0; part < tiling.parts(); ++part) places.push_back(tiling.end(part));
  return places;
}

PartialGradients CpuDevice::part_gradients(const Architecture& arch, std::span<const float> weights,
                                           const RowSource& rows, const BatchSlice& slice) {
  const std::vector<Index> ends = part_ends(arch, rows, slice);
  const Index first = std::ranges::upper_bound(ends, slice.from) - ends.begin();
  const Index count = std::ranges::upper_bound(ends, slice.to) - ends.begin() - first;
  PartialGradients partial{std::vector<double>(count), std::vector<float>(count * arch.weights())};
  std::vector<Index> listed;
  std::optional<Permutation> shuffle;
  if (arch.reads_steps()) {
    list_rows(rows, slice, listed);
  } else if (slice.shuffled) {
    shuffle.emplace(rows.size(), slice.seed, slice.batch.epoch);
  }
  DropoutMask mask;
  mask.key = slice.dropout_key;
  const Tiling tiling = tiling_of(arch, slice);
  const Index begin = slice.batch.begin;
  pool_.for_each(count, [&](Index i) {
    const Index part = first + i;
    Pass pass{.weights = weights.data(),
              .gradient = &partial.gradients[i * arch.weights()],
              .dropout = slice.dropout,
              .masks = {&mask, slice.is_step ? 1U : 0U}};
    if (arch.reads_steps()) {
      pass.first_row = begin;
      partial.losses[i] =
          steps_->backprop_part(arch, pass, {rows, listed, slice.terms}, ends, part, partial.stats);
      return;
    }
    RowOrder order(shuffle ? &*shuffle : nullptr, begin + ends[part]);
    partial.losses[i] = workspace(arch, tiling.tile_rows)
                            .backprop(pass, rows, order, begin + tiling.begin(part),
                                      begin + ends[part], static_cast<float>(slice.scale));
  });
  return partial;
}

void CpuDevice::curvature(const Architecture& arch, std::span<const float> weights,
                          const RowSource& rows, std::span<double> matrix) {
  const Index count = arch.weights();
  const Index size = Curvature::size(count);
  // A part must also repay the adding of its sums.
  constexpr Index kMostWork = 1 << 12;
  const Tiling tiling(arch, rows.size(), std::min(kMostWork, size * arch.outputs()));
  PartSums sums;
  sums.add(pool_, tiling.parts(), size, [&](Index part, float* panels) {
    Workspace& space = workspace(arch, tiling.tile_rows);
    RowOrder order(nullptr, tiling.end(part));
    space.for_each_tile({.weights = weights.data()}, order, tiling.begin(part), tiling.end(part),
                        [&](const Pass& pass, auto tile_rows, auto /*next_rows*/) {
                          space.curvature().run(pass, rows, tile_rows, panels);
                        });
    return 0.0;
  });
  Curvature::unpack(sums.total(), arch, rows.size(), matrix);
}

std::unique_ptr<TrainSession> CpuDevice::session(const Architecture& arch,
                                                 const OptimizerConfig& optim,
                                                 const RowSource& rows, TrainStart start) {
  return std::make_unique<Stepper>(*this, arch, optim, rows, std::move(start).state());
}

}  // namespace shoal
