#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/index.h"
#include "data/table/class_options.h"
#include "data/table/transform.h"

// Readers of option values. Each throws a UsageError that says what it expected.

namespace shoal {

bool parse_flag(std::string_view text);
Index parse_whole(std::string_view text, Index least, Index most = 1'000'000'000);
std::uint64_t parse_seed(std::string_view text);
double parse_signed(std::string_view text);
double parse_positive(std::string_view text);
double parse_not_negative(std::string_view text);
/// From 0 up to, but not including, 1.
double parse_share(std::string_view text);
double parse_above_one(std::string_view text);
double parse_tweedie_power(std::string_view text);
double parse_quantile(std::string_view text);
ClassOption parse_class_weight(std::string_view text);
ClassOption parse_threshold(std::string_view text);
/// COLUMN=KIND, or KIND alone, which gives no name and means every target.
std::pair<std::string, Transform> parse_transform(std::string_view text);
char parse_separator(std::string_view text);
char parse_decimal(std::string_view text);
/// 0 for "none".
Index parse_header_line(std::string_view text);
/// None for "auto".
std::vector<std::string> parse_devices(std::string_view text);

/// Splits NAME=VALUE.
std::pair<std::string, std::string> parse_assignment(std::string_view text);

}  // namespace shoal
