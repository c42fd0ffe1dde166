#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "io/csv/csv_reader.h"
#include "io/csv/csv_writer.h"
#include "support/files.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Frame read(const std::string& bytes, const CsvRequest& request = {}, int threads = 2) {
  ThreadPool pool(threads);
  Meter meter;
  return read_csv(Folder().write("t.csv", bytes), request, pool, meter);
}

/// "name=1|2;name='a'|'b'", with `?` for a missing number and `!` before a bad one.
std::string show(const Frame& frame) {
  std::vector<std::string> columns;
  for (const Column& column : frame.columns) {
    std::vector<std::string> cells;
    for (Index row = 0; row < frame.rows && column.kind != Column::Kind::skipped; ++row) {
      if (column.kind == Column::Kind::text) {
        cells.push_back(fmt::format("'{}'", column.text(row)));
      } else if (column.bad_cell && column.bad_cell->row == row) {
        cells.push_back("!" + column.bad_cell->text);
      } else {
        const double value = column.numbers[row].value();
        cells.push_back(std::isnan(value) ? "?" : format_number(value));
      }
    }
    columns.push_back(fmt::format("{}={}", column.name, fmt::join(cells, "|")));
  }
  return fmt::format("{}", fmt::join(columns, ";"));
}

std::string refusal(const std::string& bytes, const CsvRequest& request = {}) {
  return error_of([&] { read(bytes, request); });
}

/// Of Latin-1 text.
std::string utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

