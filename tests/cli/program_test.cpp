// The built program, as a shell runs it.

#include "support/forecasts.h"
#include "support/shell.h"
#include "support/tones.h"

namespace shoal::test {
namespace {

using testing::MatchesRegex;
using testing::StartsWith;

class Program : public Shell {
 protected:
  Program() { folder.write("d.csv", kFleetHeader + fleet_rows("u", 60) + fleet_rows("v", 60)); }

  const std::string train = "shoal train d.csv --target y --by id --epochs 20";
};

TEST_F(Program, ForecastsBacktestsAndReports) {
  folder.write("s.csv", kSeriesHeader + wave_rows("u", 60));
  const std::string options = " s.csv --by id --time t --target y --horizon 2";
  EXPECT_THAT(run("shoal train" + options + " -o m.shoal --report a.html").out,
              HasSubstr("Saved a.html"));
  EXPECT_THAT(run("shoal forecast m.shoal s.csv --quantiles 0.1,0.9").out,
              StartsWith("id,t,prediction,q0.1,q0.9\nu,60,"));
  EXPECT_EQ(run("shoal report m.shoal s.csv -o b.html").status, 0);
  EXPECT_EQ(run("shoal report m.shoal -o c.html").status, 0);
  const auto plots = [](const char* line) {
    return HasSubstr(fmt::format(R"("name":"{}")", line));
  };
  EXPECT_THAT(folder.read("a.html"), AllOf(plots("forecast"), plots("held out")));
  EXPECT_THAT(folder.read("b.html"), AllOf(plots("forecast"), Not(plots("held out"))));
  EXPECT_THAT(folder.read("c.html"), AllOf(Not(plots("forecast")), HasSubstr("holds no rows")));
  EXPECT_EQ(run("shoal report m.shoal").status, 2);
  EXPECT_THAT(run("shoal backtest" + options + " -o f.csv").out, HasSubstr("seasonal naive"));
  EXPECT_THAT(folder.read("f.csv"), StartsWith("id,t,cutoff,y,prediction\nu,54,53,"));
  EXPECT_EQ(run("shoal backtest" + options + " -o -").out, folder.read("f.csv"));
}

TEST_F(Program, AReportSaysWhatItCannotPlot) {
  std::string rows = "id,t,y,deal\n";
  for (int t = 0; t < 60; ++t) rows += fmt::format("u,{},{},{}\n", t, 9 + t % 5, t % 2);
  folder.write("s.csv", rows);
  folder.write("f.csv", "id,t,deal\nu,60,0\n");
  run("shoal train s.csv --by id --time t --target y --known deal --pooling shared -o m.shoal");
  EXPECT_THAT(run("shoal report m.shoal s.csv -o a.html").err, HasSubstr("--future FILE"));
  EXPECT_EQ(run("shoal report m.shoal s.csv --future f.csv -o a.html").err, "");
  EXPECT_THAT(folder.read("a.html"), HasSubstr(R"("name":"forecast")"));
  EXPECT_THAT(run("sed s/^u/v/ s.csv | shoal report m.shoal - -o a.html").err,
              HasSubstr("no rows to plot for 'u'"));
  EXPECT_EQ(run("shoal report m.shoal --future f.csv -o a.html").status, 2);
}

TEST_F(Program, TranscribesAndAlignsFromAnyFolder) {
  folder.write("t.csv", write_tones(folder, ".wav") + "gone.wav,a\n");
  const Result trained =
      run("mkdir sub && cd sub && shoal train ../t.csv --task ctc --features path --target y "
          "--net bigru:8 --batch 8 --lr 0.03 --epochs 30 -o ../m.shoal");
  EXPECT_THAT(trained.out, AllOf(HasSubstr("token_error_rate"), HasSubstr("substituted")));
  EXPECT_THAT(trained.err, HasSubstr("will not be trained on:\n  line 42: "));
  const std::string piped = "printf 'path\\n_cab.wav\\n' | shoal ";
  EXPECT_EQ(run(piped + "predict m.shoal - --beam 5").out, "path,prediction\n_cab.wav,cab\n");
  EXPECT_THAT(run(piped + "align m.shoal -").out,
              StartsWith("path,token,start,end,probability\n_cab.wav,c,"));
  EXPECT_THAT(run("shoal eval m.shoal t.csv").out, HasSubstr("40 recordings (without 1 that"));
  EXPECT_EQ(run("shoal align m.shoal t.csv --strict").status, 1);
  EXPECT_EQ(run("shoal predict m.shoal _cab.wav").out, "path,prediction\n_cab.wav,cab\n");
  EXPECT_THAT(run("shoal train _a.wav --target y -o n.shoal").err,
              HasSubstr("is sound, not a table"));
}

TEST_F(Program, TrainsPredictsScoresAndDescribes) {
  const Result trained = run(train + " -o m.shoal");
  EXPECT_EQ(trained.status, 0);
  EXPECT_THAT(trained.out,
              AllOf(HasSubstr("20 nets for 2 ids"), HasSubstr("that did not train on it"),
                    HasSubstr("baseline"), HasSubstr("Saved m.shoal")));
  EXPECT_EQ(trained.err, "");

  const std::string predictions = run("shoal predict m.shoal d.csv").out;
  EXPECT_THAT(predictions, StartsWith("id,prediction\nu,"));
  EXPECT_EQ(std::ranges::count(predictions, '\n'), 121);
  EXPECT_EQ(run("gzip -c d.csv | shoal predict m.shoal - -o p.csv").out, "");
  EXPECT_EQ(folder.read("p.csv"), predictions);
  EXPECT_THAT(run("shoal eval m.shoal d.csv").out, HasSubstr("2 of 2 ids beat their baseline"));
  EXPECT_THAT(run("shoal info m.shoal --id v").out, HasSubstr("\nv   completed"));
  EXPECT_EQ(run("cat d.csv | shoal train --quiet --by=id --target y - --epochs 20 -o n.shoal").out,
            "");
  EXPECT_EQ(folder.read("n.shoal"), folder.read("m.shoal"));
}

TEST_F(Program, EveryCommandGivesJson) {
  for (const std::string& line :
       {train + " -o m.shoal", std::string("shoal predict m.shoal d.csv"),
        std::string("shoal eval m.shoal d.csv"), std::string("shoal info m.shoal")}) {
    EXPECT_GT(nlohmann::json::parse(run(line + " --json").out).at("rows"), 0) << line;
  }
}

TEST_F(Program, BenchCountsTheWorkloadsOperations) {
  const auto result = nlohmann::json::parse(run("shoal bench single --threads 2 --json").out);
  EXPECT_NEAR(result["gflops"].get<double>() * result["seconds"].get<double>(),
              2e-9 * (2 * 500 + 3 * 50) * 100'000 * 20, 1e-6);
}

TEST_F(Program, BenchTimesASwarmsScoresWithinItsGenerations) {
  const auto result = nlohmann::json::parse(run("shoal bench swarm --threads 2 --json").out);
  EXPECT_NEAR(result["gflops"].get<double>() * result["seconds"].get<double>(),
              2e-9 * (500 + 50) * 10'000 * 256, 1e-6);
  EXPECT_GE(result["generation_seconds"], result["seconds"]);
}

TEST_F(Program, BenchTimesTheCtcLoss) {
  const auto result = nlohmann::json::parse(run("shoal bench ctc-letters --json").out);
  EXPECT_NEAR(result["gflops"].get<double>() * result["seconds"].get<double>(),
              2e-9 * 64 * 150 * (4 * 81 + 2 * 28), 1e-9);
}

TEST_F(Program, HasHelpAndAVersion) {
  EXPECT_THAT(run("shoal --version").out, MatchesRegex("shoal [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(run("shoal --help").out, AllOf(HasSubstr("train DATA"), HasSubstr("bench WORKLOAD")));
  const std::string help = run("shoal train --help").out;
  for (const OptionInfo& option : option_reference()) {
    EXPECT_EQ(help.find(fmt::format("--{} {}", option.name, option.value)) != std::string::npos,
              option.commands.starts_with("train"))
        << option.name;
  }
}

TEST_F(Program, BadInputGetsOneMessageAndItsStatusAndDamagesNothing) {
  ASSERT_EQ(run(train + " -o m.shoal && ln d.csv same.data").status, 0);
  folder.write("bad.csv", "id,a,b,y\nu,1,2,3\nu,1,2\n");
  const std::string before = folder.read("m.shoal") + folder.read("d.csv");
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"shoal fly", 2, "unknown command 'fly'"},
      {"shoal train -o m.shoal", 2, "train takes DATA"},
      {"shoal train d.csv -o m.shoal", 2, "--target"},
      {train, 2, "-o MODEL"},
      {train + " -o m.shoal --epoch 3", 2, "did you mean --epochs?"},
      {train + " -o m.shoal --lr", 2, "--lr"},
      {train + " -o m.shoal --lr -1", 2, "--lr: expected a number above 0"},
      {train + " -o same.data", 2, "own input"},
      {"shoal train - --target y -o same.data < d.csv", 2, "own input"},
      {"shoal predict m.shoal d.csv -o d.csv", 2, "own input"},
      {"shoal eval m.shoal d.csv -o m.shoal", 2, "own input"},
      {"shoal predict m.shoal d.csv --epochs 2", 2, "--epochs is for train"},
      {"shoal predict m.shoal d.csv -o other.shoal", 2, "names a model"},
      {"shoal bench all", 2, "unknown workload"},
      {train + " --epochs 1000000000 --patience 0 -o no/m.shoal", 1, "cannot write no/m.shoal"},
      {"shoal train absent.csv --target y -o m.shoal", 1, "cannot read absent.csv"},
      {"mkdir e && shoal train e --target y -o m.shoal; s=$?; rmdir e; exit $s", 1,
       "holds no table"},
      {"shoal train bad.csv --target y -o m.shoal", 1, "bad.csv, line 3"},
      {train + " --optimizer sgd --lr 1e30 -o m.shoal", 1, "diverged"},
      {"shoal predict d.csv m.shoal", 1, "cannot load d.csv as a shoal model"},
      {"shoal predict m.shoal d.csv > /dev/full", 1, "No space left"},
      {train + " -o /dev/full", 1, "No space left"},
      {"ulimit -f 8 && " + train + " --seed 1 -o m.shoal", 1, "File too large"}};
  for (const auto& [line, status, cause] : cases) {
    const Result result = run(line);
    EXPECT_EQ(result.status, status) << line;
    EXPECT_THAT(result.err, AllOf(MatchesRegex("shoal: error: [^\n]*\n"), HasSubstr(cause)))
        << line;
    EXPECT_EQ(result.out, "") << line;
  }
  EXPECT_EQ(folder.read("m.shoal") + folder.read("d.csv"), before);
  EXPECT_THAT(folder.names(), ElementsAre("bad.csv", "d.csv", "m.shoal", "same.data"));
}

TEST_F(Program, OnATerminalItShowsABarAndCtrlCKeepsTheBestSoFarBesideTheOutput) {
  folder.write("m.shoal", "old");
  const Result result =
      run_on_terminal(train + " --epochs 100000000 --patience 0 -o m.shoal", " left", "\x03");
  EXPECT_EQ(result.status, 130);
  EXPECT_THAT(result.out, AllOf(HasSubstr("Training ["), HasSubstr("rows/s"),
                                HasSubstr("best weights so far are in m.interrupted.shoal")));
  EXPECT_EQ(folder.read("m.shoal"), "old");
  EXPECT_EQ(run("shoal train d.csv --init m.interrupted.shoal --epochs 1 -o m.shoal").status, 0);
}

}  // namespace
}  // namespace shoal::test
