#include "io/arrow/arrow_values.h"

#include <cmath>
#include <cstring>
#include <type_traits>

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

/// From "PRECISION,SCALE" or "PRECISION,SCALE,BITS".
std::optional<ArrowValues> decimals(std::string_view sizes) {
  const std::vector<std::string> parts = split(sizes, ',');
  if (parts.size() < 2) return std::nullopt;
  const double scale = parse_double(parts[1]).value_or(0);
  const auto words =
      static_cast<Index>(parts.size() > 2 ? parse_double(parts[2]).value_or(128) / 32 : 4);
  return numbers_by([=, unit = std::pow(10, std::abs(scale))](const ArrowArray& array, Index at) {
    // In two's complement, the lowest word first.
    double value = value_at<std::int32_t>(array, (at + 1) * words - 1);
    for (Index word = words - 2; word >= 0; --word)
      value = value * 0x1p32 + value_at<std::uint32_t>(array, at * words + word);
    return scale > 0 ? value / unit : value * unit;
  });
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

/// `zone` is empty, a name, or an offset such as +01:00.
ArrowValues timestamps(Index in_a_second, std::string_view zone) {
  const bool is_offset = zone.size() == 6 && (zone[0] == '+' || zone[0] == '-');
  const auto digits = [&](int at) { return (zone[at] - '0') * 10 + zone[at + 1] - '0'; };
  const Index ahead = is_offset ? (zone[0] == '-' ? -1 : 1) * (digits(1) * 60 + digits(4)) : 0;
  const std::string mark(is_offset || zone.empty() ? zone : "Z");
  ArrowValues values = texts_by([=](const ArrowArray& array, Index place, std::string& room) {
    room = spell_moment(value_at<std::int64_t>(array, place), in_a_second, ahead, mark);
    return std::string_view(room);
  });
  if (mark == "Z" && zone != "UTC" && zone != "Etc/UTC") values.zone = zone;
  return values;
}

/// `format` is t, the kind, the unit, and perhaps more.
std::optional<ArrowValues> temporal(std::string_view format) {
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
      return timestamps(in_a_second, format.substr(std::min<std::size_t>(4, format.size())));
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

std::optional<ArrowValues> ArrowValues::of(std::string_view format) {
  if (format.starts_with("d:")) return decimals(format.substr(2));
  if (format.starts_with('t') && format.size() >= 3) return temporal(format);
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
