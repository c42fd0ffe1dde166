// Builds views and expressions, in the caller's own code. It is not for direct use.
//
// The compiler can keep a temporary Array in registers only if its address goes nowhere. So all of
// this is inlined, and the library sees a temporary only through an Alias.

#pragma once

#include <cstdint>
#include <type_traits>

#include "shoal/matrix/detail.h"

namespace shoal::detail {

constexpr bool kFollowsArrays = SHOAL_FOLLOWS_ARRAYS;

/// What a type says about its Array. An owner is stored and packed.
enum class Storage { any, stored, owner };

/// An array that goes into a new one, with what its type says about it. A temporary hands its
/// memory over, which saves counting the uses up and down.
template <Storage S = Storage::any, bool IsMatrix = false, bool IsTemporary = false>
struct Input {
  static constexpr bool kIsStored = S != Storage::any;
  static constexpr bool kIsTemporary = IsTemporary;

  std::conditional_t<IsTemporary, Array&, const Array&> array;

  [[nodiscard]] SHOAL_INLINED Size size() const {
    const Size& own = array.size;
    return {own.rows, own.cols, IsMatrix ? 1 : own.slices, !IsMatrix && own.is_cube};
  }
  [[nodiscard]] SHOAL_INLINED int n_operands() const { return kIsStored ? 1 : array.n_operands; }
  [[nodiscard]] SHOAL_INLINED int n_steps() const { return kIsStored ? 1 : array.n_steps; }
  [[nodiscard]] SHOAL_INLINED int last_bits() const { return kIsStored ? 0 : array.last_bits; }
  [[nodiscard]] SHOAL_INLINED std::uint64_t formula() const {
    return kIsStored ? static_cast<std::uint64_t>(Step::load) : array.formula;
  }
  [[nodiscard]] SHOAL_INLINED bool is_flat() const { return S == Storage::owner || array.is_flat; }
  [[nodiscard]] SHOAL_INLINED Strided place(int index) const {
    const Strided& at = array.operands[index].place;
    if constexpr (S == Storage::owner) return {at.data, 1, array.size.rows};
    return {at.data, at.row_step, at.col_step, kIsStored ? 0 : at.value};
  }
  /// What to pass to the library, within the same statement.
  [[nodiscard]] SHOAL_INLINED decltype(auto) shown() const {
    if constexpr (S == Storage::owner || !kFollowsArrays) {
      return static_cast<const Array&>(array);
    } else {
      return Alias(array);
    }
  }

  /// Writes its operands from `first` on, each put through `move`.
  template <class Move>
  SHOAL_INLINED void put(Array& to, int first, const Move& move) const {
    for_each_index(n_operands(), [&](int i) SHOAL_INLINED {
      Memory* const memory = array.operands[i].memory;
      to.operands[first + i].set(move(place(i)), memory, kIsStored ? 0 : array.operands[i].ops);
      if (!IsTemporary && SHOAL_LIKELY(memory != nullptr)) memory->retain();
    });
    if constexpr (IsTemporary) array.forget();
  }
};

/// A scalar, with the members of an Input.
struct ScalarInput {
  double value;

