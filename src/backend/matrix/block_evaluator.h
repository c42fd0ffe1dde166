#pragma once

#include <algorithm>
#include <array>

#include "backend/matrix/cpu_kernels.h"
#include "base/aligned.h"

namespace shoal::detail {

/// Evaluates an array on the CPU, in blocks that stay in L1. It gathers each operand that is not
/// flat, so that the kernel sees only runs of elements.
template <class T>
class BlockEvaluator {
 public:
  struct Block {
    Index row;
    Index col;
    Index rows;
    Index cols;
  };

  BlockEvaluator(const CpuKernels<T>& kernels, const Array& x)
      : kernels_(kernels), x_(x), room_(x.n_operands < 8 ? kScratch / 8 : kScratch / 16) {}

  /// Calls visit(block) for each, from the top left. `is_crosswise` says that the results go to a
  /// transpose.
  template <class Visit>
  SHOAL_INLINED void for_each_block(bool is_crosswise, const Visit& visit) const {
    const Index rows = x_.rows();
    const Index cols = x_.cols();
    if (x_.count() <= room_) return visit(Block{0, 0, rows, cols});

    // A transpose is read in tiles, which use the whole of each cache line.
    for (int i = 0; i < x_.n_operands; ++i)
      is_crosswise = is_crosswise || x_.operands[i].place.is_crosswise();
    const Index height = std::min(rows, is_crosswise ? std::max<Index>(32, room_ / cols) : room_);
    const Index width = room_ / height;
    for (Index col = 0; col < cols; col += width) {
      for (Index row = 0; row < rows; row += height)
        visit(Block{row, col, std::min(height, rows - row), std::min(width, cols - col)});
    }
  }

  /// Returns where the block's values lie, packed. They are written to `wish` if that is given.
  SHOAL_INLINED const T* evaluate(const Block& block, T* wish = nullptr) {
    std::array<Operand, kMostOperands> flat;
    const int count = x_.n_operands;
    for (int i = 0; i < count; ++i) {
      flat[i].place.data = load(i, block);
      flat[i].place.value = x_.operands[i].place.value;
      flat[i].ops = x_.operands[i].ops;
    }
    if (x_.n_steps == 1 && flat[0].place.data != nullptr && wish == nullptr)
      return static_cast<const T*>(flat[0].place.data);
    T* const out = wish != nullptr ? wish : scratch_ + count * room_;
    kernels_.map(flat.data(), count, out, block.rows * block.cols);
    return out;
  }

 private:
  static constexpr Index kScratch = 32768 / sizeof(T);

  /// What an operand's buffer holds. One that repeats is gathered only once.
  struct Held {
    Index start;
    Index rows;
    Index cols;
  };

  /// Null for a constant.
  SHOAL_INLINED void* load(int index, const Block& block) {
    const Strided& whole = x_.operands[index].place;
    if (whole.is_constant()) return nullptr;
    const Index start = block.row * whole.row_step + block.col * whole.col_step;
    T* const data = whole.data != nullptr ? static_cast<T*>(whole.data) + start : nullptr;
    if (data != nullptr && whole.is_packed(block.rows, block.cols)) return data;

    T* const own = scratch_ + index * room_;
    Held& held = held_[index];
    const unsigned bit = 1U << index;
    if ((are_held_ & bit) != 0 && held.start == start && held.rows == block.rows &&
        held.cols >= block.cols)
      return own;
    are_held_ |= bit;
    held = {start, block.rows, block.cols};
    if (data != nullptr) {
      kernels_.copy({data, whole.row_step, whole.col_step}, {own, 1, block.rows}, block.rows,
                    block.cols);
      return own;
    }
    for (Index col = 0; col < block.cols; ++col) {
      for (Index row = 0; row < block.rows; ++row) {
        own[row + col * block.rows] = static_cast<T>(
            whole.value + static_cast<double>(start + row * whole.row_step + col * whole.col_step));
      }
    }
    return own;
  }

  const CpuKernels<T>& kernels_;
  const Array& x_;
  Index room_;
  unsigned are_held_ = 0;  ///< A bit for each place in `held_` that has been written.
  std::array<Held, kMostOperands> held_;
  /// A buffer for each operand, then one for the result.
  alignas(kCacheLine) T scratch_[kScratch];
};

}  // namespace shoal::detail
