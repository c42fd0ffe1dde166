// Encog's networks with context units, against the plain pass that the fixtures check.

#include <cmath>

#include "io/encog/eg_file.h"
#include "model/members/encog/encog_device.h"
#include "model/members/encog/encog_layers.h"
#include "model/members/encog/encog_member.h"
#include "model/members/encog/encog_stepper.h"
#include "shoal/encog.h"
#include "shoal/search.h"
#include "support/encog.h"
#include "support/every_target.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

using Sequence = std::vector<std::vector<double>>;

void draw_weights(EgNetwork& network, RandomStream& random) {
  for (std::size_t l = 1; l < network.layers.size(); ++l) {
    const Index feeds = network.layers[l - 1].feeds();
    network.layers[l].weights.resize(network.layers[l].units * feeds);
    for (double& weight : network.layers[l].weights)
      weight = static_cast<float>((random.uniform() - 0.5) / std::sqrt(feeds));
  }
}

/// Any wiring that a file may have: copies that overlap, come from inputs and biases, or fill only
/// some of a context.
EgNetwork any_wiring(std::uint64_t seed, Index most_units) {
  using enum EgActivation;
  constexpr std::array kSmooth{tanh, sigmoid, linear, elliott, softmax, log, smooth_relu};
  RandomStream random(seed, Draw::bench);
  const auto below = [&](Index limit) { return static_cast<Index>(random.uniform() * limit); };
  EgNetwork network;
  for (Index depth = 2 + below(3); depth > 0; --depth) {
    const EgActivation f = kSmooth.at(below(kSmooth.size()));
    const double bias = below(3) * 0.5;
    EgLayer layer{1 + below(most_units), f, eg_parameters(f), bias > 0, bias, bias};
    for (Index i = below(most_units); i > 0; --i) layer.context.push_back(below(9) / 8.0);
    network.layers.push_back(layer);
  }
  const Index depth = std::ssize(network.layers);
  for (Index l = 0; l < depth; ++l) {
    const Index to = below(depth);
    const Index room = network.layers[to].contexts();
    const Index count = std::min(below(room + 1), network.start(-1) - network.start(l + 1));
    if (count > 0) {
      network.layers[l].fills = {
          network.start(to) + network.layers[to].first_context() + below(room - count + 1), count};
    }
  }
  draw_weights(network, random);
  return network;
}

/// 1-6-1, with its context where Encog's patterns put it.
EgNetwork pattern(bool elman) {
  EgNetwork network{{{1, EgActivation::linear, {}, true, 1, 1},
                     {6, EgActivation::tanh, {}, true, 1, 1},
                     {1, EgActivation::linear}}};
  const Index to = elman ? 0 : 1;
  network.layers[to].context.assign(elman ? 6 : 1, 0.5);
  network.layers[to + 1].fills = {network.start(to) + network.layers[to].first_context(),
                                  network.layers[to].contexts()};
  RandomStream random(3, Draw::bench);
  draw_weights(network, random);
  return network;
}

EgNetwork after_reset(EgNetwork network) {
  for (EgLayer& layer : network.layers) std::ranges::fill(layer.context, 0);
  return network;
}

/// Inputs, targets and a weight.
Sequence any_rows(const EgNetwork& network, Index count) {
  RandomStream random(5, Draw::bench);
  Sequence rows(count);
  for (auto& row : rows) {
    while (std::ssize(row) < network.layers.front().units + network.layers.back().units)
      row.push_back(std::round(64 * random.normal()) / 64);
    row.push_back(1);
  }
  return rows;
}

/// The target is a running mean of the input, which no net can give without its context.
Sequence smoothed_rows(Index count) {
  Sequence rows = any_rows(pattern(true), count);
  double mean = 0;
  for (auto& row : rows) row[1] = mean = 0.7 * mean + 0.3 * row[0];
  return rows;
}

std::string text_of(const Sequence& rows) {
  std::string csv = "x,y,significance\n";
  for (const auto& row : rows)
    csv +=
        fmt::format("{},{},{}\n", row[0], std::isnan(row[1]) ? "" : fmt::to_string(row[1]), row[2]);
  return csv;
}

