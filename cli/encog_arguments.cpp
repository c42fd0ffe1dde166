#include "encog_arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/paths.h"
#include "shoal/error.h"

namespace shoal::cli {
namespace {

constexpr auto kEncogOptions = std::to_array<std::string_view>(
    {"train", "iterations", "threads", "input", "ideal", "records", "gpu", "particles", "inertia",
     "c1", "c2", "maxpos", "maxvel", "step", "konverge", "reqmin", "seed"});

std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

template <class Number>
std::optional<Number> parse_all(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

EncogArguments::EncogArguments(std::span<const std::string> words) {
  for (const std::string& word : words) {
    if (!take_option(word)) operands_.push_back(word);
  }
  if (operands_.empty()) return;
  command_ = lower_case(operands_.front());
  operands_.erase(operands_.begin());
}

bool EncogArguments::take_option(const std::string& word) {
  if (word.size() < 2 || (word[0] != '/' && word[0] != '-')) return false;
  const std::size_t colon = word.find(':');
  const bool has_value = colon != std::string::npos;
  const std::string name = lower_case(word.substr(1, colon - 1));
  if (has_value && std::ranges::count(kEncogOptions, name) > 0) {
    options_[name] = lower_case(word.substr(colon + 1));
    return true;
  }
  if (word[0] == '/' && (!has_value || word.rfind('/') > 0 || path_exists(word))) return false;
  throw UsageError(fmt::format("encog has no option {}; write /NAME:VALUE with one of {}", word,
                               fmt::join(kEncogOptions, ", ")));
}

const std::vector<std::string>& EncogArguments::operands(
    std::initializer_list<std::string_view> names) const {
  if (operands_.size() == names.size()) return operands_;
  throw UsageError(fmt::format(
      "encog {} takes {}, but got {}; see shoal encog --help", command_,
      names.size() == 0 ? "only options" : fmt::format("{}", fmt::join(names, " ")),
      operands_.empty() ? "nothing" : fmt::format("'{}'", fmt::join(operands_, "' '"))));
}

std::optional<std::string> EncogArguments::text(const std::string& option) {
  asked_.insert(option);
  const auto found = options_.find(option);
  return found == options_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> EncogArguments::real(const std::string& option) {
  const auto given = text(option);
  if (!given) return std::nullopt;
  if (const auto value = parse_all<double>(*given); value && std::isfinite(*value)) return value;
  throw UsageError(fmt::format("/{}: expected a number, not '{}'", option, *given));
}

std::optional<double> EncogArguments::positive(const std::string& option, bool or_zero) {
  const auto value = real(option);
  if (!value || *value > 0 || (or_zero && *value == 0)) return value;
  throw UsageError(fmt::format("/{}: expected a number {} 0, not {}", option,
                               or_zero ? "of at least" : "above", *value));
}

std::optional<std::int64_t> EncogArguments::whole(const std::string& option, std::int64_t least) {
  constexpr std::int64_t kMost = 1'000'000'000;
  const auto given = text(option);
  if (!given) return std::nullopt;
  if (const auto value = parse_all<std::int64_t>(*given); value >= least && value <= kMost)
    return value;
  throw UsageError(fmt::format("/{}: expected a whole number from {} to {}, not '{}'", option,
                               least, kMost, *given));
}

std::vector<std::string> EncogArguments::unused() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : options_) {
    if (!asked_.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace shoal::cli
