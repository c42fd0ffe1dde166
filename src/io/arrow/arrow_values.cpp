#include "io/arrow/arrow_values.h"

#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <type_traits>

#include <cctz/time_zone.h>

#include "base/fail.h"
#include "base/text.h"
#include "io/arrow/time_text.h"
#include "io/dates/civil.h"
#include "io/half.h"

namespace shoal {
namespace {

/// Buffers need not be aligned.
template <class Value>
Value value_at(const ArrowArray& array, Index place, Index buffer = 1) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(array.buffers[buffer]) + place * sizeof value,
              sizeof value);
  return value;
}

bool bit_at(const ArrowArray& array, Index place, Index buffer) {
  return (value_at<std::uint8_t>(array, place / 8, buffer) >> place % 8 & 1) != 0;
}

/// read(array, place) gives a type that NumberColumn::add() takes.
template <class Read>
ArrowValues numbers_by(Read read) {
  const auto add = [read](const ArrowArray& array, Index first, Index end, NumberColumn& column) {
    for (Index place = first; place < end; ++place)
      has_value(array, place) ? column.add(read(array, place)) : column.add(std::nan(""));
  };
  return {.add_numbers = add, .text = {}};
}

template <class Number>
ArrowValues plain_numbers() {
  using Added = std::conditional_t<sizeof(Number) == 8, Number, double>;
  ArrowValues values = numbers_by(
      [](const ArrowArray& array, Index place) -> Added { return value_at<Number>(array, place); });
  if constexpr (std::is_integral_v<Number>) {
    values.whole = [](const ArrowArray& array, Index place) {
      return static_cast<Index>(value_at<Number>(array, place));
    };
  }
  return values;
}

/// A whole number of up to 256 bits.
class WideNumber {
 public:
  static constexpr Index kMostWords = 8;

  /// From so many words of 32 bits, the lowest first, and in two's complement if it is signed.
  WideNumber(const ArrowArray& array, Index place, Index words, bool is_signed) {
    for (Index i = 0; i < words; ++i) words_[i] = value_at<std::uint32_t>(array, place * words + i);
    is_negative_ = is_signed && words_[words - 1] >> 31 != 0;
    std::uint64_t carry = 1;
    for (Index i = 0; is_negative_ && i < words; ++i, carry >>= 32)
      words_[i] = static_cast<std::uint32_t>(carry += ~words_[i]);
  }

  [[nodiscard]] double rounded() const {
    double size = 0;
    for (Index i = kMostWords - 1; i >= 0; --i) size = size * 0x1p32 + words_[i];
    return is_negative_ ? -size : size;
  }

  [[nodiscard]] std::string digits() const {
    std::string text;
    for (auto rest = words_; text.empty() || rest != decltype(rest){};) {
      std::uint64_t remainder = 0;
      for (Index i = kMostWords - 1; i >= 0; --i) {
        const std::uint64_t part = remainder << 32 | rest[i];
        rest[i] = static_cast<std::uint32_t>(part / 10);
        remainder = part % 10;
      }
      text += static_cast<char>('0' + remainder);
    }
    if (is_negative_) text += '-';
    return {text.rbegin(), text.rend()};
  }

 private:
  std::array<std::uint32_t, kMostWords> words_{};  ///< Of its size.
  bool is_negative_ = false;
};

/// Each is a WideNumber over 10 to the power of `scale`. A long whole one keeps its digits.
ArrowValues wide_numbers(Index words, bool is_signed, Index scale) {
  const double unit = std::pow(10, std::abs(scale));
  const auto add_one = [=](const WideNumber& number, NumberColumn& column) {
    const double rounded = number.rounded();
    const double value = scale > 0 ? rounded / unit : rounded * unit;
    if (std::abs(value) < Packed::kExactBelow || !(std::abs(value) <= Packed::kLargest))
      return column.add(value);
    std::string digits = number.digits();
    const Index whole = std::ssize(digits) - scale;
    if (digits.find_first_not_of('0', whole) != std::string::npos) return column.add(value);
    digits.resize(whole, '0');
    column.add_digits(digits);
  };
  const auto add = [=](const ArrowArray& array, Index first, Index end, NumberColumn& column) {
    for (Index place = first; place < end; ++place) {
      has_value(array, place) ? add_one(WideNumber(array, place, words, is_signed), column)
                              : column.add(std::nan(""));
    }
  };
  return {.add_numbers = add, .text = {}};
}

/// From "PRECISION,SCALE" or "PRECISION,SCALE,BITS".
std::optional<ArrowValues> decimals(std::string_view sizes) {
  const std::vector<std::string> parts = split(sizes, ',');
  if (parts.size() < 2) return std::nullopt;
  const double scale = parse_double(parts[1]).value_or(HUGE_VAL);
  const double bits = parts.size() > 2 ? parse_double(parts[2]).value_or(0) : 128;
  if (std::abs(scale) > 300 || (bits != 32 && bits != 64 && bits != 128 && bits != 256))
    return std::nullopt;
  return wide_numbers(static_cast<Index>(bits) / 32, true, static_cast<Index>(scale));
}

template <class Read>
ArrowValues texts_by(Read read, Index buffers = 2) {
  return {.add_numbers = {}, .text = read, .buffers = buffers};
}

template <class Offset>
std::string_view string_at(const ArrowArray& array, Index place, std::string& /*room*/) {
  const auto start = value_at<Offset>(array, place);
  return {static_cast<const char*>(array.buffers[2]) + start,
          static_cast<std::size_t>(value_at<Offset>(array, place + 1) - start)};
}

