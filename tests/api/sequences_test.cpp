#include "support/sequences.h"

#include <map>

#include "shoal/convert.h"

namespace shoal::test {
namespace {

using Sequences = StepJobs;

int step_of(const std::string& line) {
  return std::stoi(line.substr(line.find(',') + 1));
}

/// Each sequence's probability, which all of its rows must have.
std::map<std::string, double> answers_of(const Prediction& prediction) {
  const auto names = prediction.table.text("name");
  const auto values = prediction.table.numbers("p_up");
  std::map<std::string, double> answers;
  for (std::size_t row = 0; row < names.size(); ++row)
    EXPECT_EQ(answers.emplace(names[row], values[row]).first->second, values[row]);
  return answers;
}

TEST_F(Sequences, LearnWithTheirDefaultsAndAreScoredWhole) {
  const Options options{
      {"target", "y"}, {"sequence", "name"}, {"epochs", "25"}, {"output", folder.path("m.shoal")}};
  const Report report =
      train(folder.write("train.csv", cued_csv(cued_lines(100, 12))), options).report;
  const auto id = json_of(report)["ids"][0];
  EXPECT_EQ(id["training_rows"].get<int>() + id["validation_rows"].get<int>(), 100);
  EXPECT_THAT(report.text(), HasSubstr("validation sequences"));

  const Model model = Model::load(folder.path("m.shoal"));
  const auto lines = cued_lines(40, 12, 2);
  const auto scores = evaluate_on(model, cued_csv(lines));
  EXPECT_EQ(scores["rows"], 40);
  EXPECT_EQ(scores["scores"][0]["accuracy"], 1);
  const Prediction prediction = predict_on(model, cued_csv(lines));
  EXPECT_THAT(prediction.table.names(), ElementsAre("name", "prediction", "p_down", "p_up"));
  const auto labels = prediction.table.text("prediction");
  ASSERT_EQ(labels.size(), lines.size());
  for (std::size_t row = 0; row < lines.size(); ++row)
    EXPECT_THAT(lines[row], testing::EndsWith(labels[row] + '\n'));
  EXPECT_EQ(csv_of(predict_on(model, cued_csv(lines))), csv_of(prediction));
  EXPECT_THAT(model.report(), HasSubstr("Sequences scored"));
  EXPECT_THAT(error_of([&] { convert(folder.path("m.shoal"), folder.path("m.eg")); }),
              HasSubstr("an EG file cannot hold"));
}

TEST_F(Sequences, InterleavingThreadsAndWhereTheLabelStandsChangeNoBit) {
  const auto lines = cued_lines(60, 9);
  const auto bytes_of = [&](const std::vector<std::string>& own, const char* threads) {
    const Options options{{"net", "conv:4:3:padding=same,bilstm:4"},
                          {"threads", threads},
                          {"output", folder.path("m")}};
    train_on(cued_csv(own), sequences(options));
    return folder.read("m");
  };
  auto interleaved = lines;
  std::ranges::stable_sort(interleaved, {}, step_of);
  auto labelled_once = lines;
  for (std::string& line : labelled_once) {
    if (step_of(line) != 1) line = line.substr(0, line.rfind(',')) + ",\n";
  }
  const std::string bytes = bytes_of(lines, "1");
  EXPECT_EQ(bytes_of(interleaved, "3"), bytes);
  EXPECT_EQ(bytes_of(labelled_once, "1"), bytes);

  const Model model = Model::load(folder.path("m"));
  const auto answers = answers_of(predict_on(model, cued_csv(lines)));
  std::ranges::reverse(interleaved);
  EXPECT_EQ(answers_of(predict_on(model, cued_csv(interleaved))), answers);
  std::erase_if(interleaved, [](const std::string& line) { return !line.starts_with("s7,"); });
  EXPECT_EQ(answers_of(predict_on(model, cued_csv(interleaved))).at("s7"), answers.at("s7"));
}

TEST_F(Sequences, IdsMayUseTheSameNames) {
  std::string both = "id,name,t,cue,noise,y\n";
  std::string second = both;
  for (const std::string& line : cued_lines(30, 5)) both += "a," + line;
  for (const std::string& line : cued_lines(25, 5, 2)) {
    both += "b," + line;
    second += "b," + line;
  }
  const Options options = sequences({{"by", "id"}, {"optimizer", "ga"}, {"batch", "8"}});
  const Model model = train_on(both, options).model;
  EXPECT_EQ(evaluate_on(model, both)["rows"], 55);
  EXPECT_EQ(csv_of(predict_on(model, second)),
            csv_of(predict_on(train_on(second, options).model, second)));
  EXPECT_THAT(csv_of(predict_on(model, second)), testing::StartsWith("id,name,t,prediction,"));
}

TEST_F(Sequences, OneGiantAmongTinyOnesIsTrainedAndScored) {
  auto lines = cued_lines(5000, 2);
  for (int step = 0; step < 70'000; ++step)
    lines.push_back(fmt::format("giant,{},0,{},up\n", step, step % 7));
  const std::string csv = cued_csv(lines);
  const Model model = train_on(csv, sequences({{"epochs", "1"}, {"validate", "0"}})).model;
  EXPECT_EQ(evaluate_on(model, csv)["rows"], 5001);
}

TEST_F(Sequences, AppendedOnesMoveNoneAcrossTheHoldOut) {
  train_on(cued_csv(cued_lines(40, 5)), sequences({{"output", folder.path("m.shoal")}}));
  const auto json =
      json_of(train_on(cued_csv(cued_lines(70, 5)), {{"init", folder.path("m.shoal")}}).report);
  EXPECT_EQ(json["ids"][0]["score_in_doubt"], false);
}

TEST_F(Sequences, EachHasOneLabelOneWeightAndOneRowAtATime) {
  const std::string csv = "name,t,x,w,y\na,1,1,2,5\nb,1,2,1,6\na,2,3,,\nc,1,4,,\n";
  const Options options = sequences({{"weight", "w"}, {"validate", "0"}});
  const Report report = train_on(csv, options).report;
  EXPECT_EQ(json_of(report)["rows"], 2);
  EXPECT_THAT(report.warnings(), Contains(HasSubstr("1 sequence left out")));
  EXPECT_DOUBLE_EQ(json_of(report)["scores"][0]["baseline"]["mae"], (2 * 1.0 / 3 + 2.0 / 3) / 3);

  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,3,1,2,7\n",
       "line 6, column 'y': sequence 'a' has a label here that differs from the one at line 2"},
      {"b,0,1,3,6\n",
       "line 6, column 'w': sequence 'b' has a weight here that differs from the one at line 3"},
      {"a,2,1,2,5\n", "sequence 'a' has a second row at time 2"},
      {",3,1,2,5\n", "line 6, column 'name': the sequence is not named"}};
  for (const auto& [line, words] : cases)
    EXPECT_THAT(refusal_of(csv + line, options), HasSubstr(words));
  EXPECT_THAT(refusal_of(csv, sequences({{"lags", "2"}})), HasSubstr("reads each sequence whole"));
  EXPECT_THAT(refusal_of(csv, sequences({{"by", "name"}})), HasSubstr("one role"));
}

}  // namespace
}  // namespace shoal::test