TableRows table_of(const EgNetwork& network, const Sequence& rows) {
  TableRows table({network.layers.front().units, network.layers.back().units}, std::ssize(rows));
  for (Index row = 0; row < table.size(); ++row) std::ranges::copy(rows[row], table.record(row));
  return table;
}

/// From a reset. Contexts are noted in an empty `met`, or else taken from it.
double mse_in_order(const EgNetwork& start, std::span<const std::vector<double>> rows,
                    Sequence* met = nullptr) {
  EgNetwork network = after_reset(start);
  const bool frozen = met != nullptr && !met->empty();
  const Index inputs = network.layers.front().units;
  double sum = 0;
  double weight = 0;
  std::size_t next = 0;
  for (const auto& row : rows) {
    for (EgLayer& layer : network.layers) {
      if (!frozen) break;
      layer.context = met->at(next++);
      layer.fills = {};
    }
    const auto outputs =
        eg_step(network, {row.begin(), row.begin() + inputs}, frozen ? nullptr : met);
    for (std::size_t t = 0; t < outputs.size() && !std::isnan(row[inputs]); ++t) {
      sum += row.back() * std::pow(outputs[t] - row[inputs + t], 2);
      weight += row.back();
    }
  }
  return sum / weight;
}

class EncogContextKernels : public EveryTarget {
 protected:
  ThreadPool pool{1};
};
SHOAL_ON_EVERY_TARGET(EncogContextKernels);

TEST_P(EncogContextKernels, AnyWiringStepsAsInEncog) {
  for (int seed = 0; seed < 80; ++seed) {
    EgNetwork network = any_wiring(seed, seed % 4 == 0 ? 80 : 6);
    ASSERT_TRUE(parse_eg(format_eg(network), "a.eg") == network) << seed;
    EncogStepper stepper(network);
    for (auto row : any_rows(network, 6)) {
      row.resize(stepper.inputs());
      const auto outputs = stepper.step(row);
      ASSERT_THAT(std::vector<double>(outputs.begin(), outputs.end()),
                  testing::Pointwise(testing::DoubleNear(1e-5), eg_step(network, row)))
          << seed;
    }
  }
}

TEST_P(EncogContextKernels, TheGradientIsThatWithEveryContextHeldAsItWas) {
  for (int seed = 0; seed < 12; ++seed) {
    const EgNetwork network = any_wiring(seed, seed % 4 == 0 ? 40 : 5);
    Sequence rows = any_rows(network, seed % 4 == 0 ? 20 : 150);
    rows[3].back() = 0;
    rows[4].back() = 3;
    const Architecture arch = encog_architecture(network);
    const std::vector<float> weights = encog_weights(network);
    std::vector<float> gradient(weights.size());
    EncogDevice device(network, pool);
    const TableRows table = table_of(network, rows);
    Sequence met;
    const double loss = mse_in_order(network, rows, &met);
    EXPECT_NEAR(device.evaluate(arch, weights, table, {}).front(), loss, 1e-5) << seed;
    EXPECT_NEAR(device.gradient(arch, weights, table, gradient), loss, 1e-5) << seed;

    RandomStream random(seed, Draw::weights);
    for (std::size_t l = 1; l < network.layers.size(); ++l) {
      EgNetwork up = network;
      EgNetwork down = network;
      for (std::size_t i = 0; i < up.layers[l].weights.size(); ++i) {
        const double move = 1e-4 * random.normal();
        up.layers[l].weights[i] += move;
        down.layers[l].weights[i] -= move;
      }
      const std::vector<float> high = encog_weights(up);
      const std::vector<float> low = encog_weights(down);
      double change = 0;
      for (std::size_t i = 0; i < high.size(); ++i) change += gradient[i] * (high[i] - low[i]);
      EXPECT_NEAR(change, mse_in_order(up, rows, &met) - mse_in_order(down, rows, &met), 2e-7)
          << seed;
    }
  }
}

