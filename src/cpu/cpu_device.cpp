#include "cpu/cpu_device.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/random.h"
#include "cpu/row_order.h"
#include "cpu/tiling.h"
#include "layers/network.h"

namespace shoal {

/// One thread's memory for a tile.
class CpuDevice::Workspace {
 public:
  Workspace(const Ops& ops, const Plan& plan, Index rows)
      : rows_(rows), network_(ops, plan, 1, rows) {}

  [[nodiscard]] bool serves(const Plan& plan, Index rows) const {
    return rows_ == rows && network_.plan() == plan;
  }

  /// Runs one net on positions begin .. end-1 of `order`, tile by tile, and returns its weighted
  /// loss. Calls on_tile(position, row count, outputs) after each.
  template <class OnTile>
  double run(Pass pass, const RowSource& source, RowOrder& order, Index begin, Index end,
             float scale, const OnTile& on_tile) {
    double loss = 0;
    for (Index at = begin; at < end; at += pass.rows) {
      pass.rows = std::min(rows_, end - at);
      pass.first_row = at;
      pass.add_gradient = at > begin;
      const auto rows = order.read(at, pass.rows + rows_);
      on_tile(at, pass.rows,
              network_.run(pass, source, rows.first(pass.rows), rows.subspan(pass.rows), scale,
                           {&loss, 1}));
    }
    return loss;
  }

 private:
  Index rows_;
  Network network_;
};

/// Takes the steps of one net.
class CpuDevice::Stepper {
 public:
  Stepper(CpuDevice& device, const Plan& plan, const Advance& net)
      : device_(device),
        plan_(plan),
        state_(*net.state),
        recipe_(*net.recipe),
        source_(*net.rows),
        size_(std::ssize(state_.weights)),
        batch_(recipe_.batch_rows(source_.size())),
        epoch_steps_(recipe_.steps_per_epoch(source_.size())),
        tiling_(plan, batch_),
        gradient_(size_) {}

  /// Returns false, with the weights as they were, if the loss is not finite.
  bool step() {
    const Index begin = state_.step % epoch_steps_ * batch_;
    tiling_.rows = std::min(batch_, source_.size() - begin);
    if (begin == 0 || !order_) {
      if (batch_ < source_.size())
        shuffle_.emplace(source_.size(), state_.seed, state_.step / epoch_steps_);
      order_.emplace(shuffle(), source_.size());
    }
    if (recipe_.dropout > 0) dropout_key_ = random_bits(state_.seed, Draw::dropout, state_.step)[0];
    const double sum =
        tiling_.parts() == 1 ? run_part(*order_, begin, 0, gradient_.data()) : run_parts(begin);

    const auto mean = [&](Index rows) { return sum / static_cast<double>(rows * plan_.targets()); };
    const bool loss_rose = mean(tiling_.rows) > state_.step_loss;
    state_.step_loss = mean(tiling_.rows);
    state_.epoch_loss =
        (begin == 0 ? 0 : state_.epoch_loss) + mean(recipe_.epoch_rows(source_.size()));
    if (!std::isfinite(sum)) return false;
    update(loss_rose);
    return true;
  }

 private:
  [[nodiscard]] const Permutation* shuffle() const { return shuffle_ ? &*shuffle_ : nullptr; }

  double run_part(RowOrder& order, Index begin, Index part, float* gradient) {
    const Pass pass{.weights = state_.weights.data(),
                    .gradient = gradient,
                    .dropout = recipe_.dropout,
                    .dropout_keys = {&dropout_key_, 1}};
    const float scale = 1 / static_cast<float>(tiling_.rows * plan_.targets());
    return device_.workspace(plan_, tiling_.tile_rows)
        .run(pass, source_, order, begin + tiling_.begin(part), begin + tiling_.end(part), scale,
             [](Index, Index, const Tile&) {});
  }

