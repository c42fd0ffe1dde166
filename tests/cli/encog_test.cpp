// `shoal encog`, and the program's other ways into Encog's data.

#include "support/encog.h"

#include <cmath>

#include "io/encog/eg_file.h"
#include "support/jobs.h"
#include "support/shell.h"

namespace shoal::test {
namespace {

using testing::Each;
using testing::Not;

class EncogProgram : public Shell {
 protected:
  EncogProgram() {
    folder.write("xor.egb", egb_bytes(2, 1, {0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1}));
    // No network gets this below an error of 0.25.
    folder.write("never.egb", egb_bytes(2, 1, {1, 1, 0, 1, 1, 1, 1, 1}));
    run("shoal encog create net.eg basic '2:B->SIGMOID->4:B->SIGMOID->1' /seed:1");
  }

  [[nodiscard]] EgNetwork network(const char* name = "net.eg") const {
    return read_eg(folder.path(name));
  }

  [[nodiscard]] double xor_error(const char* name) const {
    const auto miss = [&](double a, double b) {
      return std::pow(eg_outputs(network(name), {a, b})[0] - std::abs(a - b), 2);
    };
    return (miss(0, 0) + miss(0, 1) + miss(1, 0) + miss(1, 1)) / 4;
  }
};

TEST_F(EncogProgram, ANetworkTrainsInPlaceUnderAnyNameAndNeverWorsens) {
  ASSERT_EQ(run("cp net.eg net.nn && shoal train xor.egb --init net.nn -o net.nn").status, 0);
  const double error = xor_error("net.nn");
  EXPECT_LT(error, 1e-4);
  ASSERT_EQ(run("shoal encog train net.nn xor.egb /train:rprop /iterations:2").status, 0);
  EXPECT_LE(xor_error("net.nn"), error);
}

TEST_F(EncogProgram, TakesANetworkWithContextUnits) {
  if (encog_fixture().empty()) GTEST_SKIP() << kNoEncogFixtures;
  folder.write("jordan.eg", read_file(encog_fixture("jordan_state.eg")));
  folder.write("rows.egb", read_file(encog_fixture("regression.egb")));
  EXPECT_THAT(run("shoal encog error jordan.eg rows.egb").out, HasSubstr("SSE Error: 23.51%"));
  ASSERT_EQ(run("shoal encog train jordan.eg rows.egb /train:rprop /iterations:40").status, 0);
  EXPECT_THAT(network("jordan.eg").layers[1].context, ElementsAre(0, 0));
  EXPECT_THAT(run("shoal encog error jordan.eg rows.egb").out, Not(HasSubstr("23.51%")));
}

TEST_F(EncogProgram, BoundsHoldForATrainedStartToo) {
  ASSERT_EQ(run("shoal train xor.egb --init net.eg -o net.eg && shoal encog train net.eg xor.egb "
                "/maxpos:0.5 /iterations:3")
                .status,
            0);
  for (const EgLayer& layer : network().layers)
    EXPECT_THAT(layer.weights, Each(testing::DoubleNear(0, 0.5)));
}

TEST_F(EncogProgram, NoResultReplacesAFileOfAnotherKind) {
  folder.write("d.csv", "0,1,1\n");
  const std::string before =
      folder.read("net.eg") + folder.read("never.egb") + folder.read("d.csv");
  for (const std::string command :
       {"predict net.eg xor.egb -o never.egb", "predict net.eg xor.egb -o NEW.EG",
        "encog egb2csv xor.egb net.eg", "encog create never.egb basic '2->1'",
        "encog create d.csv basic '2->1'", "encog csv2egb d.csv net.eg /input:2 /ideal:1"})
    EXPECT_EQ(run("shoal " + command).status, 2) << command;
  EXPECT_EQ(folder.read("net.eg") + folder.read("never.egb") + folder.read("d.csv"), before);
}

TEST_F(EncogProgram, ConvertsEveryDigitAndAllowsATrailingComma) {
  folder.write("d.csv",
               "1700000000001,-0.12345678901234567,1,\n1700000000002,0.9999999999999999,1,\n");
  ASSERT_EQ(run("shoal encog csv2egb d.csv d.egb /input:2 /ideal:1").status, 0);
  EXPECT_EQ(folder.read("d.egb"), egb_bytes(2, 1,
                                            {1700000000001, -0.12345678901234567, 1, 1,
                                             1700000000002, 0.9999999999999999, 1, 1}));
}

TEST_F(EncogProgram, RowLabelsAreNoInputAndABadFirstRowIsNoHeader) {
  folder.write("plain.csv", "a,b\n0.2,1\n0.2,1\n");
  folder.write("pandas.csv", ",a,b\n0,0.2,1\n1,0.2,1\n");
  EXPECT_EQ(run("shoal predict net.eg pandas.csv").out, run("shoal predict net.eg plain.csv").out);
  folder.write("bad.csv", "#DIV/0!,1.5\n1,0\n0,1\n");
  EXPECT_THAT(run("shoal predict net.eg bad.csv").err,
              HasSubstr("only numbers, except for '#DIV/0!'"));
  EXPECT_EQ(run("shoal predict net.eg bad.csv --header 1").status, 0);
}

TEST_F(EncogProgram, WarnsOfRecordsThatMayBeThoseOfEncog25) {
  folder.write("old.egb", egb_bytes(2, 1, {0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0.5}));
  EXPECT_THAT(run("shoal eval net.eg old.egb").err, HasSubstr("Encog 2.5"));
}

TEST_F(EncogProgram, CreatesWhatTheArchitectureSays) {
  const Result result =
      run("shoal encog /IDEAL:3 Create a.nn basic '?:b->tanh->5->4:B->Linear->?' -input:2");
  EXPECT_THAT(result.out, HasSubstr("Input Count: 2\nOutput Count: 3\nNetwork Saved\n"));
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(folder.read("a.nn"),
              AllOf(HasSubstr("layerCounts=3,5,5,3\nlayerFeedCounts=3,4,5,2\n"),
                    HasSubstr("biasActivation=0,1,0,1\n[BASIC:ACTIVATION]"
                              "\n\"ActivationLinear\"\n\"ActivationTANH\"\n\"ActivationTANH\"\n\"Ac"
                              "tivationLinear\"\n")));
  EXPECT_THAT(network("a.nn").layers[2].weights, Each(AllOf(testing::DoubleNear(0, 1), Not(0))));
}

TEST_F(EncogProgram, RandomizesAnewButKeepsPropertiesAndDisabledConnections) {
  EgNetwork before = network();
  before.properties = {{"note", "kept"}};
  before.connection_limit = kEgConnectionLimit;
  before.layers[1].weights[0] = 0;
  folder.write("net.eg", format_eg(before));
  ASSERT_EQ(
      run("shoal encog randomize net.eg && cp net.eg a.eg && shoal encog randomize net.eg").status,
      0);
  EXPECT_EQ(network().properties, before.properties);
  EXPECT_EQ(network().layers[1].weights[0], 0);
  EXPECT_NE(network().layers[1].weights, network("a.eg").layers[1].weights);
}

TEST_F(EncogProgram, EachTrainerLearnsXorWithAbsolutePathsAndNoStandardInput) {
  for (const char* trainer : {"", "/train:RPROP <&-", "-train:nm /step:5 /reqmin:1e-12",
                              "/particles:50 /maxpos:20 /gpu:0 /threads:0"}) {
    const Result result = run(fmt::format(
        "cp net.eg a.nn && shoal encog train \"$PWD/a.nn\" \"$PWD/xor.egb\" /iterations:5000 {}",
        trainer));
    EXPECT_EQ(result.status, 0) << trainer;
    EXPECT_EQ(result.err, "") << trainer;
    EXPECT_THAT(result.out, AllOf(HasSubstr("Record Count: 4\n"), HasSubstr(", Error: 0."),
                                  HasSubstr("Training complete.")));
    EXPECT_LT(xor_error("a.nn"), 0.01001) << trainer;
  }
  const Result limited =
      run("shoal encog train net.eg never.egb /iterations:300 /konverge:5 /step:1");
  EXPECT_THAT(limited.out, HasSubstr("Iteration #300, Error: 2"));
  EXPECT_THAT(limited.err,
              AllOf(HasSubstr("/konverge has no effect"), HasSubstr("/step has no effect")));
}

TEST_F(EncogProgram, EnterSavesAndCtrlCSavesBesideTheNetwork) {
  const std::string before = folder.read("net.eg");
  const std::string line = "shoal encog train net.eg never.egb";
  EXPECT_EQ(run_on_terminal(line, "[Enter]", "\x03").status, 130);
  EXPECT_EQ(folder.read("net.eg"), before);
  EXPECT_NE(network("net.interrupted.eg"), network());

  const Result entered = run_on_terminal(line, "[Enter]", "\n");
  EXPECT_EQ(entered.status, 0);
  EXPECT_THAT(entered.out, HasSubstr("Stopping at user request."));
  EXPECT_NE(folder.read("net.eg"), before);
  EXPECT_THAT(folder.names(), ElementsAre("net.eg", "net.interrupted.eg", "never.egb", "xor.egb"));
}

TEST_F(EncogProgram, ConvertsDataBothWays) {
  const std::string csv = "0,0,0\n1,0,1\n0,1,1\n1,1,0\n";
  folder.write("xor.txt", csv);
  EXPECT_EQ(
      run("shoal encog csv2egb xor.txt a.bin /input:2 /ideal:1 && shoal encog egb2csv a.bin b.txt")
          .err,
      "");
  EXPECT_EQ(folder.read("a.bin"), folder.read("xor.egb"));
  EXPECT_EQ(folder.read("b.txt"), csv);

  EXPECT_THAT(run("shoal convert xor.egb a.csv").out, HasSubstr("Saved a.csv"));
  EXPECT_EQ(nlohmann::json::parse(run("cat a.csv | shoal convert - b.egb --json").out)["rows"], 4);
  EXPECT_EQ(folder.read("b.egb"), folder.read("xor.egb"));
  EXPECT_EQ(run("shoal train xor.egb --net 64,64 -o m.shoal && shoal convert m.shoal m.eg").status,
            0);
  EXPECT_EQ(network("m.eg").layers.front().units, 2);
}

TEST_F(EncogProgram, XorAndBenchmarkRunAndLeaveNothingBehind) {
  EXPECT_THAT(run("TMPDIR=. shoal encog xor").out,
              AllOf(HasSubstr("[1 0] = 0."), HasSubstr("\nError: 0.00")));
  EXPECT_THAT(run("TMPDIR=. shoal encog benchmark /records:50 /iterations:2 /ideal:2").out,
              AllOf(HasSubstr("Ideal Count: 2\n"), HasSubstr("Benchmark time(seconds): ")));
  EXPECT_THAT(folder.names(), ElementsAre("net.eg", "never.egb", "xor.egb"));
}

TEST_F(EncogProgram, ErrorIsEncogsAndDiscardsTheSignificance) {
  if (encog_fixture().empty()) GTEST_SKIP() << kNoEncogFixtures;
  const auto error = [&](const char* net, const char* data) {
    return run(fmt::format("shoal encog error '{}' '{}'", encog_fixture(net), encog_fixture(data)));
  };
  EXPECT_THAT(error("properties.eg", "xor.egb").out, HasSubstr("\nSSE Error: 25.71%\n"));
  EXPECT_THAT(error("act_sigmoid.eg", "regression.egb").out, HasSubstr("SSE Error: 105.77%"));
  const Result weighted = error("act_tanh.eg", "significance.egb");
  EXPECT_THAT(weighted.out, HasSubstr("SSE Error: 82.58%"));
  EXPECT_THAT(weighted.err, HasSubstr("significances other than 1"));
}

TEST_F(EncogProgram, MistakesGetAMessageAndAStatusAndDamageNothing) {
  folder.write("other.egb", egb_bytes(1, 2, {1, 2, 3, 1}));
  folder.write("a.csv", "1,2,3\n4,5,6\n");
  ASSERT_EQ(run("shoal convert net.eg net.shoal").status, 0);
  const auto names = folder.names();
  const std::string before =
      folder.read("net.eg") + folder.read("net.shoal") + folder.read("a.csv");
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"", 2, "name a command"},
      {"fly", 2, "unknown encog command 'fly'"},
      {"cuda", 1, "no CUDA"},
      {"node", 1, "no network node"},
      {"train net.eg", 2, "takes NET.eg DATA.egb"},
      {"train net.eg xor.egb /iteration:5", 2, "no option /iteration:5"},
      {"train net.eg xor.egb -iterations", 2, "no option -iterations"},
      {"train net.eg xor.egb /iterations:many", 2, "/iterations: expected"},
      {"train net.eg xor.egb /train:lma", 2, "use pso, rprop or nm"},
      {"train net.eg other.egb", 1, "1 input and 2 ideals"},
      {"error net.eg other.egb", 1, "1 input and 2 ideals"},
      {"train net.shoal xor.egb", 1, "not an Encog network"},
      {"train xor.egb net.eg", 1, "not a network"},
      {"train net.eg a.csv", 1, "not an EGB file"},
      {"randomize /absent/a:b.eg", 1, "cannot read /absent/a:b.eg"},
      {"csv2egb a.csv a.egb /input:2", 2, "/ideal"},
      {"csv2egb a.csv a.egb /input:1 /ideal:1", 1, "has 3 columns"},
      {"csv2egb a.csv a.csv /input:2 /ideal:1", 2, "own input"},
      {"create net.eg basic '?:B->3->1'", 2, "needs /input"},
      {"create net.eg basic '2:X->3->1'", 2, "has '2:X'"},
      {"create net.eg basic '2->SIGMOD->1'", 2, "has 'SIGMOD'"},
      {"create net.eg basic '2->99999->99999'", 2, "more weights"},
      {"create net.eg basic 2", 2, "an input and an output layer"}};
  for (const auto& [line, status, cause] : cases) {
    const Result result = run("shoal encog " + line);
    EXPECT_EQ(result.status, status) << line;
    EXPECT_THAT(result.err, AllOf(testing::StartsWith("shoal: error: "), HasSubstr(cause))) << line;
  }
  EXPECT_THAT(run("cat xor.egb | shoal eval net.eg -").err, HasSubstr("pipe"));
  EXPECT_EQ(folder.read("net.eg") + folder.read("net.shoal") + folder.read("a.csv"), before);
  EXPECT_EQ(folder.names(), names);
}

}  // namespace
}  // namespace shoal::test