std::string repeat(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

CsvRequest naming(std::vector<std::string> names) {
  CsvRequest request;
  request.as_found = std::move(names);
  return request;
}

CsvRequest encoded_in(const char* encoding) {
  CsvRequest request;
  request.encoding = encoding;
  return request;
}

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

TEST(Csv, ReadsOneTableHoweverItWasSaved) {
  const std::string plain = "name,x,n\ncaf\u00E9,1.5,1200\ntea,-2.25,NA\nmilk,3,7\n";
  const std::string latin = "name,x,n\r\ncaf\xE9,1.5,1200\r\ntea,-2.25,NA\r\nmilk,3,7\r\n";
  const std::vector<std::string> files{
      plain,
      "\xEF\xBB\xBF" + plain,
      gzip(plain),
      gzip(plain) + std::string(512, '\0'),
      gzip(plain.substr(0, 15)) + gzip(plain.substr(15)),
      "\xFF\xFE" + utf16(latin, false),
      "\xFE\xFF" + utf16(latin, true),
      gzip("\xFF\xFE" + utf16(latin, false)),
      "name,x,n\rcafe\u0301,1.5,1200\rtea,-2.25,?\rmilk,3,7",
      "name\tx\tn\ncaf\u00E9\t1.5\t1200\ntea\t-2.25\t\nmilk\t3\t7\n",
      "name;x;n\ncaf\u00E9;1,5;1.200\ntea;-2,25;\nmilk;3;7\n;;\n;;\n",
      "sep=|\nname|x|n\ncaf\u00E9|1.5|1200\ntea|-2.25|null\nmilk|3|7\n",
      "\"name\",\"x\",\"n\"\n\"caf\u00E9\",\"1.5\",\"1,200\"\n\"tea\",\"-2.25\",\"\"\n\"milk\","
      "\"3\",\"7\"\n",
      "name,x,n\ncaf\u00E9,\"1,5\",1200\ntea,\"-2,25\",N/A\nmilk,3,7\n",
      "name , x , n \n caf\u00E9 , 1.5 , 1200 \n \"tea\" , -2.25 , ? \nmilk, 3, 7\n",
      "Prices, 2020\n\nname,x,n\n\ncaf\u00E9,1.5,1200\n   \ntea,-2.25,NaN\n,,\nmilk,3e0,7\n\n\n",
      "Report,,\n,,\n# by the "
      "shop\nname,x,n\ncaf\u00E9,1.5,1200,\ntea,-2.25,#N/A,\nmilk,3,7,\nTotal,2.25,1207\n"};
  for (const std::string& file : files) {
    for (const CsvRequest& request : {CsvRequest{}, naming({"n"})}) {
      EXPECT_EQ(show(read(file, request)), "name='caf\u00E9'|'tea'|'milk';x=1.5|-2.25|3;n=1200|?|7")
          << printable(file);
    }
  }
}

TEST(Csv, FollowsStandardQuoting) {
  EXPECT_EQ(show(read("a,b\n\"x, y\",1\n\"say \"\"hi\"\"\",2\n\"two\r\nlines\",3\n5'10\",4\n")),
            "a='x, y'|'say \"hi\"'|'two\nlines'|'5'10\"';b=1|2|3|4");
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

TEST(Csv, ReadsWhatRAndNumPyWrite) {
  EXPECT_EQ(show(read("\"a\" \"y\"\n\"1\" 5.5 2\n\"2\" 6 3\n", naming({"y"}))),
            "column1=1|2;a=5.5|6;y=2|3");
  EXPECT_EQ(show(read("# a y\n1.5e+00 2\n3 4\n", naming({"y"}))), "a=1.5|3;y=2|4");
  EXPECT_EQ(show(read("1.5e+00 2\n3 4\n", naming({"column2"}))), "column1=1.5|3;column2=2|4");
  EXPECT_THAT(refusal("a,y\n1,5,2\n2,5,3\n", naming({"y"})),
              HasSubstr("3 fields but the header has 2"));
}

TEST(Csv, KeepsRowsOfEmptyCellsWhereEachRowIsOwedAnAnswer) {
  CsvRequest request;
  request.every_row = true;
  EXPECT_EQ(show(read("a,b\n1,x\n,\n\n3,y\n,\n", request)), "a=1|?|3;b='x'|''|'y'");
  EXPECT_EQ(show(read("a\n1\n\"\"\n\n3\n\n", request)), "a=1|?|?|3");
}

TEST(Csv, ReadsThreeDecimalsAsThousandsOnlyOnGoodGrounds) {
  CsvRequest request;
  request.skipped = {"list"};
  EXPECT_EQ(show(read("list,a\n\"1,2\",1.234\n", request)), "list=;a=1.234");
  EXPECT_THAT(refusal("list;a\n1,2;1.234\n", request), HasSubstr("--decimal"));
  EXPECT_THAT(refusal("b,a\n\"1,2\",1.234\n"), HasSubstr("--decimal"));
  request.likely_decimal = ',';
  EXPECT_EQ(show(read("b,a\n1,2.125\n", request)), "b=1;a=2.125");
  EXPECT_EQ(show(read("b;a\n1;2.125\n", request)), "b=1;a=2125");
  EXPECT_THAT(refusal("b\ta\n1\t2.125\n", request), HasSubstr("--decimal"));
  request.likely_decimal = '.';
  EXPECT_EQ(show(read("b,a\n1,\"2,125\"\n", request)), "b=1;a=2125");
}

TEST(Csv, KeepsIdsAsTheyAreWritten) {
  CsvRequest request;
  request.as_text = {"ID"};
  EXPECT_EQ(show(read("id,x\n007,1\nNA,2\n7,3\n1e3,4\n", request)),
            "id='007'|'NA'|'7'|'1e3';x=1|2|3|4");
}

TEST(Csv, TellsATypoFromAColumnOfText) {
  EXPECT_EQ(show(read("a,b\n1.5,x\n2.o,y\n3,1\n")), "a=1.5|!2.o|3;b='x'|'y'|'1'");
  EXPECT_EQ(show(read("a,b\n1.5,0\n\"2,5\",0\n3.5,0\ninf,0\n")), "a=1.5|!2,5|3.5|?;b=0|0|0|0");
  EXPECT_EQ(read("n,x\n" + repeat("0,1\n1,1\n2,1\n3+,1\n", 5)).columns[0].kind, Column::Kind::text);
}

TEST(Csv, TakesOtherMarksForMissingValues) {
  CsvRequest request;
  request.missing = MissingMarks({"-999", "n.d."});
  const Frame frame = read("a,b\n-999,1.5\nn.d.,-999.0\n1,NA\n2,2\n", request);
  EXPECT_EQ(show(frame), "a=?|?|1|2;b=1.5|?|!NA|2");
  EXPECT_EQ(frame.columns[0].missing, 2);
}

TEST(Csv, DoesNotGuessBetweenThousandsAndDecimals) {
  EXPECT_THAT(refusal("a;b\n1;2\n1.234;3\n"),
              AllOf(HasSubstr("line 3, column 'a': '1.234'"), HasSubstr("--decimal")));
  EXPECT_THAT(refusal("a,b\n\"1,234\",3\n"), HasSubstr("--decimal"));
  EXPECT_THAT(refusal("a\tb\n" + repeat("1.234\t0.5\n", 9) + "1,5\t0.5\n"), HasSubstr("--decimal"));
  CsvRequest request;
  request.decimal = ',';
  EXPECT_EQ(show(read("a;b\n1.234;3\n", request)), "a=1234;b=3");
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

TEST(Csv, KeepsAColumnOfTruthsWhereNumbersAreNeededButNoTruthAmongNumbers) {
  CsvRequest request;
  request.as_numbers = {"a", "b"};
  EXPECT_EQ(show(read("a,b\nTrue,0.5\n,TRUE\nfalse,2\n", request)),
            "a='True'|''|'false';b=0.5|!TRUE|2");

  // In blocks after the first, too.
  const Frame late = read("a,b\n" + repeat(",1\n", 200'000) + "true,TRUE\n", request);
  EXPECT_EQ(late.columns[0].text(200'000), "true");
  EXPECT_TRUE(late.columns[1].bad_cell);
}

TEST(Csv, RefusesABrokenFileWithTheCause) {
  const std::string zipped = gzip("a,b\n" + repeat("1,2\n3,4\n", 50));
  std::string damaged = zipped;
  damaged[damaged.size() - 6] ^= 1;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,b,c\n1,2,3\n4;5;6\n7,8,9\n", "t.csv, line 3: it has 1 field but the header has 3"},
      {"a,b\n1,2\n\n3,4,5\n", "line 4: it has 3 fields but the header has 2"},
      {"a,b,a\n1,2,3\n", "columns 1 and 3 are both named 'a'"},
      {"a,b\n1,2\n\"x,3\n4,5\n", "line 3: a quote opens here and is never closed"},
      {"a,b\n1,2\n\"x,3\n\"y\",5\n", "line 3: a quote opens here"},
      {"", "empty"},
      {"a,b\n", "no rows"},
      {zipped.substr(0, zipped.size() - 3), "cut off"},
      {zipped + zipped.substr(0, 20), "cut off"},
      {damaged, "damaged gzip file (incorrect data check)"},
      {"\xFF\xFE" + utf16("a,b\n1,2\n", false) + "3", "not valid UTF-16LE"},
      {"\x7F"
       "ELF\0\0\0\0\0\0\n"s,
       "not a text file"}};
  for (const auto& [file, cause] : cases) EXPECT_THAT(refusal(file), HasSubstr(cause));
}

TEST(Csv, ReadsBytesFromAnySource) {
  const std::string file = "\xFF\xFE" + utf16("a,b\r\n\xE9,1\r\nx,2", false);
  std::size_t at = 0;
  const auto one_byte = [&](std::span<char> room) -> std::size_t {
    return at < file.size() ? file.copy(room.data(), 1, at++) : 0;
  };
  ThreadPool pool(2);
  Meter meter;
  const Frame frame =
      read_csv({.name = "it", .read = one_byte, .packaging = "zip"}, {}, pool, meter);
  EXPECT_EQ(show(frame), "a='\u00E9'|'x';b=1|2");
  EXPECT_EQ(frame.source, "it");
  EXPECT_THAT(frame.notes, ElementsAre("zip", "UTF-16LE", "separated by commas"));
}

TEST(Csv, ConvertsTheEncodingThatIsNamed) {
  const auto cell = [](const std::string& bytes, const char* encoding) {
    return std::string(read("id|y\n" + bytes + "|1\n", encoded_in(encoding)).columns[0].text(0));
  };
  EXPECT_EQ(cell("caf\xE9 \x80\xA0", "cp1252"), "caf\u00E9 \u20AC");
  EXPECT_EQ(cell("\xCE\xEC\xF1\xEA", "CP1251"), "\u041E\u043C\u0441\u043A");
  EXPECT_EQ(cell("\x93\x8C\x83\x7C", "shift_jis"), "\u6771\u30DD");  // Its last byte is '|'.
  EXPECT_EQ(cell("caf\u00E9", "utf-8"), "caf\u00E9");
  EXPECT_EQ(show(read(utf16("a,b\n\xE9,1\n", true), encoded_in("utf-16be"))), "a='\u00E9';b=1");
  // The converter holds a letter back until it sees that no accent follows.
  EXPECT_EQ(show(read("y,id\n1,\xE0", encoded_in("cp1255"))), "y=1;id='\u05D0'");
  EXPECT_THROW(read("a,b\n1,2\n", encoded_in("klingon")), UsageError);
}

#ifndef _WIN32  // It has no encodings with shifts.
TEST(Csv, ConvertsCharactersAndShiftsThatStraddleBlocks) {
  const Frame frame =
      read("id,y\n" + repeat("\x1B$BEl5~\x1B(B,1\n", 50'000), encoded_in("iso-2022-jp"));
  EXPECT_EQ(frame.rows, 50'000);
  EXPECT_EQ(frame.columns[0].texts.size(), 1);
  EXPECT_EQ(frame.columns[0].text(0), "\u6771\u4EAC");
}
#endif

TEST(Csv, ObeysAByteOrderMarkAndSaysIfItOverrulesTheRequest) {
  const std::string wide = "\xFF\xFE" + utf16("a,b\n\xE9,1\n", false);
  for (const std::string& file : {wide, "\uFEFFa,b\n\u00E9,1\n"s}) {
    const Frame frame = read(file, encoded_in("cp1252"));
    EXPECT_EQ(show(frame), "a='\u00E9';b=1");
    EXPECT_THAT(frame.warnings, ElementsAre(HasSubstr("and not as --encoding cp1252")));
  }
  EXPECT_THAT(read(wide, encoded_in("utf-16")).warnings, IsEmpty());
  EXPECT_THAT(read(wide, encoded_in("UTF-16LE")).warnings, IsEmpty());
  EXPECT_THAT(read("\uFEFFa,b\nx,1\n", encoded_in("utf8")).warnings, IsEmpty());
}

TEST(Csv, RefusesInvalidTextWithItsLine) {
  const std::string many = "a,b\r\n" + repeat(std::string(100, 'x') + ",1\r\n", 6000);
  const std::vector<std::tuple<std::string, CsvRequest, std::string>> cases{
      {"a,b\nx,1\ncaf\xE9,2\n", {}, "line 3: 'caf\\xe9' is not valid UTF-8"},
      {"Title\na,\xE9\nx,1\n", {}, "line 2: '\\xe9'"},
      {"a,b\n\"x\ny\",1\nz,2\xA0\nz,3\n", {}, "line 4: '2\\xa0'"},
      {"a,b\nx,1\ny,2\n\xA9 ours\n", {}, "line 4:"},
      {"a,b\n\xED\xA0\x80,1\n", {}, "line 2:"},
      {"\uFEFFa,b\n\xE9,1\n", encoded_in("cp1252"), "UTF-8, which the file's byte-order mark"},
      {many + "\xE9,1\r\n", {}, "line 6002:"},
      {"\x81,b\n", encoded_in("cp1252"), "line 1:"},
      {"a,b\rx,1\ry\x81,2\r", encoded_in("cp1252"), "line 3: '\\x81,' is not valid cp1252"},
      {many + "y\x81,1\r\nx,1\r\n", encoded_in("cp1252"), "line 6002:"},
      {"a,b\n1,x\n2,\x93", encoded_in("shift_jis"), "line 3:"},
      {utf16("a,b\n1,2\n", false), {}, "--encoding utf-16le"}};
  for (const auto& [file, request, cause] : cases)
    EXPECT_THAT(refusal(file, request), AllOf(HasSubstr(cause), HasSubstr("--encoding")));

  CsvRequest request;
  request.skipped = {"a"};
  EXPECT_EQ(show(read("a,b\ncaf\xE9,1\n", request)), "a=;b=1");
  EXPECT_THAT(error_of([] { Column().add_text("caf\xE9"); }), HasSubstr("not valid UTF-8"));
}

TEST(Csv, DropsWhiteSpaceAroundACell) {
  EXPECT_EQ(show(read("\"n\n\",t,w\n\"1.5\r\n\r\n\",\"\n2020-01-31\r\",\"\tx\n\"\t\n"
                      "\u30002\u2009,2020-02-01\f,\u00A0x\u200B\n\"\n\",2020-02-02,\"x\ny\"\n")),
            "n=1.5|2|?;t='2020-01-31'|'2020-02-01'|'2020-02-02';w='x'|'x'|'x\ny'");
  EXPECT_EQ(show(read("a,b\nx\0,1\n"s)), "a='x';b=1");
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

TEST(Csv, TakesPythonsNamesForEncodingsAndGuessesNoByteOrder) {
  EXPECT_EQ(show(read("a\n\xE9\n", encoded_in("latin-1"))), "a='\u00E9'");
  for (const char* file : {"a\n\u00E9\n", "\uFEFFa\n\u00E9\n"}) {
    const Frame frame = read(file, encoded_in("utf-8-sig"));
    EXPECT_EQ(show(frame), "a='\u00E9'");
    EXPECT_THAT(frame.warnings, IsEmpty());
  }
  EXPECT_THAT(refusal(utf16("a\n1\n", true), encoded_in("utf-16")),
              HasSubstr("give utf-16le or utf-16be"));
  EXPECT_THAT(refusal("\n"), testing::EndsWith("it is empty"));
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

TEST(Csv, RefusesOtherFormatsByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"([{"a":1,"b":2},{"a":3,"b":4}])", "is JSON,"},
      {"\uFEFF[\n  {\n    \"a\": 1\n  }\n]\n", "is JSON,"},
      {gzip("{\"a\": 1}\n{\"a\": 2}\n"), "is JSON Lines,"},
      {"\xFF\xFE" + utf16("<?xml version=\"1.0\"?>\n<rows>", false), "is XML,"},
      {"<rows><row a=\"1\"/>\n", "is XML,"},
      {"\n<!DOCTYPE html>\n", "is HTML,"},
      {"<table border=1>\n<tr><td>1,5</td></tr>\n", "is HTML,"},
      {"%PDF-1.7\n", "a PDF document"},
      {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "(.xls)"},
      {"SQLite format 3\0"s, "an SQLite database"},
      {"BZh51AY&SY", "bzip2"},
      {"\xFD\x37zXZ\0"s, "xz"},
      {"\x28\xB5\x2F\xFD", "zstd"},
      {"7z\xBC\xAF\x27\x1C", "a 7z archive"},
      {gzip("a.csv" + std::string(252, '\0') + "ustar"), "a tar archive"},
      {gzip("PK\x03\x04"), "Excel workbook"}};
  for (const auto& [file, what] : cases) EXPECT_THAT(refusal(file), HasSubstr(what));
  EXPECT_EQ(show(read("<DATE>,<CLOSE>\n1,2\n")), "<DATE>=1;<CLOSE>=2");
  EXPECT_EQ(show(read("[id],[y]\n1,2\n")), "[id]=1;[y]=2");
  CsvRequest request;
  request.header_line = 2;
  EXPECT_EQ(show(read("{\"made\": 2020}\na,b\n1,2\n", request)), "a=1;b=2");
}

TEST(Csv, SettlesAColumnLateInALargeFile) {
  constexpr int kRows = 100'000;
  const Frame frame = read("a;b;c\n" + repeat("1;;5\n", kRows) + "\n2,5;word;oops\n");
  ASSERT_EQ(frame.rows, kRows + 1);
  EXPECT_EQ(frame.columns[0].numbers.back().value(), 2.5);
  EXPECT_EQ(frame.columns[1].text(0), "");
  EXPECT_EQ(frame.columns[1].text(kRows), "word");
  EXPECT_THAT(frame.locate(frame.columns[2].bad_cell.value().row, frame.columns[2]),
              HasSubstr("line 100003, column 'c'"));
  EXPECT_THAT(refusal("a,b\r\n" + repeat("1,2\r\n", 3 * kRows) + "1\r\n"),
              HasSubstr("line 300002:"));
}

TEST(Csv, QuotedLineBreaksMayStraddleBlocksOnAnyNumberOfThreads) {
  constexpr int kRows = 30'000;
  std::string file = "n,text,x\n";
  const auto text_of = [](int row) {
    return fmt::format("{}\n1,2,3\n,{}", row % 7, repeat("\nlong", row == 9000 ? 120'000 : 1));
  };
  for (int row = 0; row < kRows; ++row)
    file += fmt::format("{},\"{}\",{}\n", row, text_of(row), row % 2 == 0 ? "0.5" : "");
  for (const int threads : {1, 4}) {
    const Frame frame = read(file, {}, threads);
    ASSERT_EQ(frame.rows, kRows);
    EXPECT_EQ(frame.columns[1].texts.size(), 8);
    EXPECT_EQ(frame.columns[2].missing, kRows / 2);
    for (int row = 0; row < kRows; ++row) {
      ASSERT_EQ(frame.columns[0].numbers[row].value(), row);
      ASSERT_EQ(frame.columns[1].text(row), text_of(row));
    }
  }
}

TEST(Csv, ReadsBackAnyTextThatItWrote) {
  for_all([] {
    const auto cell = rc::gen::container<std::string>(rc::gen::elementOf("ab,;\"\n \t'1"s));
    const auto pool = *rc::gen::container<std::vector<std::string>>(5, rc::gen::resize(30, cell));
    Frame frame;
    frame.rows = *rc::gen::inRange(1, 40);
    CsvRequest request;
    for (const char* name : {"first", "second"}) {
      request.as_text.emplace_back(name);
      Column& column = frame.columns.emplace_back(Column{.name = name, .kind = Column::Kind::text});
      for (Index row = 0; row < frame.rows; ++row)
        column.codes.push_back(column.add_text(*rc::gen::elementOf(pool) + "z"));
    }
    std::string file;
    write_csv(frame, [&](std::string_view piece) { file += piece; });
    RC_ASSERT(show(read(file, request)) == show(frame));
  });
}

TEST(Csv, ReadsOrRefusesAnyBytes) {
  for_all([] {
    const auto bytes =
        *rc::gen::container<std::string>(rc::gen::elementOf("1.,;\"\n\r \t-ae\0\xFF"s));
    const std::string error = error_of([&] {
      const Frame frame = read(bytes);
      for (const Column& column : frame.columns)
        RC_ASSERT(std::ssize(column.numbers) + std::ssize(column.codes) == frame.rows);
    });
    RC_ASSERT(error == "no error" || error.find("t.csv") != std::string::npos);
  });
}

TEST(Csv, WritesNoFormulaAndNoEmptyLine) {
  Frame frame;
  Column& column = frame.columns.emplace_back(Column{.name = "@id", .kind = Column::Kind::text});
  for (const char* text : {"=1+2", "-5", "-", "", "+A1,B"})
    column.codes.push_back(column.add_text(text));
  frame.rows = 5;
  std::string file;
  write_csv(frame, [&](std::string_view piece) { file += piece; });
  EXPECT_EQ(file, "'@id\n'=1+2\n-5\n-\n\"\"\n\"'+A1,B\"\n");
}

}  // namespace
}  // namespace shoal::test
