#include "model/export/c_source.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "base/append.h"
#include "base/fail.h"

namespace shoal::c99 {
namespace {

template <class Real>
std::string digits_of(Real value) {
  if (!std::isfinite(value)) fail("a C header cannot hold the model's number {}", value);
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == digits.npos ? digits + ".0" : digits;
}

}  // namespace

std::string literal(float value) {
  return digits_of(value) + "f";
}

std::string literal(double value) {
  return digits_of(value);
}

template <class Range, class Spell>
void Source::add_table(std::string_view type, Index size, std::string_view name,
                       const Range& values, const Spell& spell) {
  constexpr std::size_t kLine = 100;
  const Index count = std::max<Index>(1, std::ssize(values));
  data_bytes_ += count * size;
  if (data_bytes_ > INT32_MAX)
    fail("a C header cannot exceed 2 GiB of constants; use a smaller net");
  tables_ += fmt::format("\nstatic const {} @_{}[{}] = {{\n", type, name, count);
  std::string line = values.empty() ? "  0" : " ";
  for (const auto value : values) {
    const std::string item = fmt::format(" {},", spell(value));
    if (line.size() + item.size() > kLine) tables_ += std::exchange(line, " ") + '\n';
    line += item;
  }
  tables_ += line + "\n};\n";
}

void Source::table(std::string_view name, std::span<const float> values) {
  add_table("float", 4, name, values, [](float value) { return literal(value); });
}

void Source::table(std::string_view name, std::span<const double> values) {
  add_table("double", 8, name, values, [](double value) { return literal(value); });
}

void Source::table(std::string_view name, std::span<const Index> values) {
  add_table("int32_t", 4, name, values, [](Index value) { return value; });
}

void Source::table(std::string_view name, std::string_view bytes) {
  add_table("unsigned char", 1, name, bytes, [](char byte) { return byte & 0xFF; });
}

void Source::table(std::string_view name, std::span<const Bounds> bounds) {
  constexpr double kNone = 1e308;
  std::vector<double> ends;
  for (const Bounds& own : bounds)
    append(ends, {std::max(own.low, -kNone), std::min(own.high, kNone)});
  table(name, ends);
}

std::string Source::floats(std::string_view name, Index count) {
  local_floats_ += count;
  return fmt::format("  float {}[{}];\n", name, count);
}

Index Source::code_bytes() const {
  // GCC and Clang, for x86-64 and AArch64, make less than a byte of each character.
  return round_up(std::ssize(code_) + std::ssize(library_for(code_)), 256);
}

Index Source::stack_bytes() const {
  constexpr Index kFrames = 768;  // Of the deepest chain of calls, without the arrays.
  return round_up(4 * local_floats_, 16) + kFrames;
}

std::string Source::text() const {
  return tables_ + library_for(code_) + code_;
}

}  // namespace shoal::c99
