#include "shoal/net.h"

#include <numeric>

#include <gmock/gmock.h>

#include "nn/net_spec.h"
#include "support/gpus.h"
#include "support/problem.h"

namespace shoal::test {
namespace {

Vector in_double(const MatExpr<float>& x) {
  const fmat host = x.to("cpu");
  return {host.begin(), host.end()};
}

testing::AssertionResult is_near(const MatExpr<float>& actual, const Vector& expected) {
  const fmat host = actual.to("cpu");
  return near({host.begin(), host.end()}, expected, 1e-4);
}

/// Holds one forward and backward to the reference, and its gradients to finite differences.
void expect_reference_pass(Net& net, const Architecture& arch, Index samples, bool to_inputs) {
  const std::string device = net.weights().device();
  const fmat inputs(arch.inputs(), samples, fill::randn, device);
  const fmat delta(arch.outputs(), samples, fill::randn, device);
  Vector weights = in_double(net.weights());
  Vector outputs;
  Vector by_weights(weights.size());
  Vector by_inputs;
  for (Index sample = 0; sample < samples; ++sample) {
    Vector x = in_double(inputs.col(sample));
    const Vector gradients = in_double(delta.col(sample));
    const auto loss = [&] {
      const Vector y = reference_outputs(arch, weights, x);
      return std::inner_product(y.begin(), y.end(), gradients.begin(), 0.0);
    };
    const double here = loss();
    const auto derivative_by = [&](double& value) {
      const double kept = std::exchange(value, value + 1e-7);
      const double there = loss();
      value = kept;
      return (there - here) / 1e-7;
    };
    for (const double y : reference_outputs(arch, weights, x)) outputs.push_back(y);
    for (std::size_t i = 0; i < weights.size(); ++i) by_weights[i] += derivative_by(weights[i]);
    for (double& value : x) by_inputs.push_back(derivative_by(value));
  }

  EXPECT_TRUE(is_near(net.predict(inputs), outputs));
  EXPECT_TRUE(is_near(net.forward(inputs), outputs));
  net.backward(delta);
  EXPECT_TRUE(is_near(net.gradient(), by_weights));
  if (!to_inputs) return;
  EXPECT_TRUE(is_near(net.input_gradient(), by_inputs));
}

void expect_reference_nets(const std::string& device) {
  struct Case {
    std::vector<Index> shape;
    Volume volume;
    const char* hidden;
    Index outputs;
    std::vector<Index> batches;  ///< A smaller one meets what the larger left behind.
  };
  set_seed(1);
  for (const Case& c :
       std::vector<Case>{{{3}, {3}, "4:tanh", 2, {1, 531, 5}},
                         {{5}, {5}, "1:tanh", 1, {17}},
                         {{4}, {4}, "layernorm,3:tanh", 2, {3}},
                         {{2, 5, 4}, {2, 5, 4, 2}, "conv:2:2x2:tanh,maxpool:2", 3, {7}},
                         {{2, 8}, {2, 1, 8, 1}, "avgpool:2,conv:2:3:tanh", 1, {7}},
                         {{2, 5}, {2, 1, 5, 1}, "bigru:2,lstm:2,2:tanh", 1, {19, 3}}}) {
    const Architecture arch =
        Architecture::make(c.volume, parse_net(c.hidden), std::vector<Head>(c.outputs));
    for (const bool to_inputs : {false, true}) {
      SCOPED_TRACE(testing::Message() << c.hidden << ", to the inputs: " << to_inputs);
      Net net(c.shape, c.hidden, c.outputs, {.device = device, .input_gradient = to_inputs});
      ASSERT_EQ(net.weights().n_elem, arch.weights());
      net.weights() *= 1.5;
      for (const Index samples : c.batches) expect_reference_pass(net, arch, samples, to_inputs);
    }
  }
}

void expect_dropout_in_training_only(const std::string& device) {
  Net net(40, "dropout:0.5,1:tanh", 1, {.device = device, .input_gradient = true});
  net.weights().fill(0.02F);
  const fmat inputs(40, 300, fill::ones, device);
  const auto output_of = [](const MatExpr<float>& sums) {
    return 0.02 * tanh(0.02 * sums + 0.02) + 0.02;
  };
  EXPECT_TRUE(is_near(net.predict(inputs), in_double(output_of(sum(inputs)))));

  const fmat outputs = net.forward(inputs);
  net.backward(outputs);
  const fmat kept = net.input_gradient() != 0;
  EXPECT_NEAR(accu(kept) / 12000, 0.5, 0.02);
  EXPECT_TRUE(is_near(outputs, in_double(output_of(2 * sum(kept)))));
  // Neither another tile nor another step repeats a mask.
  for (const Index tile : {128, 256}) EXPECT_GT(accu(kept.col(0) != kept.col(tile)), 0);
  EXPECT_GT(accu(net.forward(inputs) != outputs), 200);
}

TEST(Net, AgreesWithTheReference) {
  expect_reference_nets("cpu");
}

TEST(Net, DropsUnitsInTrainingOnly) {
  expect_dropout_in_training_only("cpu");
}

TEST(Net, StartsFromItsSeed) {
  const auto start = [](std::uint64_t seed) {
    return in_double(Net(3, "4", 2, {.seed = seed}).weights());
  };
  EXPECT_EQ(start(5), start(5));
  EXPECT_NE(start(5), start(6));
}

TEST(Net, TakesAnEmptyBatch) {
  Net net(3, "none", 2);
  net.backward(net.forward(ones<fmat>(3, 1)));
  ASSERT_GT(norm(net.gradient()), 0);
  net.backward(net.forward(fmat(3, 0)));
  EXPECT_EQ(norm(net.gradient()), 0);
}

TEST(Net, RefusesWrongCalls) {
  const auto says = [](const char* text) {
    return testing::ThrowsMessage<UsageError>(testing::HasSubstr(text));
  };
  EXPECT_THAT([] { Net(0, "4", 1); }, says("not {0}"));
  EXPECT_THAT([] { Net({1, 2, 3, 4}, "4", 1); }, says("not {1, 2, 3, 4}"));
  EXPECT_THAT([] { Net(2, "4", 0); }, says("outputs"));
  EXPECT_THAT([] { Net(9, "conv:2:3", 1); }, says("an image or a sequence"));

  Net net(3, "4", 2);
  EXPECT_THAT([&] { net.backward(fmat(2, 5)); }, says("needs a forward"));
  const fmat outputs = net.forward(fmat(3, 5));
  EXPECT_THAT([&] { return net.forward(fmat(5, 3)); },
              says("forward needs 3x3, a column for each sample, not 5x3"));
  EXPECT_THAT([&] { net.backward(fmat(2, 4)); }, says("backward needs 2x5"));
  net.backward(outputs);
  EXPECT_THAT([&] { net.backward(outputs); }, says("needs a forward"));
  static_cast<void>(net.forward(fmat(3, 5)));
  EXPECT_THAT([&] { net.backward(net.predict(fmat(3, 5))); }, says("needs a forward"));
  EXPECT_THAT([&] { return net.input_gradient(); }, says(".input_gradient = true"));
  EXPECT_THAT([&] { net.weights() = fmat(2, 1); }, says("26x1"));
}

using NetOnGpu = EveryGpu;
SHOAL_ON_EVERY_GPU(NetOnGpu);

TEST_P(NetOnGpu, AgreesWithTheReference) {
  expect_reference_nets(id());
  expect_dropout_in_training_only(id());
  Net net(2, "1:tanh", 1, {.device = id()});
  EXPECT_THAT([&] { return net.predict(fmat(2, 1)); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("one device")));
}

}  // namespace
}  // namespace shoal::test