  /// Parts run in waves to bound the memory. They are added one by one in their own order, so the
  /// size of a wave does not show in the sum.
  double run_parts(Index begin) {
    constexpr Index kWaveFloats = Index{1} << 18;
    constexpr Index kSumFloats = Index{1} << 14;
    ThreadPool& pool = device_.pool_;
    const Index wave = std::min(tiling_.parts(), std::max<Index>(pool.size(), kWaveFloats / size_));
    part_gradients_.resize(std::max(wave * size_, std::ssize(part_gradients_)));
    part_losses_.resize(tiling_.parts());
    total_.resize(size_);
    for (Index first = 0; first < tiling_.parts(); first += wave) {
      const Index parts = std::min(wave, tiling_.parts() - first);
      pool.for_each(parts, [&](Index i) {
        RowOrder order(shuffle(), begin + tiling_.end(first + i));
        part_losses_[first + i] =
            run_part(order, begin, first + i, part_gradients_.data() + i * size_);
      });
      pool.for_each(ceil_div(size_, kSumFloats), [&](Index piece) {
        const Index from = piece * kSumFloats;
        const Index to = std::min(size_, from + kSumFloats);
        if (first == 0) std::fill(total_.begin() + from, total_.begin() + to, 0.0);
        for (Index i = 0; i < parts; ++i) {
          for (Index w = from; w < to; ++w) total_[w] += part_gradients_[i * size_ + w];
        }
        for (Index w = from; w < to; ++w) gradient_[w] = static_cast<float>(total_[w]);
      });
    }
    return std::accumulate(part_losses_.begin(), part_losses_.end(), 0.0);
  }

  void update(bool loss_rose) {
    state_.beta1_power *= recipe_.beta1;
    state_.beta2_power *= recipe_.beta2;
    UpdateStep step{
        .rate = static_cast<float>(recipe_.rate_at(state_.step, recipe_.epochs * epoch_steps_)),
        .first_correction = static_cast<float>(1 / (1 - state_.beta1_power)),
        .second_correction = static_cast<float>(1 / (1 - state_.beta2_power)),
        .loss_rose = loss_rose};
    if (recipe_.clip > 0) {
      const double norm = device_.ops_.norm(size_, gradient_.data());
      if (norm > recipe_.clip) step.gradient_scale = static_cast<float>(recipe_.clip / norm);
    }
    device_.ops_.update(recipe_, step, size_, gradient_.data(), state_.weights.data(),
                        state_.slots.data());
    ++state_.step;
  }

  CpuDevice& device_;
  const Plan& plan_;
  TrainState& state_;
  const Recipe& recipe_;
  const RowSource& source_;
  Index size_;
  Index batch_;
  Index epoch_steps_;
  Tiling tiling_;
  std::optional<Permutation> shuffle_;
  std::optional<RowOrder> order_;
  std::uint32_t dropout_key_ = 0;
  Floats gradient_;
  Floats part_gradients_;
  std::vector<double> part_losses_;
  std::vector<double> total_;
};

CpuDevice::CpuDevice(ThreadPool& pool) : pool_(pool), workspaces_(pool.size()) {}

CpuDevice::~CpuDevice() = default;

std::string CpuDevice::name() const {
  return fmt::format("cpu ({})", ops_.instruction_set());
}

CpuDevice::Workspace& CpuDevice::workspace(const Plan& plan, Index tile_rows) {
  auto& [latest, other] = workspaces_[pool_.worker()];
  if (latest && latest->serves(plan, tile_rows)) return *latest;
  if (!other || !other->serves(plan, tile_rows))
    other = std::make_unique<Workspace>(ops_, plan, tile_rows);
  latest.swap(other);
  return *latest;
}

std::vector<double> CpuDevice::evaluate(const Plan& plan, std::span<const float> weights,
                                        RowRange rows, std::span<float> outputs) {
  const Index nets = std::ssize(weights) / plan.weights();
  const Tiling tiling(plan, rows.size());
  std::vector<double> sums(nets * tiling.parts());
  pool_.for_each(std::ssize(sums), [&](Index item) {
    const Index net = item / tiling.parts();
    const Index part = item % tiling.parts();
    const auto copy_out = [&](Index at, Index count, const Tile& tile) {
      for (Index unit = 0; unit < plan.outputs() && !outputs.empty(); ++unit) {
        std::copy_n(tile.from_unit(unit).data, count,
                    &outputs[(net * plan.outputs() + unit) * rows.size() + at - rows.begin]);
      }
    };
    RowOrder order(nullptr, rows.begin + tiling.end(part));
    sums[item] =
        workspace(plan, tiling.tile_rows)
            .run({.weights = &weights[net * plan.weights()]}, rows.source, order,
                 rows.begin + tiling.begin(part), rows.begin + tiling.end(part), 0, copy_out);
  });
  std::vector<double> losses(nets);
  for (Index item = 0; item < std::ssize(sums); ++item) {
    losses[item / tiling.parts()] += sums[item] / static_cast<double>(rows.size() * plan.targets());
  }
  return losses;
}

void CpuDevice::advance(const Plan& plan, std::span<const Advance> nets) {
  pool_.for_each(std::ssize(nets), [&](Index net) {
    Stepper stepper(*this, plan, nets[net]);
    Index left = nets[net].steps;
    while (left > 0 && stepper.step()) --left;
  });
}

}  // namespace shoal
