#include "shoal/stream.h"

#include <cmath>

#include "base/text.h"
#include "io/encog/eg_file.h"
#include "support/sequences.h"

namespace shoal::test {
namespace {

class Streams : public StepJobs {
 protected:
  /// The answers for a table's rows, end to end. Halfway, another stream takes over the state.
  static std::vector<double> streamed(const Model& model, const std::string& csv,
                                      const Options& options = {}) {
    const auto lines = split(csv.substr(0, csv.size() - 1), '\n');
    const auto header = split(lines.front(), ',');
    Stream stream(model, options);
    std::vector<double> all;
    for (std::size_t line = 1; line < lines.size(); ++line) {
      if (line == lines.size() / 2) {
        const std::vector<double> state = stream.state();
        stream = Stream(model, options);
        stream.restore(state);
      }
      const auto cells = split(lines[line], ',');
      std::vector<Stream::Value> row;
      for (const std::string& name : stream.inputs())
        row.emplace_back(cells[std::ranges::find(header, name) - header.begin()]);
      const auto answers = stream.step(row);
      all.insert(all.end(), answers.begin(), answers.end());
    }
    return all;
  }

  std::vector<double> predicted(const Model& model, const std::string& csv,
                                const Options& options = {}) {
    const Table table = predict_on(model, csv, options).table;
    const auto names = Stream(model, options).outputs();
    std::vector<double> all(table.rows() * names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto column = table.numbers(names[i]);
      for (std::size_t row = 0; row < column.size(); ++row)
        all[row * names.size() + i] = column[row];
    }
    return all;
  }

