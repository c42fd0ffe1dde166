#include <cmath>

#include "api/internals.h"
#include "shoal/convert.h"
#include "support/arrays.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// Noisy 5x6 images with a bright row (class 3) or column (class 7) somewhere.
class Images : public Jobs {
 protected:
  static constexpr Index kCount = 96;

  Images() {
    RandomStream random(1, Draw::bench);
    for (Index i = 0; i < kCount; ++i) {
      classes.push_back(i % 2 == 0 ? 3 : 7);
      const auto line = static_cast<Index>(random.bits() % 5);
      for (Index p = 0; p < 30; ++p)
        pixels.push_back(((i % 2 == 0 ? p / 6 : p % 6) == line ? 200 : 0) + random.bits() % 20);
    }
    images = folder.write("x.npy", npy_bytes({kCount, 5, 6}, pixels));
    labels = folder.write("y.npy", npy_bytes({kCount}, classes));
  }

  Training fit_to(const std::string& data, Options options = {}) const {
    for (const auto& [name, value] : {std::pair{"labels", labels.c_str()}, {"epochs", "2"}}) {
      if (!options.values().contains(name)) options.set(name, value);
    }
    return train(data, options);
  }
  std::string refusal(const std::string& data, const Options& options = {}) const {
    return error_of([&] { fit_to(data, options); });
  }
  std::string reshaped(const std::vector<Index>& shape) const {
    return folder.write("other.npy", npy_bytes(shape, pixels));
  }
  std::string label_lines(const char* header, const char* row, const char* column) const {
    std::string text = header;
    for (const double label : classes) text += fmt::format("{}\n", label == 3 ? row : column);
    return folder.write("y.csv", text);
  }

  std::vector<double> pixels;
  std::vector<double> classes;
  std::string images;
  std::string labels;
};

TEST_F(Images, TheDefaultNetLearnsClassesAndSurvivesItsFile) {
  const std::string file = folder.path("m.shoal");
  const Model trained = fit_to(images, {{"epochs", "15"}, {"output", file}}).model;
  const Model model = Model::load(file);
  EXPECT_EQ(csv_of(model.predict(images)), csv_of(trained.predict(images)));
  EXPECT_THAT(model.predict(images).table.names(), ElementsAre("prediction", "p_3", "p_7"));
  EXPECT_EQ(json_of(model.evaluate(images, {{"labels", labels}}))["scores"][0]["accuracy"], 1);
  EXPECT_THAT(model.info().text(), AllOf(HasSubstr("images of 5x6, 1 channel"), HasSubstr("conv")));
  EXPECT_THAT(error_of([&] { model.evaluate(images); }), HasSubstr("--labels"));
  EXPECT_THAT(error_of([&] { model.save(folder.path("m.eg")); }), HasSubstr("the layer conv"));
  EXPECT_NO_THROW(fit_to(images, {{"init", file}, {"optimizer", "lbfgs"}}));
}

TEST_F(Images, AModelHoldsNoNameForEachPixel) {
  fit_to(images, {{"output", folder.path("m.shoal")}});
  EXPECT_THAT(folder.read("m.shoal"), testing::Not(HasSubstr("\"x29")));
  EXPECT_THAT(folder.read("m.shoal"), HasSubstr(R"(features\":30)"));
}

TEST_F(Images, ARowCounterAmongTheLabelsIsNoTarget) {
  std::string text = "id,label\n";
  for (Index i = 0; i < kCount; ++i) text += fmt::format("{},{}\n", i, classes[i]);
  const Model model = fit_to(images, {{"labels", folder.write("y.csv", text)}}).model;
  EXPECT_THAT(model.predict(images).table.names(), ElementsAre("prediction", "p_3", "p_7"));
}

TEST_F(Images, AnArrayIsNeverReorderedOrFlattenedSilently) {
  const Model sequences = fit_to(reshaped({kCount, 30}), {{"shape", "30"}}).model;
  EXPECT_THAT(error_of([&] { sequences.predict(images); }), HasSubstr("has rows of 5x6"));
  const Model table = train_on("x1,x0,y\n" + make_rows(40,
                                                       [](int, double a, double b) {
                                                         return fmt::format("{},{},{}", a, b, a);
                                                       }),
                               {})
                          .model;
  const std::string array = folder.write("t.npy", npy_bytes({1, 2}, {0.5, 0.25}));
  EXPECT_THAT(table.predict(array).report.warnings(), Contains(HasSubstr("not the order")));
}

