#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "backend/gpu/gpu.h"
#include "backend/gpu/scratch.h"
#include "nn/ops/ctc.h"

namespace shoal {

/// The CTC loss by kernels/lattice.cl: one upload, and three launches for each *round* of items
/// that fit its memory together. An item that alone needs more than a round may have gets that.
///
/// Beyond the contract, a batch's gradient may lie exactly on its scores.
class GpuLattice final : public CtcLattice {
 public:
  /// The most that a batch has of each.
  struct Bounds {
    Index items = 0;
    Index steps = 0;
    Index labels = 0;
    Index classes = 0;
    Index score_bytes = 0;
  };

  GpuLattice(std::shared_ptr<Gpu> gpu, Index round_bytes)
      : gpu_(std::move(gpu)), round_bytes_(round_bytes) {}

  [[nodiscard]] static Index usual_round_bytes(const GpuInfo& info);
  /// The device memory that a call may ask for, which it does in one block.
  [[nodiscard]] static double most_bytes(const Bounds& bounds, Index round_bytes);
  /// Later calls work there and allocate nothing. It has most_bytes(), at any alignment.
  void borrow(void* memory) { borrowed_ = memory; }
  /// Later calls also write zeros to the gradient from each item's end up to so many steps.
  void zero_padding_to(Index steps) { padded_steps_ = steps; }

  void run(const CtcBatch<float>& batch, std::span<double> losses) override;
  void run(const CtcBatch<double>& batch, std::span<double> losses) override;
  void add(const CtcBatch<float>& batch, std::span<double> sums) override;

  /// How the kernels are built.
  struct Build {
    bool is_double = false;
    bool is_card = false;
    Index path_threads = 0;

    [[nodiscard]] Index row_threads() const { return is_card ? 256 : 32; }
    [[nodiscard]] std::string source() const;
    auto operator<=>(const Build&) const = default;  // NOLINT(modernize-use-nullptr)
  };

 private:
  // These two are as in the kernels.
  struct Item {
    std::int64_t first, row, net, table;
    std::int64_t shifts, probs, edges, lattice;
    std::int32_t steps, pairs, kinds;
    float scale, weight, unused;
  };
  template <class T>
  struct PathSum {
    T digits, power, shift, excess;
  };
  struct Round {
    Index first = 0;
    Index items = 0;
    Index rows = 0;
    Index bytes = 0;
  };
  template <class T>
  struct Queued {
    const Program& program;
    const Item* items;
    const PathSum<T>* totals;
  };

  /// Fills all of an Item but its places, and adds its part to `table_`.
  Item describe(const CtcItem& item, Label blank);
  /// Fills `items_`, `table_` and `rounds_`.
  template <class T>
  void lay_out(const CtcBatch<T>& batch);
  [[nodiscard]] const Program& program(const Build& build);
  template <class T>
  Queued<T> queue(const CtcBatch<T>& batch);
  template <class T>
  void fetch(const CtcBatch<T>& batch, std::span<double> losses);

  std::shared_ptr<Gpu> gpu_;
  Index round_bytes_;
  Scratch<char> memory_{*gpu_};
  void* borrowed_ = nullptr;
  Index padded_steps_ = 0;
  std::map<Build, const Program*> programs_;
  std::vector<Item> items_;
  std::vector<std::int32_t> table_;
  std::vector<std::int32_t> kind_of_class_;  ///< All 0 between items.
  std::vector<Round> rounds_;
  std::vector<std::byte> bytes_;  ///< On their way up or down.
};

}  // namespace shoal
