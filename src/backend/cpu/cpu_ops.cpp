// Highway includes this file again for each instruction set.

#include "backend/cpu/cpu_ops.h"

#include <algorithm>

#include "base/aligned.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/cpu_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/across-inl.h"
#include "backend/cpu/binned-inl.h"
#include "backend/cpu/convolution-inl.h"
#include "backend/cpu/gather-inl.h"
#include "backend/cpu/gradient-inl.h"
#include "backend/cpu/loss-inl.h"
#include "backend/cpu/maps-inl.h"
#include "backend/cpu/norm-inl.h"
#include "backend/cpu/pool-inl.h"
#include "backend/cpu/product-inl.h"
#include "backend/cpu/transpose-inl.h"
#include "nn/elementwise/imported-inl.h"
#include "nn/elementwise/losses-inl.h"
#include "nn/elementwise/updates-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

class TargetOps final : public CpuOps {
 public:
  [[nodiscard]] std::string_view instruction_set() const override {
    return hwy::TargetName(HWY_TARGET);
  }

  SHOAL_FLATTEN void gather(const Records& records, std::span<const Index> rows,
                            const Tile& out) const override {
    gather_rows(
        records, std::ssize(rows), [&](Index row) { return rows[row]; }, out);
  }

  void one_hot(const Records& records, std::span<const Index> rows, Index units,
               const Tile& out) const override {
    one_hot_tile(records, rows, units, out);
  }

