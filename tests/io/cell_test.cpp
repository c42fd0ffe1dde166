#include "io/cell.h"

#include "io/dates/dates.h"
#include "io/frame.h"
#include "support/property.h"

namespace shoal::test {
namespace {

TEST(Number, IsReadAsPeopleWriteIt) {
  const std::vector<std::tuple<std::string, char, double>> cases{
      {"1.5", '.', 1.5},
      {"+.5", '.', 0.5},
      {"-1E3", '.', -1000},
      {"1,234.5", '.', 1234.5},
      {"12,34,567", '.', 1234567},
      {"1'234.5", '.', 1234.5},
      {"-$1,200", '.', -1200},
      {"$-3", '.', -3},
      {"12.5%", '.', 0.125},
      {"\u22124", '.', -4},
      {"1,5", ',', 1.5},
      {"1.234,5", ',', 1234.5},
      {"1\u00A0234,5 \u20AC", ',', 1234.5},
      {"\uFF0D\uFF11\uFF0C\uFF12\uFF13\uFF14\uFF0E\uFF15", '.', -1234.5},
      {"1,5e-2", ',', 0.015},
      {"1.234", ',', 1234},
      {"(1,234.50)", '.', -1234.5}};
  for (const auto& [text, mark, value] : cases) EXPECT_EQ(parse_number(text, mark), value) << text;
}

TEST(Number, IsNeverMadeFromText) {
  for (const char* text :
       {"",    "-",   ".",  "e5",  "1e",  "1.2.3", "12,34,5", "1,23,4", "0x10", "1 2",
        "--1", "+-1", "1-", "inf", "nan", "1e999", "$",       "%",      "3 kg", "1O"}) {
    EXPECT_FALSE(is_number(text)) << text;
  }
  EXPECT_FALSE(parse_number("0,123", '.'));
  EXPECT_FALSE(parse_number("1234,567", '.'));
  EXPECT_FALSE(parse_number("1.5", ','));
  EXPECT_FALSE(is_number("5\u00B2"));
  EXPECT_FALSE(is_number(std::string("1\xA0") + "234"));
}

TEST(Number, KeepsElevenDigitsAndPrintsTen) {
  for_all([](std::int32_t digits) {
    const std::string text = fmt::format("{}e{}", digits, *rc::gen::inRange(-90, 90));
    const double value = *parse_double(text);
    RC_ASSERT(std::abs(Packed(value).value() - value) <= 7.3e-12 * std::abs(value));
    RC_ASSERT(*parse_double(format_number(Packed(value).value())) == value);
  });
}

TEST(Number, ALargeOnePrintsAllThatItHolds) {
  EXPECT_EQ(format_number(Packed(1700000000608).value()), "1700000000608");
  EXPECT_EQ(format_number(Packed(1e9 + 0.25).value()), "1000000000.25");
}

TEST(Date, IsReadAsPeopleWriteIt) {
  constexpr double kDay = 18292;  // 2020-01-31
  for (const char* text : {"2020-01-31", "2020/1/31", "31/01/2020", "31.1.20", "31 Jan 2020",
                           "31-JAN-20", "Fri, 31 Jan 2020", "Friday, January 31, 2020",
                           "January 31, 2020", "2020-01-31 00:00:00", "2020-01-31 12:00 AM"}) {
    EXPECT_EQ(parse_date(text, DateOrder::dmy), kDay) << text;
  }
  for (const char* text : {"2020-01-31T18:00:00Z", "2020-01-31 18:00:00.000+01:00",
                           "1/31/2020 6:00 PM", "2020-01-31 18:00 UTC"}) {
    EXPECT_EQ(parse_date(text, DateOrder::mdy), kDay + 0.75) << text;
  }
  EXPECT_EQ(parse_date("2020-01", DateOrder::dmy), kDay - 30);
  EXPECT_EQ(parse_date("Jan 2020", DateOrder::dmy), kDay - 30);
  EXPECT_EQ(parse_date("20-01-31", DateOrder::ymd), kDay);
}

TEST(Date, IsNotSeenInOtherText) {
  for (const char* text : {"", "2021-02-29", "2020-13-01", "1.2.3", "10-20", "1234-5", "2020.01",
                           "May", "2020-01-31 25:00", "2020-01-31x", "555-12-3456"}) {
    EXPECT_FALSE(parse_date(text, DateOrder::dmy)) << text;
  }
}

TEST(Date, ThatCouldBeACodeIsOneOnlyAsATime) {
  for (const char* text :
       {"2020Q1", "Q1 2020", "2020-W05", "2020M01", "Jan-20", "20200131", "2020-01-31 13"}) {
    EXPECT_FALSE(parse_date(text, DateOrder::dmy)) << text;
    EXPECT_TRUE(parse_stamp(text, DateOrder::dmy, DateUse::time)) << text;
  }
}

TEST(Date, FormatGivesItsOrder) {
  EXPECT_EQ(parse_date_order("%d/%m/%Y %H:%M"), DateOrder::dmy);
  EXPECT_EQ(parse_date_order("MM/DD/YYYY"), DateOrder::mdy);
  EXPECT_EQ(parse_date_order("ymd"), DateOrder::ymd);
  EXPECT_EQ(parse_date_order("%b-%y"), DateOrder::mdy);
  EXPECT_THROW(parse_date_order("iso"), UsageError);
}

}  // namespace
}  // namespace shoal::test
