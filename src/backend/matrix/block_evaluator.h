#pragma once

#include <algorithm>
#include <array>

#include "backend/matrix/cpu_kernels.h"
#include "base/aligned.h"

namespace shoal::detail {

/// Evaluates a pass on the CPU, in blocks so small that all their steps stay in L1. Memory is then
/// read only once, and a step's dispatch is shared by hundreds of elements.
template <class T>
class BlockEvaluator {
 public:
  struct Block {
    Index row;
    Index col;
    Index rows;
    Index cols;
  };

  explicit BlockEvaluator(const ElementPass& pass)
      : pass_(pass),
        room_(std::min<Index>(kScratch / (2 * pass.n_operands) / 64 * 64, kLargestBlock)) {}

  /// Calls visit(block) for each, from the top left.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    // A transpose is read in tiles, which use the whole of each cache line.
    const Index tallest = pass_.is_crosswise() ? std::max<Index>(32, room_ / pass_.cols) : room_;
    const Index height = std::min(pass_.rows, tallest);
    const Index width = room_ / height;
    for (Index col = 0; col < pass_.cols; col += width) {
      for (Index row = 0; row < pass_.rows; row += height) {
        visit(
            Block{row, col, std::min(height, pass_.rows - row), std::min(width, pass_.cols - col)});
      }
    }
  }

  /// Returns where the block's values lie, packed. The last step writes to `wish` if that is given.
  const T* evaluate(const Block& block, T* wish = nullptr) {
    std::array<const T*, kMostOperands> stack{};
    int depth = 0;
    int loaded = 0;
    for (const Op& op : pass_.steps) {
      if (op == Op::load) {
        stack[depth++] = load(loaded++, block);
        continue;
      }
      const T* b = stack[depth - 1];
      if (is_binary(op)) --depth;
      const bool is_last = &op == &pass_.steps.back();
      T* out = is_last && wish != nullptr ? wish : buffer(pass_.n_operands + depth - 1);
      kernels_.map(op, stack[depth - 1], b, out, block.rows * block.cols);
      stack[depth - 1] = out;
    }
    return stack[0];
  }

 private:
  static constexpr Index kScratch = 32768 / sizeof(T);
  static constexpr Index kLargestBlock = 4096 / sizeof(T);

  /// What an operand's buffer holds. One that repeats is gathered only once.
  struct Held {
    Index start = 0;
    Index rows = 0;
    Index cols = 0;
  };

  /// One for each operand, then one for each place on the stack.
  T* buffer(int index) { return scratch_ + index * room_; }

  const T* load(int index, const Block& block) {
    const Strided& whole = pass_.operands[index];
    const Strided part = whole.from(block.row, block.col, sizeof(T));
    if (part.data != nullptr && part.is_packed(block.rows, block.cols))
      return static_cast<const T*>(part.data);

    T* const own = buffer(index);
    const Index start = block.row * whole.row_step + block.col * whole.col_step;
    Held& held = held_[index];
    if (held.start == start && held.rows == block.rows && held.cols >= block.cols) return own;
    held = {start, block.rows, block.cols};
    if (part.data != nullptr) {
      kernels_.copy(part, {own, 1, block.rows}, block.rows, block.cols);
    } else if (part.is_constant()) {
      auto value = static_cast<T>(part.value);
      kernels_.copy({&value}, {own, 1}, block.rows * block.cols, 1);
    } else {
      for (Index col = 0; col < block.cols; ++col) {
        for (Index row = 0; row < block.rows; ++row) {
          own[row + col * block.rows] = static_cast<T>(
              part.value + static_cast<double>(row * part.row_step + col * part.col_step));
        }
      }
    }
    return own;
  }

  const CpuKernels<T>& kernels_ = CpuKernels<T>::best();
  const ElementPass& pass_;
  Index room_;
  std::array<Held, kMostOperands> held_{};
  alignas(kCacheLine) T scratch_[kScratch];
};

}  // namespace shoal::detail
