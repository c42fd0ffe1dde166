#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

namespace shoal {

/// A cell such as -12.345, of up to 15 characters, read eight at a time. No branch depends on its
/// length, and its end is found before its value, so that a core works on several cells at once.
class ShortDecimal {
 public:
  /// So many must be readable.
  static constexpr int kBytes = 17;

  ShortDecimal(const char* first, char mark) : first_(first), mark_(mark) {
    // The sign and both marks come just before the digits.
    const Word least = (mark == ',' ? ',' : '-') * kOnes;
    const auto ends_in = [&](Word word) {
      return ((word - least) | (word + (127 - '9') * kOnes) | word) & kTops;
    };
    const Word early = ends_in(word_at(first));
    const Word late = ends_in(word_at(first + 8)) | Word{1} << 63;
    length_ = (std::countr_zero(early != 0 ? early : late) >> 3) + (early != 0 ? 0 : 8);
  }

  /// The first character that no such number has, or else its sixteenth.
  [[nodiscard]] const char* end() const { return first_ + length_; }

  /// None unless that much is a number with one to seven digits before any mark. Its digits make an
  /// exact whole number, so one division rounds correctly.
  [[nodiscard]] std::optional<double> value() const {
    static constexpr std::array<std::int8_t, 32> kKept{-1, -1, -1, -1, -1, -1, -1, -1,
                                                       -1, -1, -1, -1, -1, -1, -1, -1};
    static constexpr std::array kUnits{1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8};
    const int sign = *first_ == '-' ? 1 : 0;
    const int length = length_ - sign;
    const auto digits_at = [&](int place) {
      return (word_at(first_ + sign + place) ^ '0' * kOnes) & word_at(&kKept[16 - length + place]);
    };
    const auto others_in = [](Word digits) { return (digits + (128 - 10) * kOnes) & kTops; };
    const Word early = digits_at(0);
    const Word late = digits_at(8);
    const Word marks = others_in(early);
    const int whole = marks != 0 ? std::countr_zero(marks) >> 3 : length;
    if (whole < 1 || whole > 7 || ((marks & (marks - 1)) | others_in(late)) != 0 ||
        (marks != 0 && first_[sign + whole] != mark_))
      return std::nullopt;
    // The whole digits move up onto the mark, and zeros fill the rest.
    const Word before = word_at(&kKept[16 - whole]);
    const Word moved = (early & before) << 8 | (early & ~before << 8);
    const double size =
        static_cast<double>(number_of(moved) * 100'000'000 + number_of(late)) / kUnits[whole];
    return std::bit_cast<double>(std::bit_cast<Word>(size) | static_cast<Word>(sign) << 63);
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  using Word = std::uint64_t;
  static constexpr Word kOnes = 0x0101010101010101;
  static constexpr Word kTops = 128 * kOnes;

  static Word word_at(const void* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    return word;
  }
  /// Neighbours become numbers of two digits, then of four, then of eight.
  static std::int64_t number_of(Word digits) {
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
    return static_cast<std::int64_t>((digits * (Word{10000} << 32 | 1)) >> 32);
  }

  const char* first_;
  char mark_;
  int length_;
};

}  // namespace shoal
