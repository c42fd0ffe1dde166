#include "nn/layers/slice.h"

#include <algorithm>

namespace shoal {

Slice::Slice(const Ops& ops, const Architecture& arch, Index first, Index last, ThreadPool* pool)
    : ops_(ops),
      arch_{.layers = {arch.layers.begin() + first, arch.layers.begin() + last}, .heads = {}},
      options_{.to_inputs = arch.layers[first].offset > 0, .below = first},
      offset_(arch.layers[first].offset),
      pool_(pool),
      buffers_(pool != nullptr ? pool->size() : 1) {
  for (LayerConfig& layer : arch_.layers) layer.offset -= offset_;
  if (last < std::ssize(arch.layers)) return;
  arch_.heads = arch.heads;
  arch_.side = arch.side;
  arch_.skip = arch.skip_inputs() > 0;
}

void Slice::run_part(Pass pass, Index begin, Index end, std::span<double> sums, const Body& body) {
  constexpr Index kTileRows = 128;
  const Index rows = pool_ != nullptr ? std::min(kTileRows, end - begin) : end - begin;
  Buffers& own = buffers_[pool_ != nullptr ? pool_->worker() : 0];
  if (pass.nets > own.nets || rows > own.rows) {
    own = {nullptr, pass.nets, round_up(rows, kVectorPad)};
    own.network =
        std::make_unique<Network>(ops_, arch_, own.nets, own.rows, Network::Rows::own, options_);
  }
  const Index first_row = pass.first_row;
  for (Index at = begin; at < end; at += rows) {
    pass.rows = std::min(rows, end - at);
    pass.first_row = first_row + at;
    pass.add_gradient = at > begin;
    body(*own.network, pass, at, sums);
  }
}

void Slice::for_each_tile(Pass pass, Index steps, std::span<double> sums, const Body& body) {
  constexpr Index kPartRows = 2048;
  pass.weights += offset_;
  if (pass.gradient != nullptr) pass.gradient += offset_;
  if (pool_ == nullptr || steps <= kPartRows) return run_part(pass, 0, steps, sums, body);

  const Index parts = ceil_div(steps, kPartRows);
  std::vector<double> own_sums(parts * sums.size());
  const auto run = [&](Index part, float* gradient) {
    Pass own = pass;
    own.gradient = gradient;
    run_part(own, part * kPartRows, std::min(steps, (part + 1) * kPartRows),
             std::span(own_sums).subspan(part * sums.size(), sums.size()), body);
    return 0.0;
  };
  if (pass.gradient == nullptr) {
    pool_->for_each(parts, [&](Index part) { run(part, nullptr); });
  } else {
    gradients_.add(*pool_, parts, std::max<Index>(1, arch_.weights()), run);
    if (arch_.weights() > 0) gradients_.write({pass.gradient, gradients_.total().size()});
  }
  for (std::size_t i = 0; i < own_sums.size(); ++i) sums[i % sums.size()] += own_sums[i];
}

}  // namespace shoal
