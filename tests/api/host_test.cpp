// The library as a guest in someone else's process.

#include <cfenv>
#include <clocale>
#include <cmath>
#include <future>
#include <thread>

#include "support/child.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

class Host : public Jobs {
 protected:
  /// Trains, saves, loads, predicts and scores, and returns all that came of it.
  std::string round_trip(const std::string& name) const {
    const std::string path = folder.path(name);
    train(
        data,
        Options{{"target", "y"}, {"by", "id"}, {"epochs", "3"}, {"threads", "3"}, {"output", path}}
            .set("lr", 0.015));
    const Model model = Model::load(path);
    return read_file(path) + csv_of(model.predict(data)) + model.evaluate(data).json() +
           model.info().text();
  }

  const std::string data = folder.write(
      "data.csv", kFleetHeader + fleet_rows("a", 1200) + fleet_rows("b", 50) + "b,NA,1e-3,2\n");
};

TEST_F(Host, PrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  round_trip("m.shoal");
  refusal_of("a,y\n1\n", {});
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
}

#ifdef __linux__
TEST_F(Host, NeitherUsesNorChangesADecimalCommaLocale) {
  const std::string expected = round_trip("m.shoal");
  const std::string make =
      fmt::format("localedef -i de_DE -f ISO-8859-1 '{}' 2>/dev/null", folder.path("de_DE"));
  if (std::system(make.c_str()) != 0) GTEST_SKIP() << "the package locales is not installed";
  setenv("LOCPATH", folder.path().c_str(), 1);
  ASSERT_NE(std::setlocale(LC_ALL, "de_DE"), nullptr);
  unsetenv("LOCPATH");
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  EXPECT_EQ(round_trip("m.shoal"), expected);
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  std::locale::global(before);
}

TEST_F(Host, NeitherUsesNorChangesTheFloatingPointMode) {
  const std::string expected = round_trip("m.shoal");
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const std::string actual = round_trip("m.shoal");
  const int rounding = std::fegetround();
  const volatile float tiny = 1e-38F;
  const bool keeps_subnormals = tiny / 16 > 0;
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(actual, expected);
  EXPECT_EQ(rounding, FE_UPWARD);
  EXPECT_TRUE(keeps_subnormals);
}
#endif

TEST_F(Host, WorksFromManyThreadsAtOnce) {
  const std::string expected = round_trip("m.shoal");
  const Model shared = Model::load(folder.path("m.shoal"));
  std::vector<std::future<std::string>> results;
  results.reserve(4);
  for (int i = 0; i < 4; ++i) {
    results.push_back(std::async(std::launch::async, [&, i] {
      return round_trip(std::to_string(i)) + csv_of(shared.predict(data));
    }));
  }
  for (auto& result : results) EXPECT_EQ(result.get(), expected + csv_of(shared.predict(data)));
}

#ifdef __linux__
TEST_F(Host, WorksAfterFork) {
  const std::string expected = round_trip("m.shoal");
  const pid_t child = fork_child();
  if (child == 0) _exit(round_trip("child.shoal") == expected ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
#endif

TEST_F(Host, TheMonitorRunsOnTheCallersThreadAndCanInterruptOrThrow) {
  const Options endless{{"target", "y"},
                        {"epochs", "1000000000"},
                        {"patience", "0"},
                        {"output", folder.write("m.shoal", "old")}};
  const Training training =
      train(data, endless, [caller = std::this_thread::get_id()](const Progress& progress) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        return !progress.training || progress.rows == 0;
      });
  EXPECT_TRUE(training.interrupted);
  EXPECT_EQ(csv_of(Model::load(folder.path("m.interrupted.shoal")).predict(data)),
            csv_of(training.model.predict(data)));
  EXPECT_THROW(
      train(data, endless, [](const Progress&) -> bool { throw std::range_error("mine"); }),
      std::range_error);
  EXPECT_EQ(folder.read("m.shoal"), "old");
}

TEST_F(Host, ATableInMemoryTrainsAsItsFileDoes) {
  Table table;
  table.add("id", std::vector{7.0, 7.0, 7.0, 7.0, 7.0})
      .add("a", std::vector{0.5, 1.5, std::nan(""), 2.0, 9.0});
  const Table without_target = table;
  table.add("y", std::vector<std::string>{"u", "v", "u", "v", "u"});
  const Options options{{"target", "y"}, {"by", "id"}};
  const std::string file = folder.write("t.csv", "id,a,y\n7,0.5,u\n7,1.5,v\n7,,u\n7,2,v\n7,9,u\n");
  EXPECT_EQ(csv_of(train(table, options).model.predict(without_target)),
            csv_of(train(file, options).model.predict(file)));
  EXPECT_THAT(without_target.names(), ElementsAre("id", "a"));
  EXPECT_THROW(table.add("a", std::vector(5, 0.0)), Error);
  EXPECT_THROW(table.add("short", std::vector(4, 0.0)), Error);
  EXPECT_THROW(table.add("huge", std::vector(5, HUGE_VAL)), Error);
  EXPECT_THROW(train(Table(), options), Error);
}

}  // namespace
}  // namespace shoal::test