TEST_F(Images, CsvColumnsWithAShapeGiveTheSameModel) {
  const std::string csv = folder.path("x.csv");
  convert(images, csv, {{"labels", labels}});
  const Model from_csv =
      train(csv,
            {{"target", "label"}, {"task", "classification"}, {"shape", "5x6"}, {"epochs", "2"}})
          .model;
  EXPECT_EQ(csv_of(from_csv.predict(images)), csv_of(fit_to(images).model.predict(csv)));
  EXPECT_THAT(error_of([&] {
                train(csv, {{"target", "label"}, {"shape", "5x5"}});
              }),
              HasSubstr("takes 25 columns, but there are 30"));
  convert(csv, folder.path("back.npy"), {{"ignore", "label"}, {"shape", "5x6"}});
  EXPECT_EQ(folder.read("back.npy"), folder.read("x.npy"));
}

TEST_F(Images, EachChannelHasOneScaleAtEitherEnd) {
  for (const bool last : {false, true}) {
    std::vector<double> values;
    for (Index i = 0; i < kCount * 50; ++i) {
      const Index channel = last ? i % 2 : i / 25 % 2;
      const Index place = last ? i / 2 % 25 : i % 25;
      values.push_back(channel == 0 ? place : 1000 - 10 * place);
    }
    const auto shape =
        last ? std::vector<Index>{kCount, 5, 5, 2} : std::vector<Index>{kCount, 2, 5, 5};
    const Model model =
        fit_to(folder.write("c.npy", npy_bytes(shape, values)), {{"epochs", "0"}}).model;
    const auto& scales = Internals::trained(model).groups[0].table->scaling.inputs;
    EXPECT_NEAR(scales[0].center, 12, 1e-9);
    EXPECT_NEAR(scales[0].spread, std::sqrt(52), 1e-9);
    EXPECT_NEAR(scales[last ? 1 : 25].center, 880, 1e-9);
    EXPECT_EQ(scales[last ? 48 : 24].center, scales[0].center);
  }
}

TEST_F(Images, AShapeThatCouldBeMisreadIsRefused) {
  EXPECT_THAT(refusal(reshaped({kCount, 3, 5, 2})), HasSubstr("--channels first"));
  const Model last = fit_to(reshaped({kCount, 3, 5, 2}), {{"channels", "last"}}).model;
  EXPECT_THAT(error_of([&] { last.predict(reshaped({kCount, 2, 3, 5})); }), HasSubstr("transpose"));
  EXPECT_THAT(error_of([&] {
                last.predict(images, {{"channels", "first"}});
              }),
              HasSubstr("differs"));
  EXPECT_THAT(refusal(images, {{"shape", "6x5"}}), HasSubstr("which are 5x6"));
  EXPECT_THAT(refusal(reshaped({kCount, 1, 2, 3, 5})), HasSubstr("at most three"));

  const Model model = fit_to(images).model;
  for (const auto& same : {std::vector<Index>{kCount, 30}, {kCount, 1, 5, 6}, {kCount, 5, 6, 1}})
    EXPECT_EQ(csv_of(model.predict(reshaped(same))), csv_of(model.predict(images)));
  for (const auto& other : {std::vector<Index>{kCount, 6, 5}, {kCount / 2, 60}})
    EXPECT_THAT(error_of([&] { model.predict(reshaped(other)); }), HasSubstr("takes 1x5x6"));
  const Model table = fit_to(reshaped({kCount, 30})).model;
  EXPECT_THAT(error_of([&] {
                table.predict(reshaped({kCount / 2, 60}));
              }),
              HasSubstr("30 features"));
}

