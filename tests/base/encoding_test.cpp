#include "base/encoding.h"

#include <gtest/gtest.h>

namespace shoal::test {
namespace {

using namespace std::string_view_literals;

/// Given `piece` bytes at a time. A ? follows the text if some were left.
std::string decoded(const char* encoding, std::string_view bytes, std::size_t piece) {
  TextDecoder decoder(encoding);
  std::string text;
  std::string waiting;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    waiting += bytes.substr(at, piece);
    std::string_view rest = waiting;
    if (!decoder.append(rest, text)) return text + "?";
    waiting = std::string(rest);
  }
  decoder.finish(text);
  return waiting.empty() ? text : text + "?";
}

// The bytes are those that Python's codecs give.
TEST(TextDecoder, GivesTheSameTextInPiecesOfAnySize) {
  for (const std::size_t piece : {1, 2, 3, 100}) {
    EXPECT_EQ(decoded("cp1252", "\x80 caf\xE9", piece), "€ café");
    EXPECT_EQ(decoded("ISO-8859-2", "\xB3\xF3\x64\xBC", piece), "łódź");
    EXPECT_EQ(decoded("cp932", "a\x93\x8C\x8B\x9E,", piece), "a東京,");
    EXPECT_EQ(decoded("gbk", "\xCF\xFA\xCA\xDB", piece), "销售");
    EXPECT_EQ(decoded("utf-16le", "a\0\x3D\xD8\x00\xDE"sv, piece), "a😀");
    EXPECT_EQ(decoded("utf-16be", "\0a\xD8\x3D\xDE\x00"sv, piece), "a😀");
    EXPECT_EQ(decoded("utf-32be", "\0\x01\xF6\x00"sv, piece), "😀");
  }
}

TEST(TextDecoder, StopsAtWhatIsNotValid) {
  for (const std::size_t piece : {1, 100}) {
    EXPECT_EQ(decoded("cp932", "a\x93\x8C\x93\x20,b", piece), "a東?");
    EXPECT_EQ(decoded("cp932", "a\x93", piece), "a?");
    EXPECT_EQ(decoded("utf-16le", "a\0\x3D\xD8z\0"sv, piece), "a?");
    EXPECT_EQ(decoded("utf-32le", "\0\0\x11\0"sv, piece), "?");
  }
}

}  // namespace
}  // namespace shoal::test
