#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/dictionary.h"

namespace shoal {

/// Remembers the codes of short text fields by their raw bytes, quotes and spaces included.
///
/// Categories and ids repeat, so most are then found with no trimming, no string comparison and no
/// branch that depends on their length.
class FieldCache {
 public:
  /// Bytes that must be readable at a field's start. Fields this long are not cached.
  static constexpr Index kBytes = 24;

  struct Slot {
    std::array<std::uint64_t, 3> words{};
    std::uint32_t column = ~0U;
    Dictionary::Code code = 0;
  };

  void clear() { slots_.assign(kSlots, {}); }

  /// Returns the field's length as far as the first separator or control character, at most
  /// kBytes, and sets `key`'s words to those bytes.
  static Index scan(const char* field, char separator, Slot& key) {
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    constexpr std::uint64_t kTops = kOnes * 0x80;
    const std::uint64_t separators = kOnes * static_cast<unsigned char>(separator);
    const auto load = [](const void* from) {
      std::uint64_t word = 0;
      std::memcpy(&word, from, sizeof word);
      return word;
    };
    const auto length_from = [&](const char* from) {
      // A byte's top bit is set if it is the separator or at most '\r'; only the lowest is exact.
      const std::uint64_t word = load(from);
      const std::uint64_t other = word ^ separators;
      const std::uint64_t ends = ((other - kOnes) & ~other) | ((word - kOnes * ('\r' + 1)) & ~word);
      return Index{std::countr_zero(ends & kTops) / 8};
    };
    const auto then = [](Index first, Index rest) { return first + (rest & -(first >> 3)); };
    const Index length =
        then(length_from(field), then(length_from(field + 8), length_from(field + 16)));

    static constexpr std::array<std::uint64_t, 6> kMasks{~0ULL, ~0ULL, ~0ULL, 0, 0, 0};
    const char* mask = reinterpret_cast<const char*>(kMasks.data()) + kBytes - length;
    key.words = {load(field) & load(mask), load(field + 8) & load(mask + 8),
                 load(field + 16) & load(mask + 16)};
    return length;
  }

  /// The one slot in which `key` can be.
  Slot& slot(const Slot& key) {
    const std::uint64_t mixed = (key.words[0] + key.column) * 0x9E3779B97F4A7C15 +
                                (key.words[1] ^ std::rotl(key.words[2], 29)) * 0xC2B2AE3D27D4EB4F;
    return slots_[((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15) >> (64 - std::countr_zero(kSlots))];
  }

  static bool holds(const Slot& slot, const Slot& key) {
    return ((slot.words[0] ^ key.words[0]) | (slot.words[1] ^ key.words[1]) |
            (slot.words[2] ^ key.words[2]) | (slot.column ^ key.column)) == 0;
  }

 private:
  static constexpr std::size_t kSlots = 4096;
  std::vector<Slot> slots_;
};

}  // namespace shoal
