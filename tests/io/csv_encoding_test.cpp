#include <gmock/gmock.h>

#include "support/csv.h"

namespace shoal::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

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

}  // namespace
}  // namespace shoal::test
