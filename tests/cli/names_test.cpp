// Ids, column names and class names stay text in all that the program writes.

#include "io/csv/csv_cursor.h"
#include "io/csv/csv_writer.h"
#include "support/arrays.h"
#include "support/jobs.h"
#include "support/shell.h"

namespace shoal::test {
namespace {

using testing::Not;

/// A formula, a separator, markup, a path, a format, and what a terminal would obey.
std::string nasty(std::string_view start) {
  return std::string(start) +
         "EVIL(\"a\";{})</script><img src=x>/../\x1B[2J\x07\u009B\xE2\x80\xAE.";
}

std::string csv_line(std::initializer_list<std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    append_csv_field(cell, line);
    line += ',';
  }
  line.back() = '\n';
  return line;
}

class NastyNames : public Shell {
 protected:
  NastyNames() {
    std::string table = csv_line({id, time, feature, number, label});
    for (int row = 0; row < 60; ++row) {
      // The last id is too short for a net, which gives warnings.
      table += csv_line({nasty(row < 30   ? "="
                               : row < 59 ? "\uFF1D"
                                          : "-"),
                         std::to_string(row), nasty(row % 3 == 0 ? "+" : "@"),
                         std::to_string(row * 5 % 7), nasty(row % 2 == 0 ? "=" : "-")});
    }
    folder.write("d.csv", table);
  }

  static void expect_harmless_on_a_terminal(const std::string& text) {
    for (const char* control : {"\x1B[2J", "\x07", "\u009B"})
      EXPECT_THAT(text, Not(HasSubstr(control)));
  }

  /// Returns its standard output.
  std::string shoal(const std::string& words) {
    SCOPED_TRACE(words);
    const Result result = run("shoal " + words);
    EXPECT_EQ(result.status, 0) << result.err;
    expect_harmless_on_a_terminal(result.out + result.err);
    return result.out;
  }

  void expect_no_formula_in(const std::string& file) const {
    const std::string text = folder.read(file);
    Index guarded = 0;
    for (CsvCursor cursor(text, ','); !cursor.done();) {
      std::string_view field;
      ASSERT_LE(cursor.read_field(field), CsvCursor::Then::record) << file;
      if (field.find("EVIL") == field.npos || field.starts_with('p')) continue;
      EXPECT_TRUE(field.starts_with('\'') && field.ends_with(nasty(""))) << file << ": " << field;
      ++guarded;
    }
    EXPECT_GT(guarded, 0) << file;
  }

  void expect_no_markup_in(const std::string& file) const {
    EXPECT_THAT(folder.read(file), AllOf(HasSubstr("EVIL"), Not(HasSubstr("<img")))) << file;
  }

  const std::string id = nasty("=i");
  const std::string time = nasty("+t");
  const std::string feature = nasty("-f");
  const std::string number = nasty("@n");
  const std::string label = nasty("=l");
  const std::string job =
      fmt::format("d.csv --by='{}' --features='{}' --net 2 --epochs 2", id, feature);
};

TEST_F(NastyNames, StayTextInAllThatAClassifierWrites) {
  shoal(fmt::format("train {} --target='{}' -o m.shoal --report a.html", job, label));
  EXPECT_THAT(shoal("info m.shoal"), HasSubstr("\\x1b[2J\\x07\\xc2\\x9b\\xe2\\x80\\xae"));
  shoal("eval m.shoal d.csv");
  expect_no_markup_in("a.html");
  shoal("predict m.shoal d.csv -o p.csv");
  expect_no_formula_in("p.csv");
  EXPECT_EQ(nlohmann::json::parse(shoal("predict m.shoal d.csv --json"))["columns"][id][0],
            nasty("="));
  const std::string screen = run_on_terminal("shoal predict m.shoal d.csv", "no cue", "").out;
  expect_harmless_on_a_terminal(screen);
  EXPECT_THAT(screen, HasSubstr("\\x1b[2J\\x07\\xc2\\x9b"));
}

TEST_F(NastyNames, StayTextInTheNamesOfFiles) {
  shoal(fmt::format(
      "train d.csv --by='{}' --features='{}' --target='{}' --net 2 --epochs 2 -o m.shoal", id, time,
      number));
  shoal("convert m.shoal m.eg");
  const auto is_plain = testing::MatchesRegex("m\\.[%A-Za-z0-9~_-]+\\.eg");
  EXPECT_EQ(std::ranges::count_if(folder.names(), testing::Matches(is_plain)), 2);
}

TEST_F(NastyNames, StayTextInAllThatAForecasterWrites) {
  const std::string series = fmt::format("{} --target='{}' --time='{}'", job, number, time);
  shoal("train " + series + " -o m.shoal --report a.html");
  shoal("info m.shoal");
  shoal("eval m.shoal d.csv --start 20");
  shoal("forecast m.shoal d.csv -o f.csv");
  shoal("backtest " + series + " --folds 1 -o b.csv --report b.html");
  for (const char* file : {"f.csv", "b.csv"}) expect_no_formula_in(file);
  for (const char* file : {"a.html", "b.html"}) expect_no_markup_in(file);
}

TEST_F(NastyNames, StayTextInConvertedDataAndInErrors) {
  folder.write("x.npy", npy_bytes({2}, {1, 2}));
  folder.write("y.csv", csv_line({number}) + "3\n4\n");
  shoal("convert x.npy c.csv --labels y.csv");
  expect_no_formula_in("c.csv");
  const Result refused = run("shoal train d.csv --target absent -o m.shoal");
  EXPECT_THAT(refused.err, HasSubstr("EVIL"));
  expect_harmless_on_a_terminal(refused.err);
}

}  // namespace
}  // namespace shoal::test
