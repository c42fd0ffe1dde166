#include "help.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shoal::cli {
namespace {

/// `head`, then `text` broken into lines that start at column `indent`.
std::string wrap(std::string head, std::string_view text, std::size_t indent) {
  constexpr std::size_t kWidth = 80;
  std::string out;
  std::string line = std::move(head);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (line.size() + word.size() >= kWidth) out += std::exchange(line, "") + '\n';
    line.resize(std::max(indent, line.empty() ? 0 : line.size() + 1), ' ');
    line += word;
  }
  return out + line + '\n';
}

}  // namespace

std::string general_help() {
  std::string text = fmt::format("shoal {}.\n\nUsage: shoal COMMAND [OPTIONS]\n\n", kPurpose);
  for (const Command& command : commands()) {
    text += wrap(fmt::format("  {} {}", command.name, fmt::join(command.operands, " ")),
                 command.summary, 28);
  }
  text += "\nshoal COMMAND --help lists a command's options; shoal --version gives the version.\n";
  return text + fmt::format("Exit status: {}\n", kExitStatus);
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("Usage: shoal {}\n\n", command.usage());
  text += wrap("", fmt::format("{}. {}", command.summary, command.details), 0);
  std::string_view group;
  for (const OptionInfo& option : command.options()) {
    if (std::exchange(group, option.group) != option.group) text += fmt::format("\n{}\n", group);
    const std::string fallback =
        option.fallback.empty() ? "" : fmt::format(" [{}]", option.fallback);
    text += wrap(fmt::format("  {} {}", fmt::join(flags_of(option), ","), option.value),
                 std::string(option.help) + fallback, 25);
  }
  return text + fmt::format("\nFor example\n  {}\n", fmt::join(command.examples, "\n  "));
}

}  // namespace shoal::cli
