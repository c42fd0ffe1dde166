#include "backend/cpu/step_runner.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/cell_batch.h"

namespace shoal {
namespace {

std::span<const Index> part_of(std::span<const Index> rows, std::span<const Index> ends,
                               Index part) {
  return rows.first(ends[part]).subspan(part == 0 ? 0 : ends[part - 1]);
}

}  // namespace

struct StepRunner::Buffers {
  Buffers(const Ops& ops, const Architecture& arch, ThreadPool& pool) : network(ops, arch, &pool) {}

  StepNetwork network;
  Route route;
  Floats inputs;
};

StepRunner::StepRunner(const Ops& ops, ThreadPool& pool) : ops_(ops), pool_(pool) {}

StepRunner::~StepRunner() = default;

std::vector<Index> StepRunner::part_ends(const Architecture& arch, const RowSource& source,
                                         std::span<const Index> rows) {
  constexpr Index kLeastWork = Index{1} << 21;
  constexpr Index kPartsWanted = 64;
  constexpr Index kMostSteps = 4096;
  const Index wanted = std::max(ceil_div(kLeastWork, arch.training_work() + Architecture::kRowWork),
                                std::ssize(rows) * source.steps_per_row() / kPartsWanted);
  return cut_routes(source, rows, std::min(wanted, kMostSteps), CellBatch::kMost);
}

ChunkStats StepRunner::chunk_stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

template <class Body>
void StepRunner::with_part(const Architecture& arch, const Minibatch& part, ChunkStats* stats,
                           const Body& body) {
  std::unique_ptr<Buffers> buffers;
  std::unique_lock lock(mutex_);
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(),
                                  [&](const auto& own) { return own->network.arch() == arch; });
  if (found != idle_.rend()) {
    buffers = std::move(*found);
    idle_.erase(found.base() - 1);
  } else if (std::ssize(idle_) >= pool_.size()) {
    idle_.erase(idle_.begin());
  }
  lock.unlock();
  if (!buffers) buffers = std::make_unique<Buffers>(ops_, arch, pool_);

  Route& route = buffers->route;
  route.lay(part.source, part.rows, part.terms);
  const StepTable table = part.source.steps();
  StepTile inputs{const_cast<float*>(table.data) + route.origins.front() * table.inputs,
                  table.inputs};
  if (route.spans.size() > 1) {
    buffers->inputs.resize(
        std::max<Index>(std::ssize(buffers->inputs), route.steps * table.inputs + kVectorPad));
    route.copy_inputs(table, inputs.data = buffers->inputs.data());
  }
  buffers->network.load({&route, 1}, inputs, part.source, part.rows);
  ChunkStats own;
  body(buffers->network,
       StepContext{
           .pass = {.rows = std::ssize(part.rows)}, .carry = {part.carry}, .stats = {&own, 1}});

  lock.lock();
  stats_ += own;
  if (stats != nullptr) *stats += own;
  idle_.push_back(std::move(buffers));
}

std::vector<double> StepRunner::evaluate(const Architecture& arch, std::span<const float> weights,
                                         RowRange range, std::span<float> outputs) {
  const Index nets = std::ssize(weights) / arch.weights();
  const Index width = arch.loss_sums();
  std::vector<double> sums(nets * width);
  // Nets first .. first+count-1, which all have the same rows.
  const auto run = [&](Index first, Index count) {
    std::vector<Index> rows(range.size());
    std::iota(rows.begin(), rows.end(), range.begin + first * range.net_stride);
    const std::vector<Index> ends = part_ends(arch, range.source, rows);
    const Index parts = std::ssize(ends);
    const Index together = std::clamp<Index>(count * parts / (16 * pool_.size()), 1, count);
    std::vector<double> own_sums(parts * count * width);
    std::vector<Index> steps_before{0};  // Each part, and then the end, where steps have outputs.
    for (Index part = 0; part < parts && arch.labels_steps() && !outputs.empty(); ++part) {
      const auto own = part_of(rows, ends, part);
      steps_before.push_back(steps_before.back() +
                             RowRange(range.source, own.front(), own.back() + 1).steps());
    }
    pool_.for_each(ceil_div(count, together) * parts, [&](Index item) {
      const Index part = item % parts;
      const auto own_rows = part_of(rows, ends, part);
      with_part(
          arch, {range.source, own_rows}, nullptr, [&](StepNetwork& network, StepContext ctx) {
            for (Index i = item / parts * together;
                 i < std::min(count, (item / parts + 1) * together); ++i) {
              const auto copy_outputs = [&](const Tile& tile, Index row, Index some) {
                row += own_rows.front() - rows.front();
                for (Index unit = 0; unit < arch.outputs() && !outputs.empty(); ++unit) {
                  std::copy_n(tile.from_unit(unit).data, some,
                              &outputs[((first + i) * arch.outputs() + unit) * range.size() + row]);
                }
              };
              ctx.pass.weights = &weights[(first + i) * arch.weights()];
              network.run(ctx, 0, std::span(own_sums).subspan((part * count + i) * width, width),
                          copy_outputs);
              if (steps_before.size() == 1) continue;
              std::copy_n(network.step_outputs().data,
                          (steps_before[part + 1] - steps_before[part]) * arch.outputs(),
                          &outputs[((first + i) * steps_before.back() + steps_before[part]) *
                                   arch.outputs()]);
            }
          });
    });
    for (Index i = 0; i < std::ssize(own_sums); ++i)
      sums[first * width + i % (count * width)] += own_sums[i];
  };
  if (nets > 0 && range.net_stride == 0) run(0, nets);
  if (range.net_stride != 0) pool_.for_each(nets, [&](Index net) { run(net, 1); });
  return sums;
}

double StepRunner::backprop_part(const Architecture& arch, const Pass& pass, const Minibatch& batch,
                                 std::span<const Index> ends, Index part, ChunkStats& stats) {
  Minibatch own = batch;
  own.rows = part_of(batch.rows, ends, part);
  double loss = 0;
  with_part(arch, own, &stats, [&](StepNetwork& network, StepContext ctx) {
    ctx.pass = pass;
    ctx.pass.rows = std::ssize(own.rows);
    ctx.pass.first_row += own.rows.data() - batch.rows.data();
    network.run(ctx, 1 / static_cast<float>(std::ssize(batch.rows) * arch.targets()), {&loss, 1});
  });
  return loss;
}

double StepRunner::backprop(const Architecture& arch, const Pass& pass, const Minibatch& batch,
                            PartSums& sums, ChunkStats& stats) {
  const Index count = std::ssize(batch.rows);
  const auto ends =
      batch.terms.carries ? std::vector{count} : part_ends(arch, batch.source, batch.rows);
  const auto run = [&](Index part, float* gradient) {
    Pass own = pass;
    own.gradient = gradient;
    return backprop_part(arch, own, batch, ends, part, stats);
  };
  if (ends.size() == 1) return run(0, pass.gradient);
  const double loss = sums.add(pool_, std::ssize(ends), arch.weights(), run);
  sums.write({pass.gradient, sums.total().size()});
  return loss;
}

}  // namespace shoal
