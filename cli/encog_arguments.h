#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace shoal::cli {

/// A command line of encog-c: a command and its operands, with /name:value or -name:value anywhere.
/// All that can go wrong is a UsageError.
class EncogArguments {
 public:
  explicit EncogArguments(std::span<const std::string> words);

  /// In lower case; empty if there is none.
  [[nodiscard]] const std::string& command() const { return command_; }
  /// Throws unless there is one for each of `names`.
  const std::vector<std::string>& operands(std::initializer_list<std::string_view> names) const;

  /// In lower case.
  std::optional<std::string> text(const std::string& option);
  std::optional<double> real(const std::string& option);
  /// At least 0, or above it unless `or_zero`.
  std::optional<double> positive(const std::string& option, bool or_zero = false);
  std::optional<std::int64_t> whole(const std::string& option, std::int64_t least = 0);

  /// The options that were given but never asked for.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  /// Returns false for a word that is no option.
  bool take_option(const std::string& word);

  std::string command_;
  std::vector<std::string> operands_;
  std::map<std::string, std::string> options_;
  std::set<std::string> asked_;
};

}  // namespace shoal::cli
