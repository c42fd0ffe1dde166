#include "io/csv/short_decimal.h"

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include "base/random.h"

namespace shoal::test {
namespace {

TEST(ShortDecimal, GivesWhatStrtodGivesOrLeavesTheNumberAlone) {
  RandomStream random(1, Draw::bench);
  const auto digits = [&](int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += static_cast<char>('0' + random.bits() % 10);
    return text;
  };
  for (int whole = 1; whole <= 9; ++whole) {
    for (int places = -1; places <= 18; ++places) {
      for (const char* after : {",77777777", "\n1.5", "e5", "E-2", "/3", ":3", "\xFF\xFA", ".1."}) {
        if (places < 0 && *after == '.') continue;
        const std::string number = digits(whole) + (places < 0 ? "" : "." + digits(places));
        const std::string text = number + after + std::string(ShortDecimal::kBytes, '1');
        double value = -1;
        const char* last = ShortDecimal::read(text.data(), '.', value);
        const bool is_short = whole < 8 && whole + places <= 15 && *after != 'e' && *after != 'E';
        ASSERT_EQ(last, is_short ? text.data() + number.size() : nullptr) << text;
        ASSERT_EQ(value, is_short ? std::strtod(number.c_str(), nullptr) : -1) << text;
      }
    }
  }
}

}  // namespace
}  // namespace shoal::test
