// --encoding applies to every table that a command reads.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "io/encog/eg_file.h"
#include "support/shell.h"

namespace shoal::test {
namespace {

using testing::HasSubstr;

class Encoding : public Shell {
 protected:
  /// The standard output of a command that must succeed.
  std::string output_of(const std::string& command) const {
    const Result result = run("shoal " + command + " --device cpu --threads 1");
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }
};

TEST_F(Encoding, CoversTheHistoryAndTheFuture) {
  const auto table = [](std::string_view id, int first, int end) {
    std::string text = "id,t,price,y\n";
    for (int t = first; t < end; ++t) text += fmt::format("{},{},{},{}\n", id, t, t % 3, t % 5);
    return text;
  };
  folder.write("past.csv", table("Z\u00FCrich", 0, 40));
  folder.write("ahead.csv", table("Z\u00FCrich", 40, 42));
  folder.write("past_1252.csv", table("Z\xFCrich", 0, 40));
  folder.write("ahead_1252.csv", table("Z\xFCrich", 40, 42));
  output_of(
      "train past.csv --by id --time t --target y --known price --horizon 2 --net 2 --epochs 1 "
      "-o m.shoal");
  const std::string clean = output_of("forecast m.shoal past.csv --future ahead.csv");
  EXPECT_THAT(clean, HasSubstr("Z\u00FCrich,41,"));
  EXPECT_EQ(output_of("forecast m.shoal past_1252.csv --future ahead_1252.csv --encoding cp1252"),
            clean);
  EXPECT_THAT(run("shoal forecast m.shoal past.csv --future ahead_1252.csv").err,
              HasSubstr("ahead_1252.csv, line 2: 'Z\\xfcrich' is not valid UTF-8"));
}

TEST_F(Encoding, CoversTheLabels) {
  std::string data = "x\n";
  std::string labels = "kind\n";
  for (int row = 0; row < 20; ++row) {
    data += fmt::format("{}.5\n", row % 7);
    labels += row % 2 == 0 ? "caf\xE9\n" : "tea\n";
  }
  folder.write("d.csv", data);
  folder.write("l.csv", labels);
  output_of("train d.csv --labels l.csv --encoding cp1252 --net none --epochs 1 -o m.shoal");
  EXPECT_THAT(output_of("predict m.shoal d.csv"), HasSubstr("p_caf\u00E9"));
}

TEST_F(Encoding, IsNotGuessedForThePropertiesOfAnEncogNetwork) {
  EgNetwork network = parse_eg_architecture("1->1", 0, 0);
  network.layers.back().weights = {1};
  network.properties = {{"old", "caf\xE9"}, {"new", "caf\u00E9"}};
  folder.write("n.eg", format_eg(network));
  const std::string json = run("shoal info n.eg --json").out;
  EXPECT_THAT(json, HasSubstr(R"("caf\\xe9")"));
  EXPECT_THAT(json, HasSubstr("\"caf\u00E9\""));
}

TEST_F(Encoding, AnUnknownNameIsAUsageError) {
  const Result result = run("shoal train absent.csv --target y --encoding ansi-ish");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("--encoding: this system knows no encoding 'ansi-ish'"));
}

}  // namespace
}  // namespace shoal::test
