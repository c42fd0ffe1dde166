#include "support/csv.h"

#include <gmock/gmock.h>

#include "io/csv/csv_writer.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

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

TEST(Csv, DropsWhiteSpaceAroundACell) {
  EXPECT_EQ(show(read("\"n\n\",t,w\n\"1.5\r\n\r\n\",\"\n2020-01-31\r\",\"\tx\n\"\t\n"
                      "\u30002\u2009,2020-02-01\f,\u00A0x\u200B\n\"\n\",2020-02-02,\"x\ny\"\n")),
            "n=1.5|2|?;t='2020-01-31'|'2020-02-01'|'2020-02-02';w='x'|'x'|'x\ny'");
  EXPECT_EQ(show(read("a,b\nx\0,1\n"s)), "a='x';b=1");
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
