#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "io/encog/egb_file.h"
#include "support/encog.h"
#include "support/files.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Egb : public testing::Test {
 protected:
  Frame map_file(const std::string& path, const MissingMarks& marks = {}) {
    Meter meter;
    return read_egb(path, marks, pool, meter);
  }
  Frame read(const std::string& bytes, const MissingMarks& marks = {}) {
    return map_file(folder.write_anew("a.egb", bytes), marks);
  }
  std::string refusal(const std::string& bytes) {
    return error_of([&] { read(bytes); });
  }

  Folder folder;
  ThreadPool pool{2};
};

TEST_F(Egb, ColumnsViewTheFileInItsOwnPrecision) {
  const Frame frame = read(egb_bytes(2, 1, {std::numbers::pi, 2, 3, 1, 4, 5, 6, 1}));
  EXPECT_THAT(frame.names(), ElementsAre("x0", "x1", "y0", "significance"));
  EXPECT_EQ(frame.rows, 2);
  EXPECT_FALSE(frame.layout->weighted);
  EXPECT_TRUE(frame.columns[0].numbers.empty());
  EXPECT_EQ(frame.columns[0].number(0), std::numbers::pi);
  EXPECT_THAT(frame.locate(1, frame.columns[2]), HasSubstr("record 2, column 'y0' (byte 72)"));
  const Frame part = frame.select(std::vector<Index>{1});
  EXPECT_EQ(part.columns[2].number(0), 6);
  EXPECT_EQ(part.locate(0, part.columns[2]), frame.locate(1, frame.columns[2]));
  EXPECT_THAT(read(egb_bytes(1, 0, {7, 0.5})).names(), ElementsAre("x0", "significance"));
}

TEST_F(Egb, FindsOddCellsInEveryPiece) {
  constexpr Index kRows = 600'000;
  std::vector<double> values(4 * kRows, 1);
  values[0] = values[4 * (kRows - 1)] = std::bit_cast<double>(~std::uint64_t{0});
  values[4 * 300'000 + 1] = values[4 * 590'000 + 1] = INFINITY;
  values[4 * 5 + 2] = -999;
  values[4 * 400'000 + 3] = 0;
  const Frame frame = read(egb_bytes(2, 1, values), MissingMarks({"-999"}));
  EXPECT_EQ(frame.columns[0].missing, 2);
  EXPECT_EQ(frame.select(std::vector<Index>{0}).columns[0].missing, 1);
  EXPECT_EQ(frame.columns[1].bad_cell->row, 300'000);
  EXPECT_EQ(frame.columns[2].missing, 1);
  EXPECT_TRUE(std::isnan(frame.columns[2].number(5)));
  EXPECT_TRUE(frame.layout->weighted);
}

TEST_F(Egb, NamesWhatIsWrongAndWhere) {
  const auto with_counts = [](double inputs, double ideals) {
    std::string bytes = "ENCOG-00";
    append_egb(std::array{inputs, ideals, 1.0, 1.0, 1.0}, bytes);
    return bytes;
  };
  const std::string whole = egb_bytes(1, 1, {2, 3, 1, 4, 5, 1});
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "cut off at byte 0"},
      {"x0,y0\n1,2\n", "not an EGB file"},
      {gzip(whole), "gunzip"},
      {"ENCOG-01" + whole.substr(8), "version 01 at byte 6"},
      {whole.substr(0, 20), "cut off at byte 20"},
      {whole.substr(0, 24), "no records"},
      {whole.substr(0, 56), "within record 2, which starts at byte 48"},
      {whole.substr(0, 56), "cut off or its counts are wrong"},
      {with_counts(1.5, 1), "input count at byte 8 is 1.5"},
      {with_counts(NAN, 1), "byte 8"},
      {with_counts(1, -1), "ideal count at byte 16 is -1"},
      {with_counts(1, 1e300), "byte 16"},
      {with_counts(2e6, 2e6), "within record 1"},
      {egb_bytes(1, 1, {2, 3, 4, 5}), "Encog 2.5"},
      {egb_bytes(1, 1, {2, 3, 1, 4, 5, -1}), "record 2, column 'significance' (byte 64): -1"},
      {egb_bytes(1, 1, {2, 3, NAN}), "(byte 40): nan"},
      {egb_bytes(1, 1, {2, 3, 4, 5, 6, 7, 0, 0, 0}), "csv2egb"}};
  for (const auto& [bytes, message] : cases)
    EXPECT_THAT(refusal(bytes), AllOf(HasSubstr("a.egb"), HasSubstr(message)));
  EXPECT_EQ(refusal(egb_bytes(1, 1, {2, 3, 1, 4, 0, 0})), "no error");
}

TEST_F(Egb, CutWithinARecordIsRefused) {
  for_all([&] {
    const Index inputs = *rc::gen::inRange(1, 6);
    const Index ideals = *rc::gen::inRange(0, 3);
    const Index record = 8 * (inputs + ideals + 1);
    const std::string bytes = egb_bytes(inputs, ideals, std::vector<double>(record, 1));
    const Index size = *rc::gen::resize(100, rc::gen::inRange<Index>(0, std::ssize(bytes)));
    if (size > 24 && (size - 24) % record == 0) {
      RC_ASSERT(read(bytes.substr(0, size)).rows == (size - 24) / record);
    } else {
      RC_ASSERT(refusal(bytes.substr(0, size)).find(fmt::format("byte {},", size)) !=
                std::string::npos);
    }
  });
}

TEST_F(Egb, IsToldByNameOrContent) {
  EXPECT_TRUE(is_egb_file(folder.path("absent.EGB")));
  EXPECT_TRUE(is_egb_file(folder.write("data.bin", egb_header(1, 1))));
  EXPECT_FALSE(is_egb_file(folder.write("data.csv", "ENCOG-id,y\n")));
  EXPECT_FALSE(is_egb_file("-"));
}

TEST_F(Egb, FixturesMatchTheirTextTwins) {
  if (encog_fixture().empty()) GTEST_SKIP() << kNoEncogFixtures;
  for (const std::string name : {"xor", "regression", "significance"}) {
    const Frame frame = map_file(encog_fixture(name + ".egb"));
    const auto rows = read_numbers(encog_fixture(name + ".csv"));
    ASSERT_EQ(frame.rows, std::ssize(rows));
    EXPECT_EQ(frame.layout->weighted, name == "significance");
    for (Index row = 0; row < frame.rows; ++row) {
      for (std::size_t i = 0; i < rows[row].size(); ++i)
        EXPECT_EQ(frame.columns[i].number(row), rows[row][i]);
    }
  }
  EXPECT_THAT(error_of([&] { map_file(encog_fixture("bad_c_csv2egb.egb")); }),
              AllOf(HasSubstr("scrambled"), HasSubstr("byte 48")));
}

}  // namespace
}  // namespace shoal::test
