// Several files as one table, and the formats that a result's name asks for.

#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "api/input.h"
#include "api/output.h"
#include "io/csv/byte_source.h"
#include "io/csv/csv_writer.h"
#include "io/tables/table_file.h"
#include "support/encog.h"
#include "support/shell.h"

namespace shoal::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class SeveralFiles : public Shell {
 protected:
  /// Writes each file, and returns the paths.
  std::vector<std::filesystem::path> write(
      std::initializer_list<std::pair<std::string, std::string>> files) {
    std::vector<std::filesystem::path> paths;
    for (const auto& [name, bytes] : files) {
      std::filesystem::create_directories(std::filesystem::path(folder.path(name)).parent_path());
      paths.emplace_back(folder.write(name, bytes));
    }
    return paths;
  }

  Frame read(const Data& data) {
    ThreadPool pool(2);
    Meter meter;
    return *load_rows(data, request, Settings(OptionValues()), nullptr, pool, meter, warnings);
  }

  std::string csv(const Data& data) {
    std::string text;
    write_csv(read(data), [&](std::string_view piece) { text += piece; });
    return text;
  }

  /// Writes a.csv, b.csv and all.csv, and trains m.shoal on the last.
  void train_on_halves() {
    std::array<std::string, 2> halves;
    for (int t = 0; t < 40; ++t) halves[t / 20] += fmt::format("{},{}.5\n", t, t % 7);
    write({{"d/a.csv", "t,y\n" + halves[0]},
           {"d/b.csv", "t,y\n" + halves[1]},
           {"all.csv", "t,y\n" + halves[0] + halves[1]}});
    ASSERT_EQ(run("shoal train all.csv --time t --target y --epochs 1 -o m.shoal").status, 0);
  }

  CsvRequest request;
  std::vector<std::string> warnings;
};

TEST_F(SeveralFiles, AreMatchedByNameWhateverTheirDialect) {
  EXPECT_EQ(csv(write({{"b.csv", "id,Unit price\nx,1.5\n"},
                       {"a.gz", gzip("Report\n\nunit_price;id\n2,5;y\n")},
                       {"c.csv", ",id,Unit price\n0,z,3\n"},
                       {"d.csv", "id,Unit price\n"},
                       {"e.csv", ""}})),
            "id,Unit price\nx,1.5\ny,2.5\nz,3\n");
}

TEST_F(SeveralFiles, GiveAColumnTheTypeThatOneFileWould) {
  const auto files = write({{"a.csv", "code,note,x\n007,,-\n1.50,,-\n"},
                            {"b.csv", "code,note,x\nA1,hi,1.5\nB2,,2\nC3,,3\n"}});
  EXPECT_EQ(csv(files), "code,note,x\n007,,\n1.50,,\nA1,hi,1.5\nB2,,2\nC3,,3\n");
  EXPECT_EQ(read(files).columns[2].missing, 2);
}

TEST_F(SeveralFiles, ShareADecimalMarkThatOnlyOneShows) {
  EXPECT_EQ(csv(write({{"a.csv", "id;y\na;1,234\n"},
                       {"b.csv", "id;y\nb;2.500\n"},
                       {"c.csv", "id;y\nc;0,5\n"}})),
            "id,y\na,1.234\nb,2500\nc,0.5\n");
}

TEST_F(SeveralFiles, MustAgreeInTheColumnsThatAreUsed) {
  const auto files = write({{"a.csv", "x,y\n1,2\n"}, {"b.csv", "x,y,z\n3,4,5\n"}});
  EXPECT_THAT(error_of([&] { read(files); }),
              AllOf(HasSubstr("their columns differ"), HasSubstr("b.csv has 'z'")));
  request.skipped = {"z"};
  EXPECT_EQ(read(files).rows, 2);
  EXPECT_THAT(error_of([&] { read(std::vector{files[0], files[0]}); }), HasSubstr("twice"));
}

TEST_F(SeveralFiles, AreNamedWithTheirOwnLines) {
  const Frame frame =
      read(write({{"a.csv", "x,y\n1,2\n2,3\n3,4\n"}, {"b.csv", "x,y\n\n4,oops\n"}}));
  const Column& y = frame.columns[1];
  ASSERT_TRUE(y.bad_cell);
  EXPECT_EQ(frame.locate(y.bad_cell->row, y), folder.path("b.csv") + ", line 3, column 'y'");
  EXPECT_EQ(frame.select(std::array<Index, 2>{3, 1}).place(1), "line 3 of " + folder.path("a.csv"));
  const auto torn = write({{"a.csv", "x,y\n1,2\n"}, {"b.csv", "x,y\n1,2\n1,2\n3\n"}});
  EXPECT_THAT(error_of([&] { read(torn); }), HasSubstr("b.csv, line 4"));
}

TEST_F(SeveralFiles, OfRecordsKeepEveryBit) {
  const Frame frame = read(write(
      {{"a.egb", egb_bytes(1, 1, {0.1, 1, 1})}, {"b.egb", egb_bytes(1, 1, {1 / 3.0, 0, 2})}}));
  EXPECT_EQ(frame.columns[0].exact_number(1), 1 / 3.0);
  EXPECT_TRUE(frame.layout && frame.layout->weighted);
}

