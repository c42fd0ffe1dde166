#pragma once

#include <span>
#include <string>
#include <string_view>

#include "data/table/column_values.h"

namespace shoal::c99 {

/// Each throws for a number that is not finite.
std::string literal(float value);
std::string literal(double value);

/// `text` if `needed`, else nothing.
inline std::string when(bool needed, std::string_view text) {
  return std::string(needed ? text : "");
}

/// The tables and functions of a header, with a count of their sizes.
///
/// In its text `@` stands for the prefix of names, and `$` for that of macros. A name is one word
/// after those, so that the names of two prefixes never meet. Users' text enters only as numbers.
class Source {
 public:
  // Each defines the constant array @_NAME.
  void table(std::string_view name, std::span<const float> values);
  void table(std::string_view name, std::span<const double> values);
  /// Of int32_t.
  void table(std::string_view name, std::span<const Index> values);
  /// Of unsigned char.
  void table(std::string_view name, std::string_view bytes);
  /// Of double: the low and the high of each, for @_clamp.
  void table(std::string_view name, std::span<const Bounds> bounds);

  void function(std::string_view text) { code_ += text; }
  /// Declares a local array, and counts it.
  std::string floats(std::string_view name, Index count);

  [[nodiscard]] Index data_bytes() const { return data_bytes_; }
  /// Bounds, for a build that is optimised for size.
  [[nodiscard]] Index code_bytes() const;
  [[nodiscard]] Index stack_bytes() const;

  /// The tables, the library that the functions need, and the functions.
  [[nodiscard]] std::string text() const;

 private:
  template <class Range, class Spell>
  void add_table(std::string_view type, Index size, std::string_view name, const Range& values,
                 const Spell& spell);

  std::string tables_;
  std::string code_;
  Index data_bytes_ = 0;
  Index local_floats_ = 0;
};

/// The functions that `code` calls, with those that they call, in an order that compiles. They
/// stand in for libm and libc. As in a Source, `@` is the prefix.
std::string library_for(std::string_view code);

}  // namespace shoal::c99