/// A view is four words: the length, then the text if it fits, else its start, buffer and offset.
std::string_view view_at(const ArrowArray& array, Index place, std::string& /*room*/) {
  const auto word = [&](Index i) { return value_at<std::int32_t>(array, 4 * place + i); };
  const auto length = static_cast<std::size_t>(word(0));
  if (length <= 12) return {static_cast<const char*>(array.buffers[1]) + 16 * place + 4, length};
  return {static_cast<const char*>(array.buffers[2 + word(2)]) + word(3), length};
}

/// From a name such as Europe/Berlin, or an offset such as +01:00.
cctz::time_zone find_zone(std::string_view name, std::string_view column) {
  if (name.size() == 6 && (name[0] == '+' || name[0] == '-')) {
    const auto digits = [&](int at) { return (name[at] - '0') * 10 + name[at + 1] - '0'; };
    const std::chrono::minutes size(digits(1) * 60 + digits(4));
    return cctz::fixed_time_zone(name[0] == '-' ? -size : size);
  }
  if (name == "Etc/UTC") return cctz::utc_time_zone();  // Like UTC, it needs no tzdata.
  // CCTZ would also take the path of any file.
  const bool is_name = name[0] != '/' && name.find_first_of(".:") == std::string_view::npos;
  cctz::time_zone zone;
  if (!is_name || !cctz::load_time_zone(std::string(name), &zone)) {
    fail(
        "column {} has times in the zone {}, which this system does not know; install the "
        "package tzdata, or convert them to UTC",
        quote(column), quote(name));
  }
  return zone;
}

/// With a zone, each is what the clocks there showed, and their offset.
ArrowValues timestamps(Index in_a_second, std::string_view zone_name, std::string_view column) {
  const auto zone = zone_name.empty() ? std::nullopt : std::optional(find_zone(zone_name, column));
  return texts_by([=](const ArrowArray& array, Index place, std::string& room) {
    const auto ticks = value_at<std::int64_t>(array, place);
    std::optional<Index> ahead;
    if (zone) {
      const cctz::seconds since_1970(civil::floor_div(ticks, in_a_second));
      ahead =
          civil::floor_div(zone->lookup(cctz::time_point<cctz::seconds>(since_1970)).offset, 60);
    }
    return std::string_view(room = spell_moment(ticks, in_a_second, ahead));
  });
}

/// `format` is t, the kind, the unit, and perhaps more.
std::optional<ArrowValues> temporal(std::string_view format, std::string_view column) {
  const char unit = format[2];
  const Index in_a_second = unit == 's' ? 1 : unit == 'm' ? 1000 : unit == 'u' ? 1e6 : 1e9;
  const auto spelled = [](auto spell) {
    return texts_by([spell](const ArrowArray& array, Index place, std::string& room) {
      return std::string_view(room = spell(array, place));
    });
  };
  switch (format[1]) {
    case 'd':
      return spelled([unit](const ArrowArray& array, Index place) {
        return spell_day(unit == 'D' ? value_at<std::int32_t>(array, place)
                                     : civil::floor_div(value_at<Index>(array, place), 86'400'000));
      });
    case 't':
      return spelled([in_a_second](const ArrowArray& array, Index place) {
        return spell_time_of_day(in_a_second <= 1000 ? value_at<std::int32_t>(array, place)
                                                     : value_at<Index>(array, place),
                                 in_a_second);
      });
    case 's':
      return timestamps(in_a_second, format.substr(std::min<std::size_t>(4, format.size())),
                        column);
    case 'D':  // A duration, in seconds.
      return numbers_by([in_a_second](const ArrowArray& array, Index place) {
        return static_cast<double>(value_at<Index>(array, place)) /
               static_cast<double>(in_a_second);
      });
    default:
      return std::nullopt;
  }
}

}  // namespace

bool has_value(const ArrowArray& array, Index place) {
  if (array.n_buffers == 0) return false;
  return array.null_count == 0 || array.buffers[0] == nullptr || bit_at(array, place, 0);
}

std::optional<ArrowValues> ArrowValues::of(std::string_view format, std::string_view column) {
  if (format.starts_with("d:")) return decimals(format.substr(2));
  if (format.starts_with('t') && format.size() >= 3) return temporal(format, column);
  // These two are Polars' own.
  if (format == "_pli128" || format == "_plu128") return wide_numbers(4, format == "_pli128", 0);
  if (format == "vu") return texts_by(view_at, 3);
  switch (format.size() == 1 ? format.front() : 0) {
    case 'n': {
      ArrowValues nulls = numbers_by([](const ArrowArray&, Index) { return std::nan(""); });
      nulls.buffers = 0;
      return nulls;
    }
    case 'b':
      return numbers_by(
          [](const ArrowArray& array, Index place) { return bit_at(array, place, 1); });
    case 'e':
      return numbers_by([](const ArrowArray& array, Index place) {
        return static_cast<double>(value_at<Half>(array, place));
      });
      // clang-format off
    case 'c': return plain_numbers<std::int8_t>();
    case 'C': return plain_numbers<std::uint8_t>();
    case 's': return plain_numbers<std::int16_t>();
    case 'S': return plain_numbers<std::uint16_t>();
    case 'i': return plain_numbers<std::int32_t>();
    case 'I': return plain_numbers<std::uint32_t>();
    case 'l': return plain_numbers<std::int64_t>();
    case 'L': return plain_numbers<std::uint64_t>();
    case 'f': return plain_numbers<float>();
    case 'g': return plain_numbers<double>();
    case 'u': return texts_by(string_at<std::int32_t>, 3);
    case 'U': return texts_by(string_at<std::int64_t>, 3);
    default: return std::nullopt;
      // clang-format on
  }
}

}  // namespace shoal
