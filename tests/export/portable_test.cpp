#include "model/export/portable.h"

#include "model/members/net.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// Has a linear model for each share, whose bias is its place. The last may add the first.
class PartsMember final : public NetMember {
 public:
  PartsMember(const Schema& schema, std::vector<double> shares, bool last_adds_first)
      : shares_(std::move(shares)), last_adds_first_(last_adds_first) {
    describe_as("none", Loss::mse);
    restore(schema, nullptr);
    weights = {0, 0};
  }

  [[nodiscard]] PlainNets plain_nets() const override {
    PlainNets nets;
    for (const double share : shares_)
      nets.parts.push_back({arch(), {0, static_cast<float>(nets.parts.size())}, share});
    nets.parts.back().adds_first = last_adds_first_;
    return nets;
  }

 private:
  std::vector<double> shares_;
  bool last_adds_first_;
};

std::vector<float> exported_parts(const std::vector<double>& shares, bool last_adds_first) {
  const Schema schema = positional_schema(1, 1, false);
  const TrainedModel model =
      positional_model(schema, std::make_shared<PartsMember>(schema, shares, last_adds_first));
  const Portable portable(model, model.groups.front());
  std::vector<float> places(portable.parts.size());
  std::ranges::transform(portable.parts, places.begin(),
                         [](const Portable::Part& part) { return part.weights.back(); });
  return places;
}

TEST(Portable, LeavesOutThePartsThatNoAnswerNeeds) {
  EXPECT_THAT(exported_parts({0.5, 0, 0.5}, false), ElementsAre(0, 2));
  EXPECT_THAT(exported_parts({0, 0.5, 0.5}, false), ElementsAre(1, 2));
  EXPECT_THAT(exported_parts({0, 0, 1}, true), ElementsAre(0, 2));
  EXPECT_THAT(exported_parts({0, 1, 0}, true), ElementsAre(1));
  EXPECT_THROW(exported_parts({0, 0}, true), Error);
}

}  // namespace
}  // namespace shoal::test
