// What surrounds the table in a CSV file: titles, units, footers and the headers of joined files.

#include <gmock/gmock.h>

#include "support/csv.h"

namespace shoal::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// As train, predict and forecast ask for the columns id, t and y.
std::vector<CsvRequest> series_requests() {
  std::vector<CsvRequest> requests(4);
  requests[1].as_text = requests[2].as_text = {"id", "t"};
  requests[1].as_found = requests[2].as_numbers = {"y"};
  requests[3].as_text = {"id"};
  for (const int i : {2, 3}) requests[i].every_row = requests[i].skip_others = true;
  return requests;
}

/// Rows under the header id,t,y.
std::string series_rows(std::string_view id, int count = 6) {
  std::string rows;
  for (int i = 0; i < count; ++i)
    rows += fmt::format("{},2023-01-{:02},{}.5\n", id, i % 28 + 1, i % 9);
  return rows;
}

/// Also compares the dictionaries, where a note's text must leave no trace.
void expect_same_table(const std::string& file, const std::string& clean,
                       const CsvRequest& request) {
  SCOPED_TRACE(printable(file.substr(file.size() - std::min<std::size_t>(file.size(), 500))));
  Frame found;
  ASSERT_EQ(error_of([&] { found = read(file, request); }), "no error");
  const Frame expected = read(clean, request);
  ASSERT_EQ(found.rows, expected.rows);
  EXPECT_TRUE(show(found) == show(expected));
  for (std::size_t i = 0; i < expected.columns.size(); ++i) {
    EXPECT_EQ(found.columns[i].texts.size(), expected.columns[i].texts.size());
    EXPECT_EQ(found.columns[i].missing, expected.columns[i].missing);
  }
}

TEST(Csv, FindsTheHeaderOrIsToldWhereItIs) {
  EXPECT_EQ(show(read("a,b,c,d\n1,2,3,4\n")), "a=1;b=2;c=3;d=4");
  EXPECT_EQ(show(read("1,2\n3,4\n")), "column1=1|3;column2=2|4");
  EXPECT_EQ(show(read(",x\n0,2\n1,4\n")), "column1=0|1;x=2|4");
  EXPECT_EQ(show(read("2019,2020\n3,4\n", naming({"2020"}))), "2019=3;2020=4");
  EXPECT_EQ(show(read("x\n1,5\n2,5\n", naming({"x"}))), "x=1.5|2.5");
  EXPECT_EQ(show(read("x  y\n1  2\n 3 4\n", naming({"y"}))), "x=1|3;y=2|4");
  CsvRequest request;
  request.header_line = 0;
  EXPECT_EQ(show(read("a,b\nc,d\n", request)), "column1='a'|'c';column2='b'|'d'");
  request.header_line = 2;
  EXPECT_EQ(show(read("a,b\n1,2\n3,4\n", request)), "1=3;2=4");
}

TEST(Csv, TakesNeitherATitleNorARowForTheHeader) {
  EXPECT_EQ(show(read("Status,,\n,,\nregion,2019,Status\nS,61,closed\n", naming({"Status"}))),
            "region='S';2019=61;Status='closed'");
  EXPECT_EQ(show(read("5,2\n7,1\n1,3\n", naming({"1"}))), "column1=5|7|1;column2=2|1|3");
  EXPECT_EQ(show(read(",x\n0,2\n1,4\n", naming({"1"}))), "column1=0|1;x=2|4");
  EXPECT_EQ(show(read("a,b\nx,yes\nz,no\n", naming({"yes"}))), "a='x'|'z';b='yes'|'no'");
  EXPECT_EQ(show(read("NA,NA\n1,2\n")), "column1=?|1;column2=?|2");
}

TEST(Csv, DropsAnUnlabelledRowOfSumsUnlessToldToKeepIt) {
  const std::string file = "a,b\n" + repeat("1.5,3\n", 6) + "9,18\n";
  EXPECT_EQ(read(file).rows, 6);
  EXPECT_THAT(read(file).warnings.at(0), HasSubstr("total"));
  EXPECT_EQ(read("a,b\n" + repeat("1.5,3\n", 6) + "9,3\n").rows, 7);
  const std::string firms = "n,a\n" + repeat("x,2\n", 6);
  EXPECT_EQ(read(firms + "Total,12\nAverage,2\nSource: ours,\n").rows, 6);
  EXPECT_EQ(read(firms + "Total,5\nToyota,2\n").rows, 8);
  CsvRequest request;
  request.every_row = true;
  EXPECT_EQ(read(file, request).rows, 7);
  EXPECT_THAT(read(file, request).warnings.at(0), AllOf(HasSubstr("line 8"), HasSubstr("totals")));
}

