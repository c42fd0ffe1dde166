#pragma once

#include <memory>

#include "backend/gpu/formula_source.h"
#include "backend/gpu/gpu.h"
#include "backend/gpu/scratch.h"
#include "backend/precision.h"
#include "nn/ops/ops.h"

namespace shoal {

class ChunkTallies;

/// The operations as kernels that take their sizes as arguments. Each call only queues its work.
/// One thread uses it at a time, for at most kMostNets nets side by side.
class GpuOps final : public Ops {
 public:
  static constexpr Index kMostNets = 65535;

  /// It builds its kernels again for each activation or loss that `formulas` lacks. Recurrent
  /// layers count their chunks in `tallies`, if there are any, and not in SpanBatch::stats.
  explicit GpuOps(std::shared_ptr<Gpu> gpu, Formulas formulas = {}, TensorCores tensor_cores = {},
                  ChunkTallies* tallies = nullptr);

  /// That of its program, as long as it needs no other formula.
  static std::string source(const Formulas& formulas, TensorCores tensor_cores);

  [[nodiscard]] Buffer allocate(Index floats) const override;
  void gather(const Records& records, std::span<const Index> rows, const Tile& out) const override;
  void one_hot(const Records& records, std::span<const Index> rows, Index units,
               const Tile& out) const override;
  void product(const Extent& extent, Index inputs, const Matrix& matrix, const Tile& in,
               const Tile& out) const override;
  void product_gradient(const Extent& extent, Index inputs, const Tile& delta, const Tile& in,
                        const MatrixGradient& gradient) const override;
  void row_gradients(const Extent& extent, Index inputs, bool with_bias, const Tile& delta,
                     const Tile& in, const Tile& out) const override;
  void activate(const Extent& extent, const Transfer& f, const Tile& in,
                const Tile& out) const override;
  void activate_gradient(const Extent& extent, const Transfer& f, const Tile& in, const Tile& out,
                         const Delta& delta) const override;
  void dropout(const Extent& extent, float share, std::span<const DropoutMask> masks,
               const Tile& in, const Tile& out) const override;
  void loss(const Extent& extent, const Head& head, const Tile& outputs, const Truth& truth,
            const Tile& delta, std::span<double> sums) const override;
  void mixture_answers(const Extent& extent, const Tile& outputs, const Truth& truth,
                       const Tile& out) const override;
  void root_weights(const Extent& extent, Index unit, const Truth& truth,
                    const Tile& delta) const override;
  void convolve(const Extent& extent, const Scan& scan, const Matrix& filters, const Tile& in,
                const Tile& out) const override;
  void convolve_gradient(const Extent& extent, const Scan& scan, const Tile& delta, const Tile& in,
                         const MatrixGradient& gradient) const override;
  void convolve_back(const Extent& extent, const Scan& scan, const Matrix& filters,
                     const Tile& delta, const Tile& out) const override;
  void pool(const Extent& extent, const Scan& scan, const Tile& in, const Tile& choices,
            const Tile& out) const override;
  void pool_back(const Extent& extent, const Scan& scan, const Tile& delta, const Tile& choices,
                 const Tile& out) const override;
  void normalize(const Extent& extent, const Matrix& gains, const Tile& in, const Tile& moments,
                 const Tile& out) const override;
  void normalize_gradient(const Extent& extent, const Matrix& gains, const Tile& delta,
                          const Tile& in, const Tile& moments, const MatrixGradient& gradient,
                          const Tile& out) const override;
  void clear(float* data, Index floats) const override;
  void to_steps(const Extent& extent, const Volume& layout, const Tile& in,
                const StepTile& out) const override;
  void from_steps(const Extent& extent, const Volume& layout, const StepTile& in,
                  const Tile& out) const override;
  void copy_steps(const Extent& extent, const Picks& picks, const StepTile& in, bool add,
                  const StepTile& out) const override;
  [[nodiscard]] std::unique_ptr<Recurrence> recurrence(const CellConfig& cell,
                                                       bool reverse) const override;
  [[nodiscard]] std::unique_ptr<CtcLattice> lattice(ThreadPool* pool) const override;

  // Products of views at any strides, where `extent` describes the result.

  /// out = a x transpose(b), with a's bias or `add`.
  void multiply(const Extent& extent, Index depth, const Matrix& a, const Matrix& b,
                const Tile& out) const;
  /// The same as a gradient, whose biases get the sums of a's rows. Work-groups share the depth,
  /// and zeros at its end change no bit.
  void sum_products(const Extent& extent, Index depth, const Matrix& a, const Matrix& b,
                    const MatrixGradient& gradient) const;
  /// Of the square of results that one work-group makes.
  static constexpr Index kSmallSide = 32;
  static constexpr Index kLargeSide = 64;
  /// The kernel behind both, in any program that has kernels/products.cl.
  static void launch_product(const Program& program, Index side, const Extent& extent, Index depth,
                             Index share, const Matrix& a, const Matrix& b, const Tile& out,
                             const Tile& totals);

 private:
  void launch_product(const Extent& extent, Index depth, Index share, const Matrix& a,
                      const Matrix& b, const Tile& out, const Tile& totals) const;
  [[nodiscard]] const Program& program() const;
  [[nodiscard]] const Program& scan_program() const;
  [[nodiscard]] const Program& step_program() const;
  /// Sums the first `count` of each net's shares_, as kernels/products.cl describes them.
  void add_shares(const Extent& extent, Index count, const MatrixGradient& to, Index stride) const;
  /// Of a kernel whose first parameters are the units and the padded rows.
  template <class... Values>
  void run(std::string_view kernel, Index groups, const Extent& extent,
           const Values&... values) const;
  void softmax(const Extent& extent, const Transfer& f, const Tile& in, const Tile& out,
               const Delta& delta) const;

  std::shared_ptr<Gpu> gpu_;
  TensorCores tensor_cores_;
  ChunkTallies* tallies_;
  mutable Formulas formulas_;
  mutable std::size_t formulas_built_ = 0;
  mutable const Program* program_ = nullptr;
  mutable const Program* scan_program_ = nullptr;
  mutable const Program* step_program_ = nullptr;
  mutable Scratch<DropoutMask> masks_;
  mutable Scratch<float> shares_{*gpu_};
  mutable Scratch<Index> picks_{*gpu_};
};

}  // namespace shoal