  static auto close_to(const std::vector<double>& values, double within = 1e-9) {
    return testing::Pointwise(testing::DoubleNear(within), values);
  }
};

TEST_F(Streams, GivePredictsNumbersForTablesWindowsAndSeries) {
  const auto rows = [](const char* rare, int seed) {
    return "id,t,day,x,size,kind,y,z\n" +
           make_rows(
               90,
               [&](int step, double a, double b) {
                 return fmt::format("a,{},{:02}/{:02}/2020,{},{},{},{},{}", step, step % 28 + 1,
                                    step / 28 + 1, step % 9 == 4 ? "NA" : fmt::to_string(a), 2 + b,
                                    step % 10 == 3 ? rare
                                    : a > 0        ? "1.0"
                                                   : "caf\u00E9",
                                    a + b, 3 + a);
               },
               seed);
  };
  const Options shared{
      {"by", "id"}, {"target", "y,z"}, {"transform", "z=log"}, {"ensemble", "2"}, {"epochs", "3"}};
  for (const Options& options :
       {Options{{"transform", "size=log"}, {"net", "8,layernorm,dropout:0.5"}},
        series({{"lags", "4"}, {"net", "8"}, {"transform", "x=diff"}}),
        series({{"lags", "5"}, {"net", "conv:4:2,bigru:3"}}),
        series({{"net", "lstm:5,6,latch:3"}, {"transform", "size=logdiff"}}),
        series({{"net", "conv:4:3:dilation=2,rnn:3,mingru:9"}})}) {
    const Model model = train_on(rows("", 1), with(options, shared)).model;
    EXPECT_THAT(streamed(model, rows("new", 2), {{"id", "a"}}),
                close_to(predicted(model, rows("new", 2), {{"id", "a"}})))
        << options.values().at("net").front();
  }
}

TEST_F(Streams, AgreeWithChunksOverTime) {
  const std::string csv = kFadingHeader + fading_rows(5000);
  const Model model = train_on(csv, series({{"net", "lstm:8"}, {"set", "memory=300"}})).model;
  EXPECT_THAT(streamed(model, csv), close_to(predicted(model, csv), 1e-4));
}

TEST_F(Streams, AnswerASequenceSoFarAndTellTheNextClass) {
  const Model model = train_on(cued_csv(cued_lines(30, 6)), sequences()).model;
  const std::string one = cued_csv(cued_lines(1, 20, 3));
  EXPECT_NEAR(streamed(model, one).back(), predicted(model, one).back(), 1e-9);

  const std::string csv = kFadingHeader + fading_rows(40);
  for (const char* lags : {"all", "3"}) {
    const Model next =
        train_on(csv, series({{"target", "kind"}, {"horizon", "1"}, {"lags", lags}})).model;
    auto answers = streamed(next, csv);
    answers.resize(answers.size() - 2);
    const auto expected = predicted(next, csv);
    EXPECT_THAT(answers, close_to({expected.begin() + 2, expected.end()}));
  }
}

TEST_F(Streams, RunEncogsNetworksFromTheirSavedContext) {
  const Model plain = Model::load(source_file("tests/fixtures/format1/encog.shoal"));
  const std::string rows = "\n0,1\n1,0.5\n-1,0\n1,1\n";
  EXPECT_THAT(streamed(plain, "a,b" + rows), close_to(predicted(plain, "a,b" + rows), 1e-6));
  const std::string csv = "x0,x1" + rows;
  EgNetwork elman{{{2, EgActivation::linear}, {1, EgActivation::tanh}}};
  elman.layers[0].context = {0.5};
  elman.layers[1].weights = {0.25, -1, 0.75};
  elman.layers[1].fills = {elman.start(0) + elman.layers[0].first_context(), 1};
  const Model model = Model::load(folder.write("elman.eg", format_eg(elman)));
  EXPECT_THAT(streamed(model, csv), close_to(predicted(model, csv)));
  Stream stream(model);
  stream.step({1.0, 1.0});
  stream.reset();
  EXPECT_NEAR(stream.step({0.0, 1.0}).front(), std::tanh(0.75 * 0.5 - 1), 1e-6);
}

TEST_F(Streams, ABadRowChangesNothingAndAResetForgets) {
  const std::string csv = kFadingHeader + fading_rows(40);
  const Model model = train_on(csv, series()).model;
  Stream stream(model);
  EXPECT_THAT(stream.inputs(), ElementsAre("x", "kind"));
  const std::vector<double> fresh = stream.state();
  const double first = stream.step({0.5, "add"}).front();
  EXPECT_NE(stream.step({0.5, "add"}).front(), first);
  EXPECT_THAT(stream.warnings(), IsEmpty());

  const std::vector<double> state = stream.state();
  EXPECT_THAT(error_of([&] { stream.step({0.5}); }), HasSubstr("2 values ('x', 'kind'), not 1"));
  EXPECT_THAT(error_of([&] { stream.step({"five", "add"}); }), HasSubstr("column 'x': 'five'"));
  EXPECT_THAT(error_of([&] { stream.step({HUGE_VAL, "add"}); }), HasSubstr("use NaN"));
  EXPECT_THROW(stream.restore(Stream(train_on(csv, series({{"seed", "1"}})).model).state()),
               UsageError);
  EXPECT_THROW(stream.restore({}), UsageError);
  EXPECT_EQ(stream.state(), state);

  EXPECT_TRUE(std::isfinite(stream.step(std::vector{std::nan(""), 7.0}).front()));
  EXPECT_THAT(stream.warnings(), ElementsAre(AllOf(HasSubstr("'kind'"), HasSubstr("'7'"))));
  stream.reset();
  EXPECT_EQ(stream.state(), fresh);
  EXPECT_EQ(stream.step({"0.5", " add"}).front(), first);
}

TEST_F(Streams, RefuseWhatNeedsMoreThanTheRowsSoFar) {
  const auto refusal = [](const Model& model) { return error_of([&] { Stream{model}; }); };
  const std::string csv = cued_csv(cued_lines(10, 6));
  EXPECT_THAT(refusal(train_on(csv, sequences({{"net", "bigru:2"}})).model),
              HasSubstr("looks ahead"));
  EXPECT_THAT(refusal(train_on(csv, {{"by", "name"}, {"epochs", "1"}}).model),
              HasSubstr("option 'id'"));
  EXPECT_THAT(refusal(Model::load(source_file("tests/fixtures/format1/forecaster.shoal"))),
              HasSubstr("forecast()"));
}

}  // namespace
}  // namespace shoal::test