TEST(Csv, LeavesOutNotesAtTheEndAndSaysSo) {
  const std::string clean = "id,t,y\n" + series_rows("North") + series_rows("South");
  for (const char* notes :
       {",,\nSource: the tills,,\n", "Source: the tills", "\n(12 rows)\n\n", "12 rows selected.\n",
        "```\n", "Generated on,2024-01-31,\n", "Generated on Jan 5, 2024\nby the shop\n",
        "\nConfidential,,\n,,\n", ",* provisional,\n", "Copyright 2020, Acme, Inc.\n",
        "\"Notes:\nsome are rounded\",,\n", "\nFootnotes\n1,Figures are provisional\n", "Rows,12\n",
        "These figures are in euros, net of tax, rounded, and provisional\n", "Total: 12 rows\n",
        "\nUnit,EUR\nReport date,2024-01-31\n"}) {
    for (const CsvRequest& request : series_requests()) {
      expect_same_table(clean + notes, clean, request);
      EXPECT_THAT(read(clean + notes, request).warnings, ElementsAre(HasSubstr("a note"))) << notes;
    }
  }
  EXPECT_THAT(read(clean + "\nSource: ours,,\nEnd\n").warnings,
              ElementsAre(HasSubstr("t.csv, line 15: 'Source: ours' looks like a note and was left "
                                    "out, with 1 more such line")));
  expect_same_table(clean + "Total,,36\n\nSource: ours\n", clean, {});
  EXPECT_EQ(show(read("n,x\n1,2\n1,3\nSource: a,\nNote: b,\nNote: c,\n")), "n=1|1;x=2|3");
  EXPECT_EQ(show(read("t,y\n1,2\n2,5\n3,1\n,\nAverage,2.7\nContact,us\n")), "t=1|2|3;y=2|5|1");
  EXPECT_EQ(show(read("1,2\n3,4\n(2 rows)\n")), "column1=1|3;column2=2|4");
  EXPECT_EQ(show(read("x\n1\n2\n(2 rows)\n")), "x=1|2");
}

TEST(Csv, TakesNoRowForANote) {
  const std::string clean = "id,t,y\n" + series_rows("North");
  for (const char* row : {"North,,\n", "\nNorth,,\n", "West,,\n", "\nWest,2023-02-01,\n", ",,7\n",
                          "Note: new,2023-02-01,5\n", "West,NA,NA\n", "West,soon,many\n"}) {
    for (const CsvRequest& request : series_requests()) {
      const Frame frame = read(clean + row, request);
      EXPECT_EQ(frame.rows, 7) << row;
      EXPECT_THAT(frame.warnings, IsEmpty()) << row;
    }
  }
  EXPECT_EQ(read("film,year\nAlien: Covenant,2017\nUp,2009\nDune: Part Two,\n").rows, 3);
  EXPECT_EQ(read("word\nyes\nno\nword\n\nNote: none of these\n").rows, 4);
  EXPECT_EQ(show(read("x\n1\n2\noops\n")), "x=1|2|!oops");
  for (const std::string& rows : {"West,2023-0"s, "West;2023-02-01;5\n"s, "West,2023-02-01,5,6\n"s,
                                  "Source: ours\nWest,2023-02-01,5\n"s, repeat("and so on\n", 201)})
    EXPECT_THAT(refusal(clean + rows, naming({"y"})), HasSubstr("line 8: it has")) << rows;
}

TEST(Csv, KeepsAFirstOrLastRowWhoseNameReadsLikeANote) {
  const std::string header = "title,genre,minutes,y\n";
  std::string rows;
  for (int i = 0; i < 8; ++i) rows += fmt::format("Film{0},drama,9{0},5.{0}\n", i);
  for (const bool every_row : {false, true}) {
    CsvRequest request = naming({"y"});
    request.every_row = every_row;
    std::vector<std::string> odd{"Alien: Romulus,,,7.1\n",    "Alien: Romulus,sci-fi,,\n",
                                 "Alien: Romulus,,119,\n",    "Source,,,2\n",
                                 "Copyright Blues,,,2\n",     "(none),,,\n",
                                 "Up,A house flies away.,,\n"};
    if (every_row) odd.emplace_back("Mission: Impossible,,,\n");
    for (const std::string& row : odd) {
      for (const std::string& body : {row + rows, rows + row}) {
        const Frame frame = read(header + body, request);
        EXPECT_EQ(frame.rows, 9) << body;
        EXPECT_THAT(frame.warnings, IsEmpty()) << body;
      }
    }
    EXPECT_EQ(read(header + rows + "Source: the studios,,,\n", request).rows, 8);
  }
}

