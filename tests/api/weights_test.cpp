#include "shoal/weights.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "support/jobs.h"

namespace shoal::test {
namespace {

using PlainWeights = Jobs;

TEST_F(PlainWeights, MakeAModelAndComeBack) {
  const std::vector<float> weights{1, -2, 0.5, 3, 10};
  const Model model = model_from_weights({.shape = {2}, .net = "1:relu"}, weights);
  EXPECT_THAT(values_on(model, "a,b\n4,1\n0,1\n"), testing::ElementsAre(17.5, 10));
  const ModelWeights all = weights_of(Model::from_bytes(model.bytes()));
  EXPECT_EQ(all.values, weights);
  EXPECT_EQ(nlohmann::json::parse(all.description)["parts"][0]["layers"][0]["activation"], "relu");
  EXPECT_THAT(values_on(with_weights(model, std::vector<float>{1, 1, 0, 1, 0}), "a,b\n4,1\n"),
              testing::ElementsAre(5));
}

TEST_F(PlainWeights, ReplaceThoseOfOneIdAlone) {
  const std::string rows = kFleetHeader + fleet_rows("a", 30) + fleet_rows("b", 30);
  const Model fleet = train_on(rows, {{"by", "id"}, {"net", "2"}, {"epochs", "2"}}).model;
  EXPECT_THAT([&] { return weights_of(fleet); },
              testing::ThrowsMessage<UsageError>(HasSubstr("pick one with --id")));
  const Options a{{"id", "a"}};
  const Options b{{"id", "b"}};
  const std::vector<float> values = weights_of(fleet, a).values;
  const Model changed = Model::from_bytes(with_weights(fleet, values, b).bytes());
  EXPECT_NE(weights_of(fleet, b).values, values);
  EXPECT_EQ(weights_of(changed, a).values, values);
  EXPECT_EQ(weights_of(changed, b).values, values);
  EXPECT_THAT(changed.info().text(), HasSubstr("imported"));
}

TEST_F(PlainWeights, AreRefusedUnlessTheySuitTheLayout) {
  const auto refuses = [](const NetLayout& layout, std::vector<float> weights, const char* words) {
    EXPECT_THAT([&] { return model_from_weights(layout, weights); },
                testing::ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  refuses({.shape = {2}}, {1, 2}, "need 3 weights, not 2");
  refuses({.shape = {1}}, {1, NAN}, "weight 1 is nan");
  refuses({.shape = {}}, {1}, "one to three sizes");
  refuses({.shape = {-1, -1}}, {1, 2}, "cannot be (-1, -1)");
  refuses({.shape = {1}, .outputs = 0}, {}, "outputs, not 0");
  refuses({.shape = {1}, .classes = {"a", "a"}}, {1, 2}, "different names");
  refuses({.shape = {1}, .classes = {"a", "b", "c"}}, {1, 2}, "3 classes need 3 outputs");
}

}  // namespace
}  // namespace shoal::test
