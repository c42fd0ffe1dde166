#include "api/options/values.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

namespace shoal {
namespace {

constexpr double kLargestNumber = 1e38;  // Options end up in floats.

template <class Whole>
std::optional<Whole> read_whole(std::string_view text) {
  Whole value = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  if (read.ec != std::errc() || read.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

template <class Accept>
double parse_real(std::string_view text, std::string_view expected, Accept accept) {
  const auto value = parse_double(text);
  if (!value || *value > kLargestNumber || !accept(*value))
    fail_usage("expected {}, not {}", expected, quote(text));
  return *value;
}

}  // namespace

bool parse_flag(std::string_view text) {
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  fail_usage("expected true or false, not {}", quote(text));
}

Index parse_whole(std::string_view text, Index least, Index most) {
  const auto value = read_whole<Index>(text);
  if (!value || *value < least || *value > most) {
    fail_usage("expected a whole number from {} to {}, not {}", least, most, quote(text));
  }
  return *value;
}

std::uint64_t parse_seed(std::string_view text) {
  if (const auto value = read_whole<std::uint64_t>(text)) return *value;
  fail_usage("expected a whole number from 0 to 2^64 - 1, not {}", quote(text));
}

double parse_signed(std::string_view text) {
  return parse_real(text, "a number", [](double x) { return x >= -kLargestNumber; });
}

double parse_positive(std::string_view text) {
  return parse_real(text, "a number above 0", [](double x) { return x > 0; });
}

double parse_not_negative(std::string_view text) {
  return parse_real(text, "a number of at least 0", [](double x) { return x >= 0; });
}

double parse_share(std::string_view text) {
  return parse_real(text, "a share from 0 to below 1, such as 0.2",
                    [](double x) { return x >= 0 && static_cast<float>(x) < 1; });
}

double parse_above_one(std::string_view text) {
  return parse_real(text, "a number above 1", [](double x) { return x > 1; });
}

double parse_tweedie_power(std::string_view text) {
  return parse_real(text, "a power from 1.01 to 1.99",
                    [](double x) { return x >= 1.01 && x <= 1.99; });
}

double parse_quantile(std::string_view text) {
  return parse_real(text, "a level between 0 and 1, such as 0.9",
                    [](double x) { return x > 0 && x < 1; });
}

ClassOption parse_class_weight(std::string_view text) {
  if (text == "balanced") return {ClassOption::Kind::balanced};
  if (text == "none") return {ClassOption::Kind::none};
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos)
    fail_usage("expected balanced, none or CLASS=WEIGHT, not {}", quote(text));
  return {.label = std::string(trim(text.substr(0, equals))),
          .number = parse_real(trim(text.substr(equals + 1)), "a weight from 1e-9 to 1e9",
                               [](double x) { return x >= 1e-9 && x <= 1e9; })};
}

ClassOption parse_threshold(std::string_view text) {
  if (text == "none") return {ClassOption::Kind::none};
  ClassOption option;
  if (const std::size_t equals = text.rfind('='); equals != std::string_view::npos) {
    option.label = trim(text.substr(0, equals));
    text = trim(text.substr(equals + 1));
  }
  option.number = parse_real(text, "a probability from 0 to 1, such as 0.2",
                             [](double x) { return x >= 0 && x <= 1; });
  return option;
}

std::pair<std::string, Transform> parse_transform(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) return {"", kTransforms.parse(trim(text))};
  return {std::string(trim(text.substr(0, equals))),
          kTransforms.parse(trim(text.substr(equals + 1)))};
}

char parse_separator(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  constexpr std::string_view kUsable = ",;\t| :~^!#&*/=@_\x01\x1F";
  if (text.size() == 1 && kUsable.find(text.front()) != std::string_view::npos) return text.front();
  fail_usage("expected one character such as , ; or |, or tab or space, not {}", quote(text));
}

char parse_decimal(std::string_view text) {
  if (text == "." || text == "point") return '.';
  if (text == "," || text == "comma") return ',';
  fail_usage("expected . or , not {}", quote(text));
}

Index parse_header_line(std::string_view text) {
  return text == "none" ? 0 : parse_whole(text, 1);
}

std::vector<std::string> parse_devices(std::string_view text) {
  if (text == "auto") return {};
  std::set<std::string> seen;
  for (const std::string& name : split(text, ',')) {
    const std::string driver = name.substr(0, name.find(':'));
    const std::string number = name.substr(std::min(name.size(), driver.size() + 1));
    const bool is_numbered = !number.empty() && std::ranges::all_of(number, is_digit);
    const bool is_gpu = (driver == "cuda" || driver == "opencl") && (name == driver || is_numbered);
    if (name == "auto") fail_usage("auto chooses all the devices, so it cannot be one of a list");
    if (name != "cpu" && !is_gpu)
      fail_usage(
          "there is no device {}; use auto, cpu, or one that shoal devices lists, such as cuda:0",
          quote(name));
    if (!seen.insert(is_numbered ? name : name + ":0").second)
      fail_usage("{} is named twice", name);
  }
  return split(text, ',');
}

std::pair<std::string, std::string> parse_assignment(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) fail_usage("expected NAME=VALUE, not {}", quote(text));
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

}  // namespace shoal