TEST(Csv, TellsAFooterFromANewSeriesByTheRolesOfTheColumns) {
  CsvRequest request = series_requests()[1];
  request.ids = {"id"};
  request.times = {"t"};
  request.targets = {"y"};
  const std::string north = "id,t,y\n" + series_rows("North");
  const std::string clean = north + series_rows("South");
  for (const char* footer : {"Printed,2023-03-15,\n", "\nStand,2023-01-07,\n", "TRL,20230301,12\n",
                             "EOF,,\n", "p Provisional,,\nSchnitt,,2.5\n", "# end, of file, 3\n",
                             "By,jsmith,2024-01-31 10:00\n", "TRAILER,12\n", ",,0\n"}) {
    expect_same_table(clean + footer, clean, request);
    EXPECT_THAT(read(clean + footer, request).warnings, ElementsAre(HasSubstr("left out")));
  }
  for (const char* row : {"West,2023-01-06,5\n", "West,2023-01-07,5\n", "North,2023-03-15,\n",
                          "North,,5\n", "North,2023-03-15,5\n"}) {
    const Frame frame = read(clean + row, request);
    EXPECT_EQ(frame.rows, 13) << row;
    EXPECT_THAT(frame.warnings, IsEmpty()) << row;
  }
  EXPECT_EQ(read(clean + "East,,1\nWest,2023-01-06,5\n", request).rows, 14);
  for (const char* doubtful : {"Balance,2023-01-06,1234.5\n", "West,2023-01-06,\n"}) {
    const Frame frame = read(clean + doubtful, request);
    EXPECT_EQ(frame.rows, 13);
    EXPECT_THAT(frame.warnings, ElementsAre(AllOf(HasSubstr("line 14"), HasSubstr("as data"))));
  }
  EXPECT_THAT(refusal(clean + "Closing balance,2023-03-15,1234.5\n", request),
              HasSubstr("line 14: 'Closing balance' has just this row"));

  const std::string title = "Account,12345,\nFrom,2023-01-01,\nBalance,2023-01-01,500\n";
  const std::string second = title + "id,t,y\n" + series_rows("South");
  expect_same_table(north + second, clean, request);
  expect_same_table(title + north + second, clean, request);
}

TEST(Csv, LeavesOutARowOfMeansOrCounts) {
  const std::string clean = "id,t,y\n" + series_rows("North") + "South,2023-01-01,1.25\n";
  for (const char* footer : {"Average,,2.75\n", "Mean,all,2.750\nMax,all,5.5\n", "Count,,7\n",
                             "Count:,all,7\n", ",,0\n"})
    expect_same_table(clean + footer, clean, {});
  expect_same_table(clean + "South,2023-01-02,1\nSchnitt,,2.531\n", clean + "South,2023-01-02,1\n",
                    {});
  for (const char* row : {"Average,2023-01-01,4\n", "West,,2.75\n", "West,,7\n", "West,,0\n"})
    EXPECT_EQ(read(clean + row).rows, 8) << row;
}

TEST(Csv, ReadsTheLayoutsOfLoggersAndAgencies) {
  const std::string days = "2023-01-01,1.5\n2023-01-02,2.5\n2023-01-03,4.5\n";
  const CsvRequest request = naming({"t", "y"});
  expect_same_table("TOA5,CR1000\nt,y\nTS,degC\n,Avg\n" + days, "t,y\n" + days, request);
  expect_same_table("t,y\n20d,14n\n" + days, "t,y\n" + days, request);
  std::string years;
  for (int i = 0; i < 12; ++i) years += fmt::format("{},{}.5\n", 1990 + i, i);
  expect_same_table(
      "t,y\nCDID,D7G7\nSource dataset ID,MM23\nPreUnit,\nUnit,%\nRelease date,17-01-2024\n"
      "Next release,14 February 2024\nImportant notes,\n" +
          years + "\nFootnotes:\n1,Revised\n2,Provisional\n",
      "t,y\n" + years, request);
}

