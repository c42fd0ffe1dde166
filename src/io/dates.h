#pragma once

#include <optional>
#include <string_view>

#include "base/names.h"

namespace shoal {

/// The order of the parts of a date that is all numbers and does not start with a four-digit year.
enum class DateOrder { dmy, mdy, ymd };
constexpr Names<DateOrder, 3> kDateOrders{"date format", {"dmy", "mdy", "ymd"}};

/// Takes one of kDateOrders, or a pattern such as %d/%m/%Y or DD.MM.YYYY for its order.
DateOrder parse_date_order(std::string_view format);

/// Days since 1970 on the clock as written, with the time of day as the fraction.
///
/// Reads 2020-01-31, 2020-01, 31/01/2020, 31.1.20, 31 Jan 2020, January 31, 2020 Jan 2020 and
/// 01/2020, after any weekday and followed by any of 13:05, T13:05:59.5Z, 1:05 PM and 13:05 +01:00.
/// The zone is not applied.
std::optional<double> parse_date(std::string_view text, DateOrder order);

}  // namespace shoal