  void product(const Extent& extent, Index inputs, const Matrix& matrix, const Tile& in,
               const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      Product args{inputs, matrix, in.of_net(net), out.of_net(net)};
      args.matrix.data += net * matrix.net_stride;
      if (matrix.bias != nullptr) args.matrix.bias += net * matrix.net_stride;
      product_tile(args, extent.units, extent.rows);
    }
  }

  void product_gradient(const Extent& extent, Index inputs, const Tile& delta, const Tile& in,
                        const MatrixGradient& gradient) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      GradientArgs args{extent.rows, inputs, delta.of_net(net), in.of_net(net), gradient};
      args.out.data += net * gradient.net_stride;
      if (gradient.bias != nullptr) args.out.bias += net * gradient.net_stride;
      gradient_tile(args, extent.units);
    }
  }

  void binned_product(const Extent& extent, const Bins& bins, const Matrix& matrix,
                      bool is_transposed, const Tile& in, const Tile& out) const override {
    BinnedTile(extent, bins, in).product(matrix, is_transposed, out);
  }

  void binned_gradient(const Extent& extent, const Bins& bins, const Tile& delta, const Tile& in,
                       const MatrixGradient& gradient, bool is_transposed) const override {
    BinnedTile(extent, bins, in).gradient(delta, gradient, is_transposed);
  }

  void row_gradients(const Extent& extent, Index inputs, bool with_bias, const Tile& delta,
                     const Tile& in, const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net)
      row_gradient_tile(extent, inputs, with_bias, delta.of_net(net), in.of_net(net),
                        out.of_net(net));
  }

  void convolve(const Extent& extent, const Scan& scan, const Matrix& filters, const Tile& in,
                const Tile& out) const override {
    convolve_tiles(extent, scan, false, filters, in, out);
  }

  void convolve_gradient(const Extent& extent, const Scan& scan, const Tile& delta, const Tile& in,
                         const MatrixGradient& gradient) const override {
    filter_gradients(extent, scan, delta, in, gradient);
  }

  void convolve_back(const Extent& extent, const Scan& scan, const Matrix& filters,
                     const Tile& delta, const Tile& out) const override {
    convolve_tiles(extent, scan, true, filters, delta, out);
  }

  void pool(const Extent& extent, const Scan& scan, const Tile& in, const Tile& choices,
            const Tile& out) const override {
    pool_tiles(extent, scan, false, in, choices, out);
  }

  void pool_back(const Extent& extent, const Scan& scan, const Tile& delta, const Tile& choices,
                 const Tile& out) const override {
    pool_tiles(extent, scan, true, delta, choices, out);
  }

  void normalize(const Extent& extent, const Matrix& gains, const Tile& in, const Tile& moments,
                 const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      const Index own = net * gains.net_stride;
      normalize_tile(extent, gains.data + own, gains.bias + own, in.of_net(net),
                     moments.of_net(net), out.of_net(net));
    }
  }

  void normalize_gradient(const Extent& extent, const Matrix& gains, const Tile& delta,
                          const Tile& in, const Tile& moments, const MatrixGradient& gradient,
                          const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      const Index own = net * gradient.net_stride;
      normalize_gradient_tile(extent, gains.data + net * gains.net_stride, delta.of_net(net),
                              in.of_net(net), moments.of_net(net),
                              {gradient.data + own, gradient.bias + own, 0, gradient.add},
                              out.of_net(net));
    }
  }

  void to_steps(const Extent& extent, const Volume& layout, const Tile& in,
                const StepTile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      for_each_run(layout, in.of_net(net), out.of_net(net),
                   [&](Index units, Tile tile, StepTile records)
                       HWY_ATTR { tile_to_records(extent.rows, units, tile, records); });
    }
  }

  void from_steps(const Extent& extent, const Volume& layout, const StepTile& in,
                  const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      for_each_run(layout, out.of_net(net), in.of_net(net),
                   [&](Index units, Tile tile, StepTile records)
                       HWY_ATTR { records_to_tile(extent.rows, units, records, tile); });
    }
  }

  SHOAL_FLATTEN void activate(const Extent& extent, const Transfer& f, const Tile& in,
                              const Tile& out) const override {
    if (f.joins_units()) {
      for (Index net = 0; net < extent.nets; ++net)
        activate_across(extent, f, in.of_net(net), out.of_net(net));
      return;
    }
    formula::with_formula(f, [&](auto formula) HWY_ATTR {
      const auto value = [&](Simd x) HWY_ATTR { return formula.value(x); };
      for (Index net = 0; net < extent.nets; ++net)
        map_tiles(extent, value, out.of_net(net), in.of_net(net));
    });
  }

  SHOAL_FLATTEN void activate_gradient(const Extent& extent, const Transfer& f, const Tile& in,
                                       const Tile& out, const Delta& delta) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      const float* factors =
          delta.factors == nullptr ? nullptr : delta.factors + net * delta.net_stride;
      if (f.kind == Activation::softmax) {
        softmax_chain_rule(extent, f, in.of_net(net), out.of_net(net), delta.tile.of_net(net),
                           factors);
        continue;
      }
      formula::with_formula(f, [&](auto formula) HWY_ATTR {
        chain_rule(formula, extent, in.of_net(net), out.of_net(net), delta.tile.of_net(net),
                   factors);
      });
    }
  }

  void dropout(const Extent& extent, float share, std::span<const DropoutMask> masks,
               const Tile& in, const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      dropout_tile(extent, share, masks[net].key, masks[net].first_row, in.of_net(net),
                   out.of_net(net));
    }
  }

  SHOAL_FLATTEN void loss(const Extent& extent, const Head& head, const Tile& outputs,
                          const Truth& truth, const Tile& delta,
                          std::span<double> sums) const override {
    const Extent one = extent.with_units(head.outputs);
    for (Index net = 0; net < extent.nets; ++net) {
      for (Index unit = 0, target = 0; unit < extent.units; unit += head.outputs, ++target) {
        const Truth own{truth.targets.of_net(net).from_unit(target), truth.weights.of_net(net),
                        truth.scale};
        const Tile answers = outputs.of_net(net).from_unit(unit);
        const Tile deltas = delta.of_net(net).from_unit(unit);
        if (head.loss == Loss::sharpe) {
          const auto added = return_sums(extent.rows, answers, own);
          for (Index i = 0; i < std::ssize(added); ++i) sums[i * extent.nets + net] += added[i];
        } else if (head.loss == Loss::mixture) {
          sums[net] += mixture_loss(one, answers, own, deltas);
        } else if (head.outputs > 1) {
          sums[net] += head.loss == Loss::error_rate ? wrong_classes(one, answers, own)
                                                     : softmax_loss(one, answers, own, deltas);
        } else {
          formula::with_formula(head, [&](auto loss) HWY_ATTR {
            sums[net] += pointwise_loss(loss, extent.rows, answers, own, deltas);
          });
        }
      }
    }
  }

  void mixture_answers(const Extent& extent, const Tile& outputs, const Truth& truth,
                       const Tile& out) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      mixture_answer_tile(extent, outputs.of_net(net),
                          {truth.targets.of_net(net), truth.weights.of_net(net)}, out.of_net(net));
    }
  }

  void root_weights(const Extent& extent, Index unit, const Truth& truth,
                    const Tile& delta) const override {
    for (Index net = 0; net < extent.nets; ++net) {
      const Truth own{truth.targets.of_net(net), truth.weights.of_net(net)};
      std::fill_n(delta.of_net(net).data, extent.units * delta.stride, 0.0F);
      for (Index row = 0; row < extent.rows; row += kLanes)
        sqrt(known_weights(own, row)).store(delta.of_net(net).from_unit(unit).data + row);
    }
  }

  SHOAL_FLATTEN void update(const OptimizerConfig& optim, const UpdateStep& step, Index count,
                            Index penalized, const float* gradient, float* weights,
                            float* slots) const override {
    formula::with_formula(optim.optimizer, optim, step, [&](const auto& rule) HWY_ATTR {
      update_weights(rule, count, penalized, step.l1_step, gradient, weights, slots);
    });
  }

  [[nodiscard]] double norm(Index count, const float* values) const override {
    return vector_norm(count, values);
  }

  [[nodiscard]] double run_at_peak(Index rounds) const override {
    Simd sums[kSumRegisters];
    SHOAL_UNROLL for (int i = 0; i < kSumRegisters; ++i) sums[i] = static_cast<float>(i + rounds);
    for (Index round = 0; round < rounds; ++round) {
      SHOAL_UNROLL for (Simd& sum : sums) sum = fma(sum, 0.5F, 1.0F);
    }
    Simd total;
    SHOAL_UNROLL for (const Simd& sum : sums) total = total + sum;
    // Every lane has converged on 2, so the total is the operations in a round.
    return total.sum() * static_cast<double>(rounds);
  }
};