TEST(Csv, ReadsFilesThatWereJoined) {
  const std::string header = "id,t,y\n";
  const std::string north = series_rows("North");
  const std::string south = series_rows("South");
  const std::string clean = header + north + south;
  const std::string unended = north.substr(0, north.size() - 1);
  const std::vector<std::vector<std::string>> files{
      {header, north, header, south},
      {header, header, north, "\n,,\n", header, south, header},
      {header, north, "\uFEFF\"id\",\"t\",\"y\"\r\n", south},
      {header, north, "id, T , Y,\n", south},
      {header, unended, header, south},
      {"\uFEFF", header, unended, "\uFEFF", header, south},
      {"Sales\n\n", header, unended, "Sales\n\n", header, south},
      {header, north, "Source: ours", header, south, "Source: ours"},
      {"North\nAs of,2023-02-01\n", header, north, "(6 rows)\nSouth\nAs of,2023-02-02\n", header,
       south},
      {header, ",,EUR\n", north, header, ",,EUR\n", south}};
  for (const auto& parts : files) {
    const std::string file = fmt::format("{}", fmt::join(parts, ""));
    for (const CsvRequest& request : series_requests()) expect_same_table(file, clean, request);
  }
  const Frame frame = read(header + north + header + south);
  EXPECT_THAT(frame.notes, Contains("1 repeated header skipped"));
  EXPECT_THAT(frame.warnings, IsEmpty());
  EXPECT_EQ(frame.place(6), "line 9");

  const std::string total = "Total,,18\nSource: ours\n";
  expect_same_table(header + north + total + header + south + total, clean, {});
  expect_same_table(header + north + header + south + ",,36\n", clean, {});
  EXPECT_EQ(show(read("n,x\n1,2\n2,2\nTotal,4\nn,x\n3,1\n4o,2\n5,3\n")),
            "n=1|2|3|!4o|5;x=2|2|1|2|3");
  EXPECT_EQ(show(read("1,2\n\uFEFF3,4\n")), "column1=1|3;column2=2|4");
  EXPECT_EQ(show(read("0,1\n5,6\n0,1\n", naming({"1"}))), "0=5|0;1=6|1");
  const Frame words = read("a,b\nx,y\na,b\nz,w\n");
  EXPECT_EQ(show(words), "a='x'|'z';b='y'|'w'");
  EXPECT_THAT(words.warnings, ElementsAre(HasSubstr("line 3: 'a,b' looks like the header again")));
}

TEST(Csv, RefusesASecondHeaderThatDiffers) {
  const std::string first = "id,t,y\n" + series_rows("North");
  for (const char* second : {"t,id,y\n2023-01-01,South,1\n", "id,t,sales\nSouth,2023-01-01,1\n",
                             "k,id,t,y\n1,South,2023-01-01,1\n", "id,y\nSouth,1\n"}) {
    for (const CsvRequest& request : series_requests())
      EXPECT_THAT(refusal(first + second, request), HasSubstr("line 8: a second header")) << second;
  }
  EXPECT_THAT(refusal("a,b\nx,y\nb,a\ny,x\n"),
              HasSubstr("columns 'b', 'a', but the first has 'a', 'b'"));
  EXPECT_THAT(refusal("id,2019,2020\nx,5,3\nid,2021,2022\nx,4,1\n", naming({"id"})),
              HasSubstr("a second header"));
}

TEST(Csv, FindsAJoinWhereverABlockEndsOnAnyNumberOfThreads) {
  // The first block is the 4 KiB that show the format, and 256 KiB more.
  const std::string row = std::string(1000, 'x') + ",2023-01-01,1.5\n";
  const std::string join = ",,\nConfidential,,\n(many rows)\nid,t,y\n,,EUR\n";
  for (const CsvRequest& request : {series_requests()[1], series_requests()[3]}) {
    for (const std::size_t shift : {0, 3, 18, 30, 37, 43, 5000}) {
      std::string file = "id,t,y\n" + repeat(row, 250);
      file += std::string((260 << 10) - shift - file.size() - 16, 'y') + ",2023-01-01,1.5\n";
      file += join + repeat(row, 300) + "t,id,y\n";
      EXPECT_THAT(refusal(file, request), HasSubstr("line 558: a second header")) << shift;
      file.replace(file.size() - 7, 7, "id,t,y\n" + row + "End of report\n");
      const Frame frame = read(file, request, 3);
      EXPECT_EQ(frame.rows, 552) << shift;
      EXPECT_EQ(frame.columns[0].texts.size(), 2) << shift;
      EXPECT_EQ(frame.place(251), "line 258") << shift;
    }
  }
}

TEST(Csv, LeavesOutUnitsUnderTheHeader) {
  const std::string rows = series_rows("North");
  for (const char* units :
       {",,EUR\n", ",,-\n", "name,date,m2\n", "[text],[date],[1000 t]\n", "--,--,--\n",
        "# as of today\n,,%\n", "text,date,float\n-,-,\u00B0C\n"}) {
    for (const CsvRequest& request : series_requests()) {
      expect_same_table("id,t,y\n"s + units + rows, "id,t,y\n" + rows, request);
      EXPECT_THAT(read("id,t,y\n"s + units + rows, request).warnings,
                  ElementsAre(AllOf(HasSubstr("line 2"), HasSubstr("units"))));
    }
  }
  EXPECT_EQ(show(read("Where,How much\nid,y\n,kg\na,1\nb,2\n", naming({"y"}))), "id='a'|'b';y=1|2");
  for (const char* row : {"North,soon,many\n", "West,2023-01-01,kg\n", "West,,oops\n", ",,inf\n",
                          ",,true\n", ",,<0.5\n", "NA,NA,NA\n", "West,-,-\n"})
    EXPECT_EQ(read("id,t,y\n"s + row + rows).rows, 7) << row;
}

}  // namespace
}  // namespace shoal::test
