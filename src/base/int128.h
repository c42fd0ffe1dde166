#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

namespace shoal {

/// A signed integer of 128 bits, which not every compiler has. It is quickest on values that fit in
/// 64 bits. Sums and products wrap around, and division rounds toward zero.
class Int128 {
 public:
  constexpr Int128() = default;
  template <std::signed_integral T>
  constexpr Int128(T value) : high_(value < 0 ? ~Word{0} : 0), low_(std::int64_t{value}) {}

  /// The low 64 bits.
  constexpr explicit operator std::int64_t() const { return static_cast<std::int64_t>(low_); }
  constexpr explicit operator double() const {
    if (is_narrow()) return static_cast<double>(narrow());
    const Int128 size = magnitude();
    const double value = static_cast<double>(size.high_) * 0x1p64 + static_cast<double>(size.low_);
    return is_negative() ? -value : value;
  }

  friend constexpr bool operator==(Int128, Int128) = default;
  friend constexpr std::strong_ordering operator<=>(Int128 a, Int128 b) {
    if (a.high_ == b.high_) return a.low_ <=> b.low_;
    return static_cast<std::int64_t>(a.high_) <=> static_cast<std::int64_t>(b.high_);
  }

  friend constexpr Int128 operator+(Int128 a, Int128 b) {
    const Word low = a.low_ + b.low_;
    return {a.high_ + b.high_ + (low < a.low_ ? 1 : 0), low};
  }
  friend constexpr Int128 operator-(Int128 a, Int128 b) {
    return {a.high_ - b.high_ - (a.low_ < b.low_ ? 1 : 0), a.low_ - b.low_};
  }
  friend constexpr Int128 operator*(Int128 a, Int128 b) {
    return {high_product(a.low_, b.low_) + a.high_ * b.low_ + a.low_ * b.high_, a.low_ * b.low_};
  }
  friend constexpr Int128 operator/(Int128 a, Int128 b) {
    if (a.is_narrow() && b.is_narrow() && b.narrow() > 0) return a.narrow() / b.narrow();
    const Int128 size = long_division(a.magnitude(), b.magnitude());
    return a.is_negative() != b.is_negative() ? -size : size;
  }
  friend constexpr Int128 operator%(Int128 a, Int128 b) {
    if (a.is_narrow() && b.is_narrow() && b.narrow() > 0) return a.narrow() % b.narrow();
    return a - a / b * b;
  }
  constexpr Int128 operator-() const { return Int128() - *this; }
  constexpr Int128& operator+=(Int128 other) { return *this = *this + other; }
  constexpr Int128& operator-=(Int128 other) { return *this = *this - other; }
  constexpr Int128& operator*=(Int128 other) { return *this = *this * other; }

 private:
  using Word = std::uint64_t;

  constexpr Int128(Word high, Word low) : high_(high), low_(low) {}

  [[nodiscard]] constexpr std::int64_t narrow() const { return static_cast<std::int64_t>(low_); }
  [[nodiscard]] constexpr bool is_narrow() const { return *this == Int128(narrow()); }
  [[nodiscard]] constexpr bool is_negative() const { return (high_ >> 63) != 0; }
  [[nodiscard]] constexpr Int128 magnitude() const { return is_negative() ? -*this : *this; }

  static constexpr Word high_product(Word a, Word b) {
    constexpr Word kHalf = 0xFFFF'FFFF;
    const Word first = (a >> 32) * (b & kHalf) + ((a & kHalf) * (b & kHalf) >> 32);
    const Word second = (a & kHalf) * (b >> 32) + (first & kHalf);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
  }

  /// Both are taken as unsigned.
  static constexpr Int128 long_division(Int128 size, Int128 divisor) {
    Int128 rest;
    for (int bit = 0; bit < 128; ++bit) {
      rest = rest + rest + (size.is_negative() ? 1 : 0);
      size += size;  // The quotient's bits enter as those of the size leave.
      if (rest.high_ != divisor.high_ ? rest.high_ < divisor.high_ : rest.low_ < divisor.low_)
        continue;
      rest -= divisor;
      size += 1;
    }
    return size;
  }

  Word high_ = 0;
  Word low_ = 0;
};

}  // namespace shoal
