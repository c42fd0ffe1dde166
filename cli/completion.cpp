#include "completion.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bash_script.h"
#include "commands.h"
#include "fish_script.h"
#include "zsh_script.h"

namespace shoal::cli {
namespace {

constexpr auto kShells = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"bash", kBashScript}, {"zsh", kZshScript}, {"fish", kFishScript}});

constexpr const char* kOfferFiles = "files\n";
constexpr const char* kOfferWords = "words\n";

/// The line for `word`, if it continues what has been typed.
std::string offer(std::string_view typed, std::string_view word, std::string_view meaning = "") {
  if (!word.starts_with(typed)) return "";
  return fmt::format("{}{}{}\n", word, meaning.empty() ? "" : "\t", meaning);
}

std::string offer_each(std::string_view typed, std::span<const std::string_view> choices,
                       std::string_view before = "") {
  std::string lines = kOfferWords;
  for (const std::string_view choice : choices)
    lines += offer(typed, fmt::format("{}{}", before, choice));
  return lines;
}

std::optional<OptionInfo> option_with_flag(const Command& command, std::string_view flag) {
  for (const OptionInfo& option : command.options()) {
    if (std::ranges::count(flags_of(option), flag) > 0) return option;
  }
  return std::nullopt;
}

std::string offer_commands(std::string_view typed) {
  if (typed.starts_with('-'))
    return offer_each(typed, std::to_array<std::string_view>({"--help", "--version"}));
  std::string lines = kOfferWords;
  for (const Command& command : commands()) lines += offer(typed, command.name, command.summary);
  return lines;
}

std::string offer_flags(const Command& command, std::string_view typed) {
  std::string lines = kOfferWords;
  for (const OptionInfo& option : command.options())
    lines += offer(typed, flags_of(option).back(), option.help.substr(0, option.help.find(';')));
  return lines + offer(typed, "--help", "Describe the command and its options");
}

/// The value begins at `start` in `typed`.
std::string offer_values(const Command& command, const OptionInfo& option, std::string_view typed,
                         std::size_t start) {
  if (option.value == "FILE" || option.value == "MODEL") return kOfferFiles;
  std::span<const std::string_view> choices = option.choices;
  if (const std::size_t equals = typed.find('=', start); equals != typed.npos) {
    if (option.value == "NAME=VALUE") {
      const auto named =
          option_with_flag(command, fmt::format("--{}", typed.substr(start, equals - start)));
      choices = named ? named->choices : decltype(choices)();
    }
    start = equals + 1;
  }
  return offer_each(typed, choices, typed.substr(0, start));
}

std::string offer_arguments(const Command& command, std::span<const std::string> before,
                            std::string_view typed) {
  std::size_t operands = 0;
  bool options_ended = false;
  std::optional<OptionInfo> awaiting_value;
  for (const std::string& word : before) {
    if (std::exchange(awaiting_value, std::nullopt)) continue;
    if (options_ended || word.size() < 2 || !word.starts_with('-')) {
      ++operands;
    } else if (word == "--") {
      options_ended = true;
    } else if (const auto option = option_with_flag(command, word);
               option && !option->value.empty()) {
      awaiting_value = option;
    }
  }
  if (awaiting_value) return offer_values(command, *awaiting_value, typed, 0);

  if (options_ended || !typed.starts_with('-')) {
    if (operands == 0 && !command.choices.empty()) return offer_each(typed, command.choices);
    if (operands < command.operands.size() || command.repeats()) return kOfferFiles;
    if (options_ended) return kOfferWords;
  } else if (const std::size_t equals = typed.find('='); equals != typed.npos) {
    if (const auto option = option_with_flag(command, typed.substr(0, equals)))
      return offer_values(command, *option, typed, equals + 1);
  }
  return offer_flags(command, typed);
}

}  // namespace

std::vector<std::string_view> shell_names() {
  std::vector<std::string_view> names;
  names.reserve(kShells.size());
  for (const auto& [name, script] : kShells) names.push_back(name);
  return names;
}

std::string_view completion_script(std::string_view shell) {
  for (const auto& [name, script] : kShells) {
    if (name == shell) return script;
  }
  throw UsageError(
      fmt::format("unknown shell '{}'; use one of {}", shell, fmt::join(shell_names(), ", ")));
}

std::string complete(std::span<const std::string> words) {
  if (words.empty()) return offer_commands("");
  if (words.size() == 1 || (words.size() == 2 && words.front() == "help"))
    return offer_commands(words.back());
  const auto command = std::ranges::find(commands(), words.front(), &Command::name);
  if (command == commands().end()) return kOfferWords;
  return offer_arguments(*command, words.subspan(1, words.size() - 2), words.back());
}

}  // namespace shoal::cli
