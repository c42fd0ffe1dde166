#include "arguments.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <vector>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/paths.h"
#include "completion.h"
#include "help.h"
#include "shoal/version.h"

namespace shoal::cli {
namespace {

void set_operand(Arguments& arguments, std::string_view name, const std::string& word) {
  if (name == "MODEL") {
    arguments.model = word;
  } else if (name == "OUT") {
    arguments.out = word;
  } else if (name == "WORKLOAD" || name == "SHELL") {
    arguments.choice = word;
  } else {
    arguments.data.push_back(to_path(word));
  }
}

/// The option whose name shares the most with `word` at either end, if one shares much.
std::string suggestion(const Command& command, std::string_view word) {
  word = word.substr(std::min(word.size(), word.find_first_not_of('-')));
  std::string best;
  std::size_t most = word.size() / 2;
  for (const OptionInfo& option : option_reference()) {
    const std::string_view name = option.name;
    if (name == word) return fmt::format(" (--{} is for {})", name, option.commands);
    const std::size_t shared =
        (std::ranges::mismatch(name, word).in1 - name.begin()) +
        (std::mismatch(name.rbegin(), name.rend(), word.rbegin(), word.rend()).first -
         name.rbegin());
    if (command.takes(option) && shared > most) {
      most = shared;
      best = fmt::format(" (did you mean --{}?)", name);
    }
  }
  return best;
}

Arguments parse_command(const Command& command, std::vector<std::string> words) {
  Arguments arguments;
  arguments.command = command.name;
  if (command.name == "encog") {
    arguments.words = std::move(words);
    return arguments;
  }
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::map<std::string_view, std::vector<std::string>> values;
  for (const OptionInfo& option : command.options()) {
    const std::string flag = fmt::format("{}", fmt::join(flags_of(option), ","));
    if (option.value.empty()) {
      app.add_flag_callback(flag, [&, name = option.name] { arguments.options.set(name, "true"); });
    } else {
      app.add_option(flag, values[option.name])->allow_extra_args(false);
    }
  }
  const std::string see_help = fmt::format("see shoal {} --help", command.name);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; {}", error.what(), see_help));
  }

  std::vector<std::string> operands = app.remaining();
  const auto end_of_options = std::ranges::find(operands, "--");
  for (const std::string& word : std::span(operands.begin(), end_of_options)) {
    if (word.size() > 1 && word.starts_with('-')) {
      throw UsageError(fmt::format("{} has no option {}{}; {}", command.name, word,
                                   suggestion(command, word), see_help));
    }
  }
  if (end_of_options != operands.end()) operands.erase(end_of_options);
  const auto is_required = [](std::string_view name) { return !name.starts_with('['); };
  if (std::ssize(operands) < std::ranges::count_if(command.operands, is_required) ||
      (operands.size() > command.operands.size() && !command.repeats())) {
    const char* const without_operands = command.options().empty() ? "nothing" : "only options";
    throw UsageError(fmt::format(
        "{} takes {}, but got {}; {}", command.name,
        command.operands.empty() ? without_operands
                                 : fmt::format("{}", fmt::join(command.operands, " and ")),
        operands.empty() ? "nothing" : fmt::format("'{}'", fmt::join(operands, "' '")), see_help));
  }
  for (std::size_t i = 0; i < operands.size(); ++i)
    set_operand(arguments, command.operands[std::min(i, command.operands.size() - 1)], operands[i]);
  for (const auto& [name, given] : values) {
    for (const std::string& value : given) arguments.options.add(name, value);
  }
  return arguments;
}

}  // namespace

std::optional<Arguments> parse_arguments(const std::vector<std::string>& words) {
  std::vector<std::string> rest(words.begin() + (words.empty() ? 0 : 1), words.end());
  if (rest.empty()) throw UsageError("name a command\n\n" + general_help());
  if (rest.front() == "--version" || rest.front() == "-V") {
    std::cout << "shoal " << version() << '\n';
    return std::nullopt;
  }
  if (rest.front() == "__complete") {
    std::cout << complete(std::span(rest).subspan(1));
    return std::nullopt;
  }
  const auto asks_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  const bool help = rest.front() == "help" || std::ranges::any_of(rest, asks_help);
  if (rest.front() == "help" || asks_help(rest.front())) rest.erase(rest.begin());
  if (rest.empty()) {
    std::cout << general_help();
    return std::nullopt;
  }

  const Command& command = find_command(rest.front());
  if (!help) return parse_command(command, {rest.begin() + 1, rest.end()});
  std::cout << command_help(command);
  return std::nullopt;
}

}  // namespace shoal::cli