TEST_F(Images, LabelsComeInEveryUsualForm) {
  const auto answers = [&](const std::string& file, Options options = {}) {
    const Model model = fit_to(images, options.set("labels", file).set("net", "none")).model;
    EXPECT_EQ(json_of(model.evaluate(images, {{"labels", file}}))["rows"], kCount);
    return fmt::format("{}", fmt::join(model.predict(images).table.names(), " "));
  };
  EXPECT_EQ(answers(label_lines("", "3", "7")), "prediction p_3 p_7");
  EXPECT_EQ(answers(label_lines("", "row", "column")), "prediction p_column p_row");
  EXPECT_EQ(answers(label_lines("kind\n", "row", "column")), "prediction p_column p_row");
  EXPECT_EQ(answers(label_lines("Title\nkind,note\n", "0,a", "1,b"), {{"target", "kind"}}),
            "prediction p_0 p_1");
  EXPECT_EQ(answers(label_lines("", "0.5", "2")), "prediction");
  EXPECT_EQ(answers(labels, {{"task", "regression"}}), "prediction");
  std::vector<double> hot;
  for (const double label : classes)
    hot.insert(hot.end(), {label == 3 ? 1.0 : 0, 0, label == 7 ? 1.0 : 0});
  EXPECT_EQ(answers(folder.write("hot.npy", npy_bytes({kCount, 3}, hot))), "prediction p_0 p_2");

  EXPECT_THAT(refusal(images, {{"target", "kind"}}), HasSubstr("y.npy are 'label'"));
  EXPECT_THAT(refusal(images, {{"labels", images}}), HasSubstr("not --labels"));
  EXPECT_THAT(refusal(images, {{"labels", label_lines("0\n", "3", "7")}}), HasSubstr("--header 1"));
  classes.pop_back();
  EXPECT_THAT(refusal(images, {{"labels", label_lines("kind\n", "row", "column")}}),
              HasSubstr("95 rows"));
  const Model model = fit_to(images).model;
  EXPECT_THAT(error_of([&] {
                model.predict(images, {{"labels", labels}, {"output", labels}});
              }),
              HasSubstr("overwrite"));
}

TEST_F(Images, EveryKindOfJobTakesTheLayersOrRefusesThemByName) {
  const auto with = [](Options options) {
    return options.set("net", "conv:2:3,avgpool:2,layernorm");
  };
  for (const Options& options : {Options{{"ensemble", "2"}},
                                 {{"optimizer", "pgpe"}},
                                 {{"optimizer", "rprop"}},
                                 {{"sweep", "lr=0.1"}, {"dropout", "0.1"}}})
    EXPECT_EQ(json_of(fit_to(images, with(options)).report)["variants"][0]["shape"],
              "1x5x6-2x3x4-2x1x2-1");
  EXPECT_THAT(refusal(images, with({{"optimizer", "lm"}, {"task", "regression"}})),
              HasSubstr("has conv"));
  EXPECT_THAT(refusal(images, {{"optimizer", "pso"}, {"net", "8,dropout:0.5"}}),
              HasSubstr("no dropout"));
  EXPECT_THAT(refusal(reshaped({kCount, 30}), with({})), HasSubstr("--shape"));
}

TEST_F(Jobs, ConvolutionRunsAlongTheLagsOfLabels) {
  double before = 0;
  const std::string csv =
      "t,a,b,y\n" + make_rows(200, [&](int row, double a, double b) {
        return fmt::format("{},{},{},{}", row, a, b, a - std::exchange(before, b));
      });
  Options options{{"target", "y"},  {"time", "t"}, {"lags", "3"}, {"net", "conv:1:2:linear"},
                  {"epochs", "60"}, {"lr", "0.05"}};
  EXPECT_LT(json_of(train_on(csv, options.set("horizon", 0)).report)["scores"][0]["rmse"], 0.1);

  const std::string file = folder.path("m.shoal");
  const Model model = train_on(csv, {{"target", "y"},
                                     {"time", "t"},
                                     {"epochs", "2"},
                                     {"output", file},
                                     {"net", "4,layernorm:tanh,dropout:0.2"}})
                          .model;
  EXPECT_THAT(Model::load(file).info().text(), HasSubstr("layernorm:tanh,dropout:0.2"));
  EXPECT_EQ(csv_of(predict_on(Model::load(file), csv)), csv_of(predict_on(model, csv)));
}

}  // namespace
}  // namespace shoal::test
