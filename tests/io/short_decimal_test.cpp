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
    for (int places = -1; places + whole < 14; ++places) {
      for (const char* after : {",77777777", "\n1.5", "e5", ";3", ":3", "\xFF\xFA", " ", "\t-1"}) {
        const std::string number = (random.uniform() < 0.5 ? "-" : "") + digits(whole) +
                                   (places < 0 ? "" : "." + digits(places));
        const std::string text = number + after + std::string(ShortDecimal::kBytes, '1');
        const ShortDecimal cell(text.data(), '.');
        ASSERT_EQ(cell.end(), text.data() + number.size()) << text;
        ASSERT_EQ(cell.value(),
                  whole < 8 ? std::optional(std::strtod(number.c_str(), nullptr)) : std::nullopt)
            << text;
      }
    }
  }
}

TEST(ShortDecimal, TakesNothingElseThatHasTheSameCharacters) {
  const auto value_of = [](const std::string& cell, char mark) {
    return ShortDecimal((cell + std::string(ShortDecimal::kBytes, ';')).data(), mark).value();
  };
  for (const char* cell : {"", "-", ".", ".5", "--1", "1-2", "1/2", "1.2.3", "2020-01-01",
                           "1.23456789-", "1.23456789.1"})
    EXPECT_EQ(value_of(cell, '.'), std::nullopt) << cell;
  EXPECT_EQ(value_of("1.5", ','), std::nullopt);
  EXPECT_EQ(value_of("1.234,5", ','), std::nullopt);
  EXPECT_EQ(value_of("-1,5", ','), -1.5);
}

}  // namespace
}  // namespace shoal::test