  SHOAL_INLINED static int n_operands() { return 1; }
  SHOAL_INLINED static int n_steps() { return 1; }
  SHOAL_INLINED static int last_bits() { return 0; }
  SHOAL_INLINED static std::uint64_t formula() { return static_cast<std::uint64_t>(Step::scalar); }
  SHOAL_INLINED static bool is_flat() { return true; }
  template <class Move>
  SHOAL_INLINED void put(Array& to, int first, const Move& /*move*/) const {
    to.operands[first].set({nullptr, 0, 0, value}, nullptr, 0);
  }
};

/// Takes over what the library made, so that the library never had the result's address.
SHOAL_INLINED inline Array received(Array&& x) {
  return static_cast<Array&&>(x);
}

/// An empty owner on the CPU.
inline Array nothing(Element element, const Size& size) noexcept {
  Array result(&cpu_backend(element), true, size, 0);
  result.n_operands = result.n_steps = 1;
  result.operands[0].set({nullptr}, nullptr, 0);
  return result;
}

/// A new owner, on the device of `like`.
SHOAL_INLINED inline Array owning(const Allocation& made, const Array& like, const Size& size) {
  Array result(like.backend, like.is_on_cpu, size, size.rows * size.cols * size.slices);
  result.host = like.is_on_cpu ? made.data : nullptr;
  result.n_operands = result.n_steps = 1;
  result.operands[0].set({made.data, 1, size.rows}, made.memory, 0);
  return result;
}

/// received() for a new owner, after which the compiler knows that it is one.
SHOAL_INLINED inline Array received_owner(Array&& x) {
  Array result = owning({x.operands[0].place.data, x.operands[0].memory}, x, x.size);
  x.n_operands = 0;
  return result;
}

SHOAL_INLINED inline Array product(const Array& a, const Array& b) {
  return owning(multiply(a, b), a, {a.size.rows, b.size.cols});
}

/// Makes an owner an empty one on the CPU, of that shape.
SHOAL_INLINED inline void clear(Array& owner, Element element, Shape shape) noexcept {
  Memory* const memory = owner.operands[0].memory;
  owner.forget();
  if (!SHOAL_LIKELY(owner.is_on_cpu)) {
    owner.backend = &cpu_backend(element);
    owner.is_on_cpu = true;
  }
  owner.size.rows = shape == Shape::row ? 1 : 0;
  owner.size.cols = shape == Shape::column ? 1 : 0;
  if (owner.size.is_cube) owner.size.slices = 0;
  owner.ownership = Ownership::owned;
  if (memory != nullptr) memory->release();
}

/// Whether one pass has room for an Op after these inputs, of which `last` comes last.
template <class Last, class... Others>
SHOAL_INLINED inline bool fits_one_pass(const Last& last, const Others&... others) {
  return (last.n_operands() + ... + others.n_operands()) <= kMostOperands &&
         (last.n_steps() + ... + others.n_steps()) < kMostSteps && last.last_bits() + kOpBits <= 64;
}

/// An array of the size and the device of `like`, with no operands yet.
template <class X>
SHOAL_INLINED inline Array blank(const X& like) {
  return {like.array.backend, like.array.is_on_cpu, like.size(), like.array.n_elem};
}

/// `op` of the inputs, which fit one pass and have the size and the device of `like`. With Op::load
/// it is the one input as it is.
template <class X, class... Inputs>
SHOAL_INLINED inline Array fused(Op op, const X& like, const Inputs&... inputs) {
  Array result = blank(like);
  bool is_flat = true;
  bool has_formula = true;
  std::uint64_t formula = 0;
  int steps = 0;
  int bits = 0;
  int count = 0;
  const auto add = [&](const auto& input) SHOAL_INLINED {
    const int first = count;
    is_flat = is_flat && input.is_flat();
    has_formula =
        has_formula && input.formula() != 0 && steps + input.n_steps() < kMostFormulaSteps;
    if (has_formula) formula |= input.formula() << (kStepBits * steps);
    steps += input.n_steps();
    count += input.n_operands();
    bits = input.last_bits();
    input.put(result, first, [](const Strided& place) SHOAL_INLINED { return place; });
  };
  (add(inputs), ...);
  if (op != Op::load) {
    has_formula = has_formula && step_of(op) != Step::none;
    if (has_formula) formula |= static_cast<std::uint64_t>(step_of(op)) << (kStepBits * steps);
    result.operands[count - 1].ops |= static_cast<std::uint64_t>(op) << bits;
    bits += kOpBits;
    ++steps;
  }
  result.formula = has_formula ? formula : 0;
  result.n_operands = count;
  result.n_steps = steps;
  result.last_bits = bits;
  result.is_flat = is_flat;
  return result;
}

template <class X>
SHOAL_INLINED inline Array filled(const X& like, double value) {
  return fused(Op::load, like, ScalarInput{value});
}

template <class X>
SHOAL_INLINED inline Array unary(Op op, const X& x) {
  if constexpr (!kFollowsArrays) return map(op, x.array);
  if (!fits_one_pass(x)) [[unlikely]]
    return received(map(op, x.shown()));
  return fused(op, x, x);
}

template <class A, class B>
SHOAL_INLINED inline bool are_alike(const A& a, const B& b) {
  const Size x = a.size();
  const Size y = b.size();
  return SHOAL_LIKELY(x.rows == y.rows) && SHOAL_LIKELY(x.cols == y.cols) &&
         SHOAL_LIKELY(x.slices == y.slices) && SHOAL_LIKELY(a.array.backend == b.array.backend);
}

/// At most one of the two is a scalar.
template <class A, class B>
SHOAL_INLINED inline Array binary(Op op, const A& a, const B& b) {
  if constexpr (std::is_same_v<A, ScalarInput>) {
    if constexpr (!kFollowsArrays) return map(op, a.value, b.array);
    if (!fits_one_pass(b, a)) [[unlikely]]
      return received(map(op, a.value, b.shown()));
    return fused(op, b, a, b);
  } else if constexpr (std::is_same_v<B, ScalarInput>) {
    if (op == Op::pow && b.value == 2) return unary(Op::square, a);
    if constexpr (!kFollowsArrays) return map(op, a.array, b.value);
    if (!fits_one_pass(b, a)) [[unlikely]]
      return received(map(op, a.shown(), b.value));
    return fused(op, a, a, b);
  } else {
    if constexpr (!kFollowsArrays) return map(op, a.array, b.array);
    if (!are_alike(a, b)) refuse_operands(op, a.size(), a.array.backend, b.size(), b.array.backend);
    // After its first use, a temporary would be empty.
    const bool is_given_twice = A::kIsTemporary && &a.array == &b.array;
    if (is_given_twice || !fits_one_pass(b, a)) [[unlikely]]
      return received(map(op, a.shown(), b.shown()));
    return fused(op, a, a, b);
  }
}

/// `x` at another size, with each operand put through `move`.
template <class X, class Move>
SHOAL_INLINED inline Array moved(const X& x, const Size& size, const Move& move) {
  const std::int64_t rows = size.rows;
  const std::int64_t cols = size.cols * size.slices;
  Array result(x.array.backend, x.array.is_on_cpu, size, rows * cols);
  const bool has_host = X::kIsStored ? x.array.is_on_cpu : x.array.host != nullptr;
  result.n_steps = x.n_steps();
  result.last_bits = x.last_bits();
  result.formula = x.formula();
  result.n_operands = x.n_operands();
  bool is_flat = true;
  x.put(result, 0, [&](const Strided& from) SHOAL_INLINED {
    const Strided place = move(from);
    is_flat = is_flat && (X::kIsStored ? place.is_packed(rows, cols) : place.is_flat(rows, cols));
    return place;
  });
  result.host = has_host ? result.operands[0].place.data : nullptr;
  result.is_flat = is_flat;
  return result;
}

template <class X>
SHOAL_INLINED inline Array shared(const X& x) {
  return moved(x, x.size(), [](const Strided& at) SHOAL_INLINED { return at; });
}

/// A part of the matrix in which a cube's slices lie side by side. It is not checked.
template <class X>
SHOAL_INLINED inline Array block(const X& x, std::int64_t width, std::int64_t row, std::int64_t col,
                                 const Size& size) {
  return moved(x, size, [&](const Strided& at) SHOAL_INLINED {
    // A stored matrix without memory is empty, and no ramp.
    if (X::kIsStored && !SHOAL_LIKELY(at.data != nullptr)) return at;
    return at.from(row, col, width);
  });
}

/// The number of indices from `first` to `last` along a `dim` of `size`, which must have them.
SHOAL_INLINED inline std::int64_t range_length(const Size& size, int dim, std::int64_t first,
                                               std::int64_t last) {
  const std::int64_t length = dim == 0 ? size.rows : dim == 1 ? size.cols : size.slices;
  if (first < 0 || first > last || last >= length)
    refuse_range({size.rows, size.cols, size.slices, size.is_cube}, dim, first, last);
  return last - first + 1;
}

// Parts of a matrix whose elements have `width` bytes.

template <class X>
SHOAL_INLINED inline Array rows_of(const X& x, std::int64_t width, std::int64_t first,
                                   std::int64_t last) {
  const Size size = x.size();
  return block(x, width, first, 0, {range_length(size, 0, first, last), size.cols});
}

template <class X>
SHOAL_INLINED inline Array cols_of(const X& x, std::int64_t width, std::int64_t first,
                                   std::int64_t last) {
  const Size size = x.size();
  return block(x, width, 0, first, {size.rows, range_length(size, 1, first, last)});
}

template <class X>
SHOAL_INLINED inline Array submat_of(const X& x, std::int64_t width, std::int64_t first_row,
                                     std::int64_t first_col, std::int64_t last_row,
                                     std::int64_t last_col) {
  const Size size = x.size();
  return block(
      x, width, first_row, first_col,
      {range_length(size, 0, first_row, last_row), range_length(size, 1, first_col, last_col)});
}

template <class X>
SHOAL_INLINED inline Array transposed(const X& x) {
  const Size size = x.size();
  return moved(x, {size.cols * size.slices, size.rows},
               [](const Strided& at) SHOAL_INLINED { return at.transposed(); });
}

/// `vector` as each column (dim 0) or row (dim 1) of a matrix of the size of `like`.
template <class X, class V>
SHOAL_INLINED inline Array repeated(const X& like, const V& vector, int dim) {
  const Size size = like.size();
  const Size own = vector.size();
  if (own.rows != (dim == 0 ? size.rows : 1) || own.cols != (dim == 0 ? 1 : size.cols) ||
      like.array.backend != vector.array.backend)
    refuse_spread(dim, {size.rows, size.cols}, like.array.backend, {own.rows, own.cols},
                  vector.array.backend);
  const auto repeat = [&](const Strided& at) SHOAL_INLINED {
    return Strided(at.data, dim == 0 ? at.row_step : 0, dim == 0 ? 0 : at.col_step);
  };
  if constexpr (V::kIsStored) {
    return moved(vector, size, repeat);
  } else {
    // Otherwise its arithmetic would be repeated too.
    Array values = stored(vector.shown());
    return moved(Input<Storage::stored, true, true>{values}, size, repeat);
  }
}

}  // namespace shoal::detail
