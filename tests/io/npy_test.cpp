#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "io/npy/npy_file.h"
#include "support/arrays.h"
#include "support/files.h"

namespace shoal::test {
namespace {

class Npy : public testing::Test {
 protected:
  static std::string from_numpy(std::string_view name) {
    return read_file(source_file(fmt::format("tests/fixtures/npy/{}.npy", name)));
  }
  static std::string with_header(const std::string& text, std::string_view data) {
    return fmt::format("{}\x01{}{}{}{}{}", kNpyMagic, '\0', static_cast<char>(text.size()), '\0',
                       text, data);
  }
  static std::string of_type(std::string_view type, std::string_view cell) {
    return with_header(
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': (1,), }}\n", type), cell);
  }

  Frame read(const std::string& bytes, const MissingMarks& marks = {}) const {
    ThreadPool pool(1);
    Meter meter;
    return read_npy(folder.write_anew("a.npy", bytes), marks, pool, meter);
  }
  std::string refusal(const std::string& bytes) const {
    return error_of([&] { read(bytes); });
  }

  Folder folder;
};

TEST_F(Npy, ReadsNumPysVersionsOrdersAndTypesAlike) {
  for (const char* name : {"uint8", "fortran_version2", "big_endian_version3", "float64"}) {
    const Frame frame = read(from_numpy(std::string("numbers_") + name));
    ASSERT_EQ(frame.rows, 2) << name;
    ASSERT_EQ(frame.array, (std::vector<Index>{3, 4})) << name;
    EXPECT_NE(frame.mapped(), nullptr);
    for (int i = 0; i < 24; ++i) EXPECT_EQ(frame.columns[i % 12].number(i / 12), i) << name;
  }
}

TEST_F(Npy, WritesTheBytesThatNumPyWrites) {
  std::vector<double> counts(24);
  std::iota(counts.begin(), counts.end(), 0);
  EXPECT_EQ(npy_bytes({2, 3, 4}, counts), from_numpy("numbers_float64"));
}

TEST_F(Npy, KeepsSignsWidthsAndByteOrders) {
  const auto value = [&](const char* type, const std::string& cell) {
    return read(of_type(type, cell)).columns[0].number(0);
  };
  for (const int size : {1, 2, 4, 8}) {
    const std::string cell = "\xFE" + std::string(size - 1, '\xFF');
    EXPECT_EQ(value(fmt::format("<i{}", size).c_str(), cell), -2);
    EXPECT_EQ(value(fmt::format("<u{}", size).c_str(), cell), std::ldexp(1, 8 * size) - 2);
    EXPECT_EQ(value(fmt::format(">i{}", size).c_str(), {cell.rbegin(), cell.rend()}), -2);
  }
  EXPECT_EQ(value("|b1", "\x01"), 1);
  EXPECT_EQ(value(">f4", {"\x3F\xC0\0\0", 4}), 1.5);
  const Frame halves = read(from_numpy("halves"));
  EXPECT_EQ(halves.columns[0].number(0), -2.5);
  EXPECT_EQ(halves.columns[0].number(1), 0x1p-24);
  EXPECT_EQ(halves.columns[0].number(2), 65504);
  EXPECT_EQ(halves.columns[0].missing, 1);
}

TEST_F(Npy, ReadsTextAndOtherWritersHeaders) {
  const Frame words = read(from_numpy("words"));
  EXPECT_EQ(words.columns[0].text(1), "żółw");
  EXPECT_EQ(words.columns[0].text(2), "007");
  EXPECT_EQ(read(of_type("|S4", {"ab\0\0", 4})).columns[0].text(0), "ab");
  const Frame odd =
      read(with_header(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "\x05\x06"));
  EXPECT_EQ(odd.columns[1].number(0), 6);
}

TEST_F(Npy, FindsMissingMarksAndInfinities) {
  const Frame frame = read(npy_bytes({2, 2}, {-999, 1, NAN, INFINITY}), MissingMarks({"-999"}));
  EXPECT_EQ(frame.columns[0].missing, 2);
  EXPECT_TRUE(std::isnan(frame.columns[0].number(0)));
  EXPECT_EQ(frame.columns[1].bad_cell.value_or(BadCell{}).row, 1);
}

TEST_F(Npy, FindsAMarkThatAFloatHasRounded) {
  const auto is_missing = [&](float cell, const std::string& mark) {
    const std::string bytes = of_type("<f4", {reinterpret_cast<const char*>(&cell), sizeof cell});
    return std::isnan(read(bytes, MissingMarks({mark})).columns[0].number(0));
  };
  EXPECT_TRUE(is_missing(-999.9F, "-999.9"));
  EXPECT_TRUE(is_missing(1e20F, "1e20"));
  EXPECT_TRUE(is_missing(-3.4028235e38F, "-3.4028235e38"));
  EXPECT_FALSE(is_missing(-999.8F, "-999.9"));
  EXPECT_FALSE(is_missing(1e8F, "99999999"));
}

TEST_F(Npy, RefusesByNameWhatItCannotRead) {
  const std::string whole = from_numpy("numbers_uint8");
  for (std::size_t size = 0; size < whole.size(); size += size < 12 ? 1 : 23)
    EXPECT_THAT(refusal(whole.substr(0, size)), testing::HasSubstr("cut off")) << size;
  const std::vector<std::pair<std::string, const char*>> cases{
      {whole + whole, "a file of its own"},
      {from_numpy("objects"), "pickled"},
      {from_numpy("records"), "structured"},
      {of_type("<c8", "12345678"), "complex"},
      {of_type("<M8[s]", "12345678"), "times"},
      {of_type("", ""), "unusual"},
      {of_type("|S4", "caf\xE9"), "row 0: the bytes 'caf\\xe9' are not valid UTF-8"},
      {gzip(whole), "gunzip"},
      {"PK\x03\x04", "savez"},
      {"\x80\x04", "pickle"},
      {"a,b\n1,2\n", "CSV"},
      {"\x93NUMPY\x04\x01", "version 4"},
      {npy_bytes({}, {1}), "single value"},
      {npy_bytes({0, 3}, {}), "empty"},
      {npy_bytes({Index{1} << 62, 4}, {}), "cut off"},
      {npy_bytes({-1}, {}), "damaged"},
      {with_header("{'descr': '<f8', 'shape': (1,)}", "12345678"), "damaged"},
      {with_header("{'descr': '<f8", ""), "damaged"}};
  for (const auto& [bytes, words] : cases) EXPECT_THAT(refusal(bytes), testing::HasSubstr(words));
}

}  // namespace
}  // namespace shoal::test