TEST(EncogContext, TheContextCrossesEveryTilePartAndBatchOnAnyThreads) {
  const EgNetwork network = pattern(true);
  const Sequence rows = smoothed_rows(20'011);
  const TableRows table = table_of(network, rows);
  const Architecture arch = encog_architecture(network);
  const std::vector<float> weights = encog_weights(network);
  const double loss = mse_in_order(network, rows);
  std::vector<std::vector<float>> gradients;
  for (const int threads : {1, 3}) {
    ThreadPool pool(threads);
    EncogDevice device(network, pool);
    EXPECT_NEAR(device.gradient(arch, weights, table, gradients.emplace_back(weights.size())), loss,
                2e-7);
    const OptimizerConfig still{.optimizer = Optimizer::sgd, .epochs = 2, .batch = 77};
    const auto session = device.session(arch, still, table, {still, weights, 0});
    const Index steps = still.steps_per_epoch(table.size());
    for (const Index end : {steps, 2 * steps}) {
      while (session->state().step < end) session->advance(end - session->state().step);
      EXPECT_NEAR(session->state().epoch_loss, loss, 2e-7);
    }
  }
  EXPECT_EQ(gradients[0], gradients[1]);
}

TEST(EncogContext, AStepperSavesRestoresAndResetsItsState) {
  const EgNetwork network = pattern(true);
  EncogStepper stepper(network);
  EXPECT_EQ(stepper.state(), std::vector(6, 0.5F));
  const std::vector input{0.25};
  stepper.step(input);
  const std::vector<float> state = stepper.state();
  const float second = stepper.step(input)[0];
  stepper.reset();
  EXPECT_NEAR(stepper.step(input)[0], eg_outputs(after_reset(network), input)[0], 1e-6);
  stepper.set_state(state);
  EXPECT_EQ(stepper.step(input)[0], second);
  EXPECT_THAT(error_of([&] { stepper.set_state({}); }), HasSubstr("6 context units"));
}

class EncogContextJobs : public Jobs {
 protected:
  std::string file_of(const EgNetwork& network) {
    return folder.write("in.eg", format_eg(network));
  }
  Training train_from(const EgNetwork& network, const Sequence& rows, Options options) {
    return train_on(text_of(rows),
                    options.set("init", file_of(network)).set("output", folder.path("out.eg")));
  }
  EgNetwork trained() { return read_eg(folder.path("out.eg")); }
  static double mse_of(const nlohmann::json& report) {
    return std::pow(report["scores"][0]["rmse"].get<double>(), 2);
  }
};

TEST_F(EncogContextJobs, EveryPredictionStartsFromTheSavedContextAndRunsOnAcrossChunks) {
  const Sequence rows = smoothed_rows(9000);
  EgNetwork network = pattern(false);
  const Model model = Model::load(file_of(network));
  const std::vector<double> first = values_on(model, text_of(rows), {{"threads", "3"}});
  EXPECT_EQ(values_on(model, text_of(rows), {{"threads", "1"}}), first);
  for (std::size_t i = 0; i < rows.size(); ++i)
    ASSERT_NEAR(first.at(i), eg_step(network, {rows[i][0]})[0], 2e-6) << i;
}

TEST_F(EncogContextJobs, RowsThatDoNotCountStillMoveTheContext) {
  Sequence rows = smoothed_rows(60);
  for (std::size_t i = 0; i < rows.size(); i += 3) rows[i][1 + i % 2] = i % 2 == 0 ? NAN : 0;
  for (const bool elman : {true, false}) {
    const EgNetwork network = pattern(elman);
    const double before = mse_in_order(network, rows);
    EXPECT_NEAR(mse_of(evaluate_on(Model::load(file_of(network)), text_of(rows))), before, 1e-6);
    const Training training = train_from(network, rows, {{"epochs", "10"}});
    EXPECT_NEAR(json_of(training.model.info())["ids"][0]["members"][0]["curve"][0][1].get<double>(),
                before, 1e-5);
    EXPECT_NEAR(mse_of(json_of(training.report)), mse_in_order(trained(), rows), 1e-6);
  }
}

TEST_F(EncogContextJobs, EachOptimizerLearnsWhatNeedsTheContext) {
  const Sequence rows = smoothed_rows(200);
  double forgetful = 0;
  for (const auto& row : rows) forgetful += std::pow(row[1] - 0.3 * row[0], 2) / 200;
  for (const char* optimizer :
       {"rprop", "adam", "sgd", "pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"}) {
    for (const bool elman : {true, false}) {
      const Training training =
          train_from(pattern(elman), rows, {{"optimizer", optimizer}, {"epochs", "100"}});
      const double mse = mse_in_order(trained(), rows);
      EXPECT_NEAR(mse_of(json_of(training.report)), mse, 1e-6) << optimizer;
      EXPECT_LT(mse, forgetful / 2) << optimizer << elman;
      EgNetwork expected = after_reset(pattern(elman));
      for (const int l : {1, 2}) expected.layers[l].weights = trained().layers[l].weights;
      EXPECT_TRUE(trained() == expected) << optimizer;
    }
  }
}

TEST_F(EncogContextJobs, ValidationIsTheLatestRowsFromAReset) {
  Sequence rows = smoothed_rows(200);
  const Options options{{"validate", "0.25"}, {"epochs", "1"}};
  const auto report = json_of(train_from(pattern(true), rows, options).report);
  EXPECT_EQ(report["ids"][0]["validation_rows"], 50);
  const EgNetwork first = trained();
  EXPECT_NEAR(mse_of(report), mse_in_order(first, std::span(rows).last(50)), 1e-6);
  for (auto& row : std::span(rows).last(50)) row[1] += 1;
  train_from(pattern(true), rows, options);
  EXPECT_TRUE(trained() == first);
}

TEST_F(EncogContextJobs, DisabledConnectionsStayAndLargeInputsKeepTheirMeaning) {
  for (const bool copies_input : {false, true}) {
    EgNetwork network = pattern(true);
    network.connection_limit = kEgConnectionLimit;
    network.layers[1].weights[4] = 0;
    if (copies_input) {
      network.layers[0].context.resize(8);
      network.layers[0].fills = {network.start(0) + 2, 8};
      network.layers[1].fills = {};
      network.layers[1].weights.resize(60, 0.01);
    }
    Sequence rows = smoothed_rows(50);
    for (auto& row : rows) row[0] += 20;
    const Training training = train_from(network, rows, {{"optimizer", "snes"}, {"epochs", "5"}});
    EXPECT_EQ(trained().layers[1].weights[4], 0);
    const auto curve = json_of(training.model.info())["ids"][0]["members"][0]["curve"];
    EXPECT_NEAR(curve.back()[1].get<double>(), mse_in_order(trained(), rows), 1e-5);
  }
}

TEST_F(EncogContextJobs, WhatCannotKeepTheOrderOrNeedsExactGradientsIsRefused) {
  const std::vector<std::pair<Options, std::string>> cases{
      {{{"optimizer", "lm"}}, "exact gradients"},
      {{{"optimizer", "lbfgs"}}, "exact gradients"},
      {{{"optimizer", "pgpe"}, {"batch", "8"}}, "--batch 0"},
      {{{"optimizer", "adam"}, {"bptt", "4"}}, "--bptt"},
      {{{"optimizer", "adam"}, {"dropout", "0.1"}}, "--dropout"}};
  for (const auto& one : cases) {
    EXPECT_THAT(error_of([&] { train_from(pattern(true), smoothed_rows(30), one.first); }),
                AllOf(HasSubstr(one.second), HasSubstr("context units")));
  }
  EXPECT_THAT(error_of([&] {
                Search(1, 1, {{"init", file_of(pattern(true))}});
              }),
              HasSubstr("which a search cannot run"));
  EXPECT_THAT(error_of([] { check_device(model_from_encog(pattern(true)), true); }),
              HasSubstr("--device"));
}

TEST_F(EncogContextJobs, InfoAndRandomizeKnowTheContext) {
  const Model model = encog::load(file_of(pattern(true)));
  EXPECT_THAT(model.info().text(), AllOf(HasSubstr("6 context units"), HasSubstr("shape is 1-6-1"),
                                         HasSubstr("saved context")));
  encog::save(encog::randomize(model), folder.path("out.eg"));
  EXPECT_EQ(trained().layers[1].fills, pattern(true).layers[1].fills);
  EXPECT_EQ(trained().layers[1].weights.size(), 6 * 8);
}

}  // namespace
}  // namespace shoal::test
