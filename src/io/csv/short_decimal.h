#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace shoal {

/// Reads a number such as 12.345, with no branch on its length, which would be mispredicted for
/// most cells. It takes up to 7 digits before the mark and 15 in all. Those make an exact whole
/// number, so one division rounds correctly.
class ShortDecimal {
 public:
  /// So many bytes must be readable.
  static constexpr int kBytes = 32;

  /// Returns the end of the number, or null if it is longer or has an exponent.
  static const char* read(const char* first, char mark, double& value) {
    const Digits whole(first, true);
    const bool has_mark = first[whole.count] == mark;
    const char* const fraction = first + whole.count + static_cast<int>(has_mark);
    const Digits early(fraction, has_mark);
    const Digits late(fraction + 8, early.count == 8);
    const int places = early.count + late.count;
    const char* const last = fraction + places;
    if (whole.count == 8 || whole.count + places > 15 || (*last | 0x20) == 'e') return nullptr;
    const std::int64_t digits =
        (whole.value * kPowers[early.count] + early.value) * kPowers[late.count] + late.value;
    value = static_cast<double>(digits) / static_cast<double>(kPowers[places]);
    return last;
  }

 private:
  /// Those among the next eight bytes that come before any other character.
  struct Digits {
    Digits(const char* first, bool are_wanted) {
      static_assert(std::endian::native == std::endian::little);
      constexpr std::uint64_t kOnes = 0x0101010101010101;
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, first, sizeof(bytes));
      bytes ^= '0' * kOnes;
      const std::uint64_t others = ((bytes + (128 - 10) * kOnes) | bytes) & 128 * kOnes;
      count = std::countr_zero(others | static_cast<std::uint64_t>(!are_wanted)) / 8;
      bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
      // Neighbours become numbers of two digits, then of four, then of eight.
      bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
      bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
      value = static_cast<std::int64_t>((bytes * 10000 + (bytes >> 32)) & 0xFFFFFFFF);
    }

    int count;
    std::int64_t value;
  };

  static constexpr std::array<std::int64_t, 16> kPowers = [] {
    std::array<std::int64_t, 16> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
};

}  // namespace shoal
