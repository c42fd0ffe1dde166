#include "manual.h"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.h"
#include "shoal/version.h"

namespace shoal::cli {
namespace {

/// A line that roff prints as it is, with hyphens and quotes that can be pasted into a shell.
std::string roff_line(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\':
        line += "\\e";
        break;
      case '-':
        line += "\\-";
        break;
      case '\'':
        line += "\\(aq";
        break;
      case '"':
        line += "\\(dq";
        break;
      default:
        line += c;
    }
  }
  return line + '\n';
}

std::string command_section(const Command& command) {
  std::string text = ".SS " + roff_line("shoal " + command.usage()) +
                     roff_line(fmt::format("{}. {}", command.summary, command.details)) +
                     ".PP\n.RS\n.nf\n";
  for (const std::string_view example : command.examples) {
    // A terminal's page has room for this much, and a shell reads on after a backslash.
    constexpr std::size_t kWidth = 60;
    const std::size_t cut = example.size() > kWidth ? example.rfind(" -", kWidth) : example.npos;
    text += cut == example.npos ? roff_line(example)
                                : roff_line(fmt::format("{} \\", example.substr(0, cut))) +
                                      roff_line(fmt::format(" {}", example.substr(cut)));
  }
  return text + ".fi\n.RE\n";
}

std::string option_entry(const OptionInfo& option) {
  std::string text = ".TP\n.B " + roff_line(fmt::format("{}", fmt::join(flags_of(option), ", ")));
  if (!option.value.empty()) text.insert(text.size() - 1, fmt::format(" \\fI{}\\fR", option.value));
  text += roff_line(fmt::format("{}.", option.help));
  if (!option.fallback.empty()) text += roff_line(fmt::format("Default: {}.", option.fallback));
  std::vector<std::string_view> takers;
  for (const Command& command : commands()) {
    if (command.takes(option)) takers.push_back(command.name);
  }
  return text + roff_line(fmt::format("For {}.", fmt::join(takers, ", ")));
}

}  // namespace

std::string manual_page() {
  std::string text = fmt::format(
      ".TH SHOAL 1 \"\" \"shoal {}\"\n.nh\n.ad l\n"
      ".SH NAME\nshoal \\- {}\n"
      ".SH SYNOPSIS\n.B shoal\n.IR COMMAND \" [\" OPTIONS ]\n.br\n"
      ".B shoal\n.RI [ COMMAND ]\n.B \\-\\-help\n.br\n"
      ".B shoal \\-\\-version\n"
      ".SH COMMANDS\n",
      version(), kPurpose);
  for (const Command& command : commands()) text += command_section(command);
  text += ".SH OPTIONS\n";
  std::string_view group;
  for (const OptionInfo& option : option_reference()) {
    if (std::exchange(group, option.group) != option.group) text += ".SS " + roff_line(group);
    text += option_entry(option);
  }
  return text + ".SH EXIT STATUS\n" + roff_line(kExitStatus);
}

}  // namespace shoal::cli
