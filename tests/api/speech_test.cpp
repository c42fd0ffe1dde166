#include "base/platform.h"
#include "base/text.h"
#include "shoal/convert.h"
#include "shoal/stream.h"
#include "support/tones.h"

namespace shoal::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::Not;

class Speech : public Jobs {
 protected:
  /// Enough to learn the tones, unless `options` say otherwise.
  Training spell(const std::string& csv, Options options = {}) {
    const Options usual{{"task", "ctc"}, {"net", "bigru:8"}, {"epochs", "40"},
                        {"batch", "8"},  {"lr", "0.03"},     {"output", saved}};
    for (const auto& [name, values] : usual.values()) {
      if (!options.values().contains(name)) options.set(name, values.front());
    }
    return train_on(csv, options);
  }
  std::string refusal(const std::string& csv, const Options& options = {}) {
    return error_of([&] { spell(csv, options); });
  }
  Prediction align_on(const Model& model, const std::string& csv, const Options& options = {}) {
    return model.align(folder.write("new.csv", csv), options);
  }
  nlohmann::json schema_of(const std::string& csv, Options options = {}) {
    return json_of(spell(csv, options.set("epochs", 0).set("validate", 0)).report)["schema"];
  }

  const std::string saved = folder.path("m.shoal");
};

TEST_F(Speech, TranscribesAndAlignsSoundOfAnyRateAndLoudness) {
  const Training training = spell(write_tones(folder, ".wav"), {{"net", "conv:16:3:padding=same"}});
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  const Model model = Model::load(saved);
  EXPECT_EQ(model.info().json(), training.model.info().json());
  EXPECT_THAT(model.info().text(), HasSubstr("8000 Hz, in 40 mel bands; a step is 3 frames"));
  EXPECT_THAT(model.report(), HasSubstr("Transcription of"));

  const std::string csv = fmt::format("path\nx.wav\n{}\n", folder.path("_ab.wav"));
  folder.write("x.wav", tones_wav("cabba", 22'050, 0.05));
  const std::string expected =
      fmt::format("path,prediction\nx.wav,cabba\n{},ab\n", folder.path("_ab.wav"));
  EXPECT_EQ(csv_of(predict_on(model, csv)), expected);
  EXPECT_EQ(csv_of(predict_on(model, csv, {{"beam", "4"}})), expected);

  const Prediction times = align_on(model, "path\nx.wav\n");
  EXPECT_THAT(times.table.names(), ElementsAre("path", "token", "start", "end", "probability"));
  ASSERT_THAT(times.table.text("token"), ElementsAre("c", "a", "b", "b", "a"));
  for (int i = 0; i < 5; ++i) {
    const double middle = (kPauseSeconds + kToneSeconds) * (i + 1) - kToneSeconds / 2;
    EXPECT_NEAR((times.table.numbers("start")[i] + times.table.numbers("end")[i]) / 2, middle,
                0.07);
  }
  EXPECT_EQ(csv_of(align_on(model, "path,y\nx.wav,cabba\n")), csv_of(times));
  const Table forced = align_on(model, "path,y\nx.wav,caaba\n").table;
  EXPECT_EQ(forced.text("token")[2], "a");
  EXPECT_LT(forced.numbers("probability")[2], 0.5);

  folder.write("low.wav", tones_wav("a", 4000));
  folder.write("silent.wav", float_wav(std::vector<float>(800), 8000));
  EXPECT_THAT(predict_on(model, "path\nlow.wav\nsilent.wav\n").report.warnings(),
              ElementsAre(HasSubstr("below the model's 8000 Hz in 1 file")));
}

TEST_F(Speech, SilenceAroundARecordingChangesNoToken) {
  const Model model = spell(write_tones(folder, ".wav"), {{"net", "conv:16:3:padding=same"}}).model;
  std::vector<float> samples = tone_samples("cab");
  const auto probabilities = [&](std::size_t silence) {
    samples.insert(samples.begin(), silence, 0);
    samples.insert(samples.end(), silence, 0);
    const Table times = model.align(folder.write("x.wav", float_wav(samples, 8000))).table;
    EXPECT_THAT(times.text("token"), ElementsAre("c", "a", "b"));
    return times.numbers("probability");
  };
  const auto expected = probabilities(2400);
  EXPECT_THAT(probabilities(48'000), testing::Pointwise(DoubleNear(1e-4), expected));
}

TEST_F(Speech, ACellIsAFilesPathAsItStands) {
  const Model model = spell(write_tones(folder, ".npy")).model;
  std::filesystem::create_directory(folder.path("sub"));
  folder.write("sub/\u00E9.npy", tones_npy("ba"));
  const Prediction found = predict_on(model, "path\nsub/\u00E9.npy\nsub\\\u00E9.npy\n");
  EXPECT_THAT(found.table.text("prediction"), ElementsAre("ba", kOnWindows ? "ba" : ""));
  if (!kOnWindows) {
    EXPECT_THAT(found.report.warnings(), ElementsAre(HasSubstr("sub\\\u00E9.npy: No such file")));
  }
  EXPECT_THAT(model.predict(folder.path("_ca.npy")).table.text("prediction"), ElementsAre("ca"));

  folder.write("one", tones_wav("a"));
  folder.write("two", tones_wav("b"));
  const Options named{{"features", "f"}, {"net", "bigru:2"}, {"epochs", "1"}, {"validate", "0"}};
  EXPECT_TRUE(
      json_of(train_on("f,y\none,a\ntwo,b\n", named).report)["schema"].contains("recording"));
}

TEST_F(Speech, ManifestsThatMayMeanSomethingElseGetAWarning) {
  const std::string csv = write_tones(folder, ".npy");
  const auto warnings = [&](const std::string& more) {
    return spell(csv + more, {{"epochs", "1"}}).report.warnings();
  };
  EXPECT_THAT(warnings("_ab.npy,a\n_ab.npy,b\n_ca.npy,c\n"),
              ElementsAre(HasSubstr("3 rows (first at line 42), a file is listed again")));
  EXPECT_THAT(warnings("_.npy,\n_.npy,\n"), ElementsAre(HasSubstr("the transcript is empty")));
  EXPECT_THAT(warnings("_abc.npy,\"a\nb\"\n"), ElementsAre(HasSubstr("spans lines")));
  const Model model = Model::load(saved);
  EXPECT_THAT(align_on(model, "path,y\n_a.npy,\n").report.warnings(),
              ElementsAre(HasSubstr("transcripts are empty")));
  EXPECT_THAT(align_on(model, "path,y\n_a.npy,a\n", {{"beam", "2"}}).report.warnings(),
              ElementsAre(HasSubstr("--beam has no effect")));

  for (const Index width : {2, 3, 4})
    folder.write(fmt::format("{}.npy", width),
                 npy_bytes({5, width}, std::vector<double>(5 * width)));
  EXPECT_THAT(refusal("path,y\n2.npy,a\n3.npy,b\n4.npy,a\n"), HasSubstr("save them transposed"));
}

TEST_F(Speech, ScoresAreEditsOverAllTokensAndThoseOfTheSavedModel) {
  const std::string csv = write_tones(folder, ".npy");
  const auto early = json_of(spell(csv, {{"validate", "0"}, {"epochs", "3"}}).report)["scores"];
  EXPECT_GT(early[0]["token_error_rate"], 0);
  EXPECT_EQ(evaluate_on(Model::load(saved), csv)["scores"], early);

  const Model model = spell(csv).model;
  const std::string wrong = "path,y\n_abc.npy,abc\n_abc.npy,axc\n_ab.npy,cabc\n_c.npy,\n";
  const auto result = evaluate_on(model, wrong);
  const auto& score = result["scores"][0];
  EXPECT_THAT((std::vector<double>{score["tokens"], score["substitutions"], score["deletions"],
                                   score["insertions"], score["token_error_rate"],
                                   score["transcript_error_rate"]}),
              ElementsAre(10, 1, 2, 1, 0.4, 0.75));
  // It answers aaa, aaa, aa and a.
  EXPECT_EQ(score["baseline"]["token_error_rate"], 0.8);
  EXPECT_THAT(result["warnings"][0], HasSubstr("line 3: the transcript of '_abc.npy' has 'x'"));
  const Prediction times = align_on(model, wrong + "_a.npy,aaa\n");
  EXPECT_EQ(times.report.text(), "Aligned 7 given tokens in 3 recordings\n");
  EXPECT_THAT(times.report.warnings(),
              ElementsAre(AllOf(HasSubstr("line 3"), HasSubstr("line 6: '_a.npy' has 4 steps"))));
  EXPECT_THAT(times.table.numbers("end"), Each(testing::AnyOf(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)));
}

TEST_F(Speech, TheLossIsATokensAndRowsCountByTheirWeights) {
  folder.write("c.npy", npy_bytes({3, 1}, {7, 7, 7}));
  const Options options{{"weight", "w"}, {"validate", "0"}, {"epochs", "1"},
                        {"lr", "1e-12"}, {"net", "none"},   {"tokens", "chars"}};
  const Model model = spell("path,y,w\nc.npy,a,3\nc.npy,ab,1\nc.npy,,1\n", options).model;
  // The inputs are constant, so all three steps have the same probabilities.
  const auto found = align_on(model, "path,y\nc.npy,ab\n").table.numbers("probability");
  const double a = found[0];
  const double b = found[1];
  const double blank = 1 - a - b;
  const double sum = 3 * std::log(a * (3 * blank * blank + 2 * a * blank + a * a)) +
                     std::log(a * b * (3 * blank + a + b)) + 3 * std::log(blank);
  EXPECT_THAT(json_of(model.info())["ids"][0]["members"][0]["curve"][0][1].get<double>(),
              DoubleNear(-sum / 5, 1e-4));
}

TEST_F(Speech, BadRowsAreReportedByItemAndSpareTheRest) {
  const std::string good = write_tones(folder, ".npy");
  folder.write("wide.npy", npy_bytes({1, 4}, {1, 2, 3, 4}));
  folder.write("nan.npy", npy_bytes({1, 3}, {1, NAN, 3}));
  folder.write("cut.npy", tones_npy("abc").substr(0, 150));
  folder.write("s.wav", tones_wav("a"));
  const std::string bad = "gone.npy,a\nwide.npy,a\nnan.npy,a\ncut.npy,a\ns.wav,a\n,a\n";
  spell(good);
  const std::string clean = folder.read("m.shoal");
  const Training training = spell(good + bad + "_a.npy,aaa\n");
  EXPECT_EQ(folder.read("m.shoal"), clean);
  EXPECT_THAT(
      training.report.warnings(),
      ElementsAre(AllOf(HasSubstr("6 recordings"), HasSubstr("line 42"), HasSubstr("gone.npy"),
                        HasSubstr("holds frames of 4 features, but the model takes frames of 3"),
                        HasSubstr("must be finite"), HasSubstr("cut.npy"), HasSubstr("holds sound"),
                        HasSubstr("line 47: column 'path' names no file")),
                  HasSubstr("line 48: '_a.npy' has 4 steps, and its transcript needs 5")));

  const std::string some = "path,y\n" + bad + bad + "_ab.npy,ab\n";
  const Prediction prediction = predict_on(training.model, some);
  EXPECT_EQ(prediction.table.text("prediction").back(), "ab");
  EXPECT_EQ(prediction.report.text(), "Predicted 1 of 13 rows\n");
  EXPECT_THAT(prediction.report.warnings(), ElementsAre(HasSubstr("and 2 more")));
  const auto scores = evaluate_on(training.model, some);
  EXPECT_EQ(scores["rows"], 1);
  EXPECT_EQ(scores["rows_unusable"], 12);

  const Options strict{{"strict", "true"}};
  EXPECT_THAT(refusal(good + bad, strict), HasSubstr("gone.npy"));
  EXPECT_THAT(error_of([&] { predict_on(training.model, some, strict); }), HasSubstr("gone.npy"));
  EXPECT_THAT(error_of([&] { predict_on(training.model, "path,y\n" + bad); }),
              HasSubstr("no file of column 'path' can be used"));
  EXPECT_THAT(refusal("path,y\n_a.npy,aaa\n", {{"validate", "0"}}), HasSubstr("needs 5"));
}

TEST_F(Speech, TokensAndStackingFollowFromTheData) {
  folder.write("x.wav", tones_wav("ab"));  // 36 frames.
  const auto target_of = [&](const std::vector<std::string>& texts, const Options& options = {}) {
    return schema_of(fmt::format("path,y\nx.wav,{}\n", fmt::join(texts, "\nx.wav,")),
                     options)["targets"][0];
  };
  using Texts = std::vector<std::string>;
  EXPECT_EQ(target_of({"4 9  1", "1"})["alphabet"], Texts({"1", "4", "9"}));
  EXPECT_EQ(target_of({"007", "NA"})["alphabet"], Texts({"0", "7", "A", "N"}));
  EXPECT_EQ(target_of({"007", "NA", "Total"}, {{"tokens", "words"}})["alphabet"],
            Texts({"007", "NA", "Total"}));
  EXPECT_EQ(target_of({"\u00E9a\u3000\te\u0301"})["alphabet"], Texts({" ", "a", "\u00E9"}));
  EXPECT_EQ(target_of(Texts(5, "go left"))["token_kind"], "words");

  const auto stack_for = [&](std::size_t repeats, const Options& options = {}) {
    return schema_of("path,y\nx.wav,a\nx.wav," + std::string(repeats, 'a'),
                     options)["recording"]["stack"];
  };
  EXPECT_EQ(stack_for(6), 3);
  EXPECT_EQ(stack_for(9), 2);
  EXPECT_EQ(stack_for(12), 1);
  EXPECT_EQ(stack_for(50), 3);  // Nothing would help.
  EXPECT_EQ(stack_for(12, {{"stack", "5"}}), 5);
}

TEST_F(Speech, FleetsEnsemblesAndSweepsGiveTheSameBitsOnAnyThreads) {
  const std::string plain = write_tones(folder, ".npy");
  std::string csv = "id,path,y\n";
  for (const std::string& line : split(plain.substr(7, plain.size() - 8), '\n'))
    csv += fmt::format("u,{0}\nv,{0}\n", line);
  Options options{{"by", "id"}, {"ensemble", "3"}, {"sweep", "clip=1"}, {"epochs", "20"}};
  options.add("sweep", "clip=1e-12");
  const Model model = spell(csv, options.set("threads", 1)).model;
  const std::string bytes = folder.read("m.shoal");
  spell(csv, options.set("threads", 3));
  EXPECT_EQ(folder.read("m.shoal"), bytes);
  EXPECT_THAT(model.info().text(), Not(HasSubstr("clip=1e-12, for")));
  EXPECT_EQ(evaluate_on(model, csv)["ids"][1]["scores"][0]["token_error_rate"], 0);
  EXPECT_EQ(csv_of(predict_on(model, "id,path\nv,_cc.npy\nw,_a.npy\n")),
            "id,path,prediction\nv,_cc.npy,cc\nw,_a.npy,\n");
  EXPECT_THAT(align_on(model, "path\n_ba.npy\n", {{"id", "u"}}).table.text("token"),
              ElementsAre("b", "a"));
}

TEST_F(Speech, AnEnsembleTakesTheTranscriptThatItsMembersFindLikeliest) {
  const std::string csv = write_tones(folder, ".npy", 121);
  const auto errors = [&](const char* members) {
    const Options options{{"ensemble", members}, {"epochs", "1"}, {"validate", "0"}};
    return json_of(spell(csv, options).report)["scores"][0]["token_error_rate"].get<double>();
  };
  EXPECT_LT(errors("5"), errors("1"));
}

TEST_F(Speech, ContinuesFromAModelWithItsOwnAlphabetAndSettings) {
  const std::string csv = write_tones(folder, ".npy");
  spell(csv, {{"epochs", "1"}, {"stack", "1"}, {"net", "conv:8:3:padding=same"}});
  const Options init{{"init", saved}, {"tokens", "chars"}, {"net", "conv:8:3:padding=same"}};
  const auto more = json_of(spell(csv, init).report);
  EXPECT_EQ(more["scores"][0]["token_error_rate"], 0);
  EXPECT_EQ(more["ids"][0]["score_in_doubt"], false);
  EXPECT_THAT(refusal(csv + "_a.npy,z\n", init),
              HasSubstr("line 42, column 'y': the model has no token 'z'"));
  EXPECT_THAT(refusal(csv, Options(init).set("stack", 2)), HasSubstr("--stack differs"));
}

TEST_F(Speech, SequencesOfRowsHaveTranscriptsToo) {
  std::string csv = "take,p,q,r,y\n";
  for (int take = 0; take < 40; ++take) {
    const std::vector<double> values = tone_frames(tone_word(take));
    for (std::size_t i = 0; i < values.size(); i += 3) {
      const bool labelled = take % 2 == 0 || i + 3 == values.size();
      csv += fmt::format("{},{},{}\n", take, fmt::join(std::span(values).subspan(i, 3), ","),
                         labelled ? tone_word(take) : "");
    }
  }
  const Model model = spell(csv, {{"sequence", "take"}}).model;
  const auto scores = evaluate_on(model, csv);
  EXPECT_EQ(scores["rows"], 40);
  EXPECT_EQ(scores["scores"][0]["token_error_rate"], 0);
  EXPECT_THAT(csv_of(predict_on(model, csv)),
              testing::StartsWith("take,prediction\n0,\n1,a\n1,a\n1,a\n1,a\n2,b\n"));
  EXPECT_THAT(csv_of(align_on(model, csv)),
              testing::StartsWith("take,token,start,end,probability\n1,a,"));
  EXPECT_THAT(refusal(csv + "2,1,1,1,c\n", {{"sequence", "take"}}),
              HasSubstr("a transcript here that differs"));
}

TEST_F(Speech, RecordingsCanHaveAClassOrANumber) {
  write_tones(folder, ".wav");
  std::string csv = "speaker,file,y,count\n";
  for (int i = 1; i < 40; ++i)
    csv += fmt::format("s{},_{}.wav,{:.1},{}\n", i % 2, tone_word(i), tone_word(i),
                       tone_word(i).size());
  Options options{{"net", "bigru:8"}, {"epochs", "30"}, {"batch", "8"}, {"lr", "0.03"}};
  const Training training = train_on(csv, options);
  EXPECT_THAT(training.report.warnings(), ElementsAre(HasSubstr("not from 'speaker', 'count'")));
  EXPECT_GT(evaluate_on(training.model, csv)["scores"][0]["accuracy"], 0.9);
  const Table table = predict_on(training.model, "file\n_ca.wav\ngone.wav\n").table;
  EXPECT_THAT(table.names(), ElementsAre("file", "prediction", "p_a", "p_b", "p_c"));
  EXPECT_THAT(table.text("prediction"), ElementsAre("c", ""));
  const Model counter = train_on(csv, options.set("target", "count").set("features", "file")).model;
  EXPECT_LT(evaluate_on(counter, csv)["scores"][0]["rmse"], 0.3);
  EXPECT_THAT(error_of([&] { align_on(counter, csv); }), HasSubstr("without --task ctc"));

  // Names of files that are not there only label a table's rows.
  const auto rows = make_rows(
      30, [](int row, double a, double b) { return fmt::format("take{}.wav,{},{}", row, a, b); });
  EXPECT_FALSE(json_of(train_on("file,a,y\n" + rows, {{"epochs", "1"}}).report)["schema"].contains(
      "recording"));
}

TEST_F(Speech, WhatCannotWorkIsRefused) {
  const std::string csv = write_tones(folder, ".npy", 8);
  const Model model = spell(csv, {{"epochs", "1"}}).model;
  const auto refused = [&](const std::string& table, const Options& options, const char* why) {
    EXPECT_THAT(refusal(table, options), HasSubstr(why));
  };
  refused(csv, {{"loss", "mse"}}, "does not suit ctc");
  refused(csv, {{"task", "classification"}, {"tokens", "words"}}, "--tokens is for --task ctc");
  refused(csv, {{"output", folder.path("m.eg")}}, "an EG file cannot hold the recordings");
  refused(csv, {{"output", folder.path("m.wav")}}, "names a sound file");
  refused("a,y\n1,x\n2,x\n", {}, "needs a column that names a sound file");
  refused("a,y\n1,2\n3,4\n", {{"task", "regression"}, {"stack", "2"}}, "--stack is for");
  refused("path,a,y\n_a.npy,1,a\n", {{"features", "path,a"}}, "leave 'a' out of --features");
  refused("p,q,y\n_a.npy,_b.npy,a\n", {}, "choose one with --features");
  refused("path,y\n_a.npy,\n", {}, "the target 'y' is empty");
  EXPECT_THAT(error_of([&] { Stream stream(model); }), HasSubstr("give predict() whole ones"));
  EXPECT_THAT(error_of([&] { model.forecast(folder.path("train.csv")); }),
              HasSubstr("use predict"));
  EXPECT_THAT(error_of([&] { convert(saved, folder.path("m.eg")); }), HasSubstr("cannot hold"));
}

}  // namespace
}  // namespace shoal::test
