#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shoal/options.h"

namespace shoal::cli {

inline constexpr std::string_view kPurpose =
    "trains small neural networks, one or a hundred thousand at a time";
inline constexpr std::string_view kExitStatus = "0 done, 1 failed, 2 wrong usage, 130 interrupted.";

/// A command's one declaration. Parsing, help, completion and the manual page follow from it.
struct Command {
  std::string_view name;
  std::vector<std::string_view> operands;  ///< A last one may be "[OPTIONAL]" or "MANY...".
  std::string_view summary;
  std::string_view details;
  std::vector<std::string_view> examples;
  std::vector<std::string_view> choices{};  ///< Of the first operand, unless it is a file.

  [[nodiscard]] bool takes(const OptionInfo& option) const;
  /// Whether its last operand may be given many times.
  [[nodiscard]] bool repeats() const {
    return !operands.empty() && operands.back().ends_with("...");
  }
  /// In the order of the reference page.
  [[nodiscard]] std::vector<OptionInfo> options() const;
  /// "train DATA... [OPTIONS]".
  [[nodiscard]] std::string usage() const;
};

std::span<const Command> commands();

/// Throws a UsageError that lists the commands if there is none.
const Command& find_command(std::string_view name);

/// "-o" and "--output", or "--target" alone.
std::vector<std::string> flags_of(const OptionInfo& option);

}  // namespace shoal::cli