const CpuOps* target_ops() {
  static const TargetOps ops;
  return &ops;
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(target_ops);

const CpuOps& CpuOps::best() {
  return *HWY_DYNAMIC_DISPATCH(target_ops)();
}

Buffer CpuOps::allocate(Index floats) const {
  float* data = AlignedAllocator<float>().allocate(floats);
  std::fill_n(data, floats, 0.0F);
  return {data, [](float* block) { AlignedAllocator<float>().deallocate(block, 0); }};
}

void CpuOps::clear(float* data, Index floats) const {
  std::fill_n(data, floats, 0.0F);
}

void CpuOps::copy_steps(const Extent& extent, const Picks& picks, const StepTile& in, bool add,
                        const StepTile& out) const {
  for (Index net = 0; net < extent.nets; ++net) {
    for (Index step = 0; step < extent.rows; ++step) {
      const Index pick = picks.steps[net * picks.net_stride + step];
      float* to = out.of_net(net).at(step);
      if (pick < 0 && !add) std::fill_n(to, extent.units, 0.0F);
      if (pick < 0) continue;
      const float* from = in.of_net(net).at(pick);
      for (Index i = 0; i < extent.units; ++i) to[i] = add ? to[i] + from[i] : from[i];
    }
  }
}

}  // namespace shoal
#endif
