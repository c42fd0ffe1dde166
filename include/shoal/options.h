#pragma once

#include <concepts>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shoal/error.h"

namespace shoal {

/// One option, as help pages and other front ends need it.
struct OptionInfo {
  std::string_view name;      ///< As on the command line, without the dashes.
  std::string_view value;     ///< What help calls its value; empty for a flag.
  std::string_view fallback;  ///< Its default, in words where it depends on the data.
  std::string_view help;
  std::string_view group;     ///< The heading to list it under.
  std::string_view commands;  ///< Those that take it, separated by spaces.
  bool repeats = false;
  /// Values to offer a user, which may not be all that it takes. One that ends in = is the start of
  /// a value.
  std::span<const std::string_view> choices{};
};

/// Every option, in the order of the reference page.
[[nodiscard]] SHOAL_API std::span<const OptionInfo> option_reference();

/// The command line's options, under the same names: `Options{{"target", "price"}, {"by",
/// "store"}}`.
///
/// An unknown name or a bad value is a UsageError at once. A job throws one for an option that it
/// would not use. A model's methods do take the options that trained it, so one set can
/// serve training and prediction.
class SHOAL_API Options {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  Options() = default;
  Options(std::initializer_list<std::pair<std::string_view, std::string_view>> options);

  /// Replaces the option's value. A flag takes "true" or "false".
  Options& set(std::string_view name, std::string_view value);
  template <std::integral Whole>
  Options& set(std::string_view name, Whole value) {
    return set(name, std::to_string(value));
  }
  Options& set(std::string_view name, double value);

  /// As repeating the flag does: adds to a list of columns or a sweep, and replaces anything else.
  Options& add(std::string_view name, std::string_view value);

  /// What has been set, with lists taken apart.
  [[nodiscard]] const Values& values() const { return values_; }

 private:
  Values values_;
};

}  // namespace shoal