TEST_F(SeveralFiles, NameRecordingsFromTheirOwnFolders) {
  EXPECT_EQ(csv(write({{"a/list.csv", "path\n1.wav\n"}, {"b/list.csv", "path\n1.wav\n"}})),
            fmt::format("path\n{}\n{}\n", folder.path("a/1.wav"), folder.path("b/1.wav")));
}

TEST_F(SeveralFiles, OfAFolderAreItsTablesInOrderOfTheirNames) {
  write({{"b.csv", "y\n2\n"}, {"a.txt", "y\n1\n"}, {"c/d.csv", "y\n3\n"}, {"plot.png", "?"}});
  for (const char* name : {".a.csv", "~$a.xlsx", "_SUCCESS", "m.shoal", "m.shoal.checkpoint",
                           "report.html", "README.txt", ".git/a.csv", "_temporary/a.csv"})
    write({{name, "other\n0\n"}});
  EXPECT_EQ(csv(folder.path()), "y\n1\n2\n3\n");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("1 file left out")));
  write({{"_delta_log/0.json", ""}});
  EXPECT_THAT(error_of([&] { read(folder.path()); }), HasSubstr("is a Delta table"));
}

TEST_F(SeveralFiles, GetTheColumnsThatTheirFoldersName) {
  const auto files = write({{"run=1/shop=007/a.csv", "y\n1\n"}, {"run=1/shop=8/a.csv", "y\n2\n"}});
  request.as_text = {"shop"};
  EXPECT_EQ(csv(files), "y,shop\n1,007\n2,8\n");
  EXPECT_EQ(csv(files[0]), "y,shop\n1,007\n");
  EXPECT_EQ(csv(folder.path()), "y,run,shop\n1,1,007\n2,1,8\n");
  write({{"run=1/stray.csv", "y\n3\n"}});
  EXPECT_THAT(error_of([&] { read(folder.path()); }), HasSubstr("in no folder named shop="));
}

TEST_F(SeveralFiles, ServeEveryCommandAndAreNeverOverwritten) {
  train_on_halves();
  const std::string expected = run("shoal forecast m.shoal all.csv").out;
  EXPECT_EQ(run("shoal train d --time t --target y --epochs 1 -o d/m.shoal").status, 0);
  EXPECT_EQ(run("shoal forecast d/m.shoal d/a.csv d/b.csv").out, expected);
  EXPECT_EQ(run("cat d/b.csv | shoal forecast m.shoal d/a.csv -").out, expected);
  for (const char* data : {"d", "d/a.csv d/b.csv"}) {
    EXPECT_THAT(run(fmt::format("shoal predict m.shoal {} -o d/b.csv", data)).err,
                HasSubstr("overwrite this job's own input"));
  }
  EXPECT_THAT(run("shoal predict m.shoal d -o d/new.csv").err, HasSubstr("a part of that data"));
}

TEST_F(SeveralFiles, AResultHasTheFormatThatItsNameSays) {
  train_on_halves();
  std::string expected = run("shoal forecast m.shoal all.csv").out;
  run("for name in a.csv.gz a.TSV a.txt; do shoal forecast m.shoal all.csv -o $name; done");
  EXPECT_EQ(folder.read("a.txt"), expected);
  EXPECT_EQ(open_bytes(folder.path("a.csv.gz")).packaging, "gzip");
  EXPECT_EQ(HeldBytes::drain(open_bytes(folder.path("a.csv.gz"))).bytes, expected);
  std::ranges::replace(expected, ',', '\t');
  EXPECT_EQ(folder.read("a.TSV"), expected);
}

TEST_F(SeveralFiles, AnotherFormatsNameIsRefusedBeforeAnythingIsRead) {
  for (const char* name : {"a.xlsx", "a.json", "a.zip", "a.npy", "a.feather", "a.csv.zst", "a.html",
                           "a.json.gz", "a.parquet.gz", "a.XLS"}) {
    EXPECT_THAT(error_of([&] { check_kind(name, FileKind::table); }),
                HasSubstr("end the name in .csv"))
        << name;
  }
  train_on_halves();
  for (const char* line :
       {"forecast m.shoal absent.csv -o a.json", "predict m.shoal absent.csv --json -o a.parquet",
        "eval m.shoal absent.csv -o a.csv.gz",
        "backtest absent.csv --time t --target y --json -o a.json"})
    EXPECT_THAT(run(std::string("shoal ") + line).err, HasSubstr("another kind of file")) << line;
}

TEST(SizeLimit, GrowsWithTheFileAndIsSharedInAnArchive) {
  const auto allows = [](SizeLimit limit, double size) {
    return error_of([&] { limit.check(size, "a.zip"); }) == "no error";
  };
  EXPECT_TRUE(allows(SizeLimit::of(1000), 2e8));
  EXPECT_FALSE(allows(SizeLimit::of(1000, 10), 2e8));
  EXPECT_FALSE(allows(SizeLimit::of(1'000'000), 1e9));
  EXPECT_TRUE(allows(SizeLimit::of(100'000'000), 1e10));
}

}  // namespace
}  // namespace shoal::test
