#include <bit>
#include <cmath>

#include <gmock/gmock.h>

#include "io/encog/eg_file.h"
#include "support/encog.h"
#include "support/files.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSmallEg = R"(encog,BasicNetwork,c++,3.0,1,0
[BASIC]
[BASIC:PARAMS]
note=a=b
[BASIC:NETWORK]
beginTraining=0
connectionLimit=0
contextTargetOffset=0,0,0
contextTargetSize=0,0,0
endTraining=2
hasContext=f
inputCount=2
layerCounts=1,2,3
layerFeedCounts=1,2,2
layerContextCount=0,0,0
layerIndex=0,1,3
output=0,0,0,0,0,0.5
outputCount=1
weightIndex=0,2,8
weights=1,2,3,4,5,6,7,0.000015
biasActivation=0,0,1
[BASIC:ACTIVATION]
"ActivationSigmoid"
"ActivationElliott",1.5
"ActivationLinear"
)";

std::string edited_eg(std::string_view from, std::string_view to,
                      std::string_view text = kSmallEg) {
  return std::string(text).replace(text.find(from), from.size(), to);
}

EgNetwork parsed_eg(std::string_view text) {
  return parse_eg(text, "a.eg");
}

std::string eg_error(std::string_view text) {
  return error_of([&] { parsed_eg(text); });
}

double any_finite() {
  if (*rc::gen::arbitrary<bool>()) return *rc::gen::inRange(-1000, 1000) / 100.0;
  const auto value = std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<uint64_t>()));
  return std::isfinite(value) ? value : 0;
}

EgNetwork any_eg_network() {
  const auto below = [](Index end) {
    return *rc::gen::resize(100, rc::gen::inRange<Index>(0, end));
  };
  EgNetwork network;
  const Index depth = 2 + below(3);
  const Index first_trained = below(depth);
  const Index last_trained = below(depth);
  for (Index l = 0; l < depth; ++l) {
    EgLayer layer{1 + below(3), static_cast<EgActivation>(below(18))};
    layer.parameters = eg_parameters(layer.activation);
    for (double& parameter : layer.parameters) parameter = any_finite();
    layer.has_bias = below(2) == 1;
    if (layer.has_bias) std::tie(layer.bias, layer.bias_after_reset) = std::pair(any_finite(), 2);
    if (l > 0) {
      layer.weights.resize(layer.units * network.layers.back().feeds());
      for (double& weight : layer.weights) weight = any_finite();
      layer.trains = l >= first_trained && l <= last_trained;
    }
    network.layers.push_back(layer);
  }
  if (below(2) == 1) network.properties = {{"two words", "[x] = \"caf\u00E9\""}, {"empty", ""}};
  if (below(2) == 1) network.connection_limit = kEgConnectionLimit;
  return network;
}

EgNetwork wide_eg_network(Index inputs) {
  EgNetwork network{{{inputs}, {1}}};
  for (Index i = 0; i < inputs; ++i) network.layers[1].weights.push_back(i + 1);
  return network;
}

TEST(Eg, IsReadInputLayerFirst) {
  const EgNetwork expected{{{2, EgActivation::linear, {}, true, 0.5, 1},
                            {2, EgActivation::elliott, {1.5}, false, 0, 0, {3, 4, 5, 6, 7, 1.5e-5}},
                            {1, EgActivation::sigmoid, {}, false, 0, 0, {1, 2}}},
                           {{"note", "a=b"}}};
  EXPECT_EQ(parsed_eg(kSmallEg), expected);
  EXPECT_EQ(format_eg(expected), kSmallEg);
}

// Java and .NET name activations differently, and each stumbles over the other's files.
TEST(Eg, TakesEveryWritersSpelling) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : kSmallEg) windows += c == '\n' ? " \r\n\r\n// note\r\n  " : std::string(1, c);
  for (const std::string& text :
       {windows, edited_eg("0.000015", "1.5e-05"), edited_eg("0.000015", "1.5E-5"),
        edited_eg("\"ActivationSig", "\"org.encog.engine.network.activation.ActivationSig"),
        edited_eg("=f", "=F\nunknown=1"), edited_eg("output=0,0", "output=NaN,?"),
        edited_eg("Linear\"\n", "Linear\""),
        edited_eg("=1,2,3,4,", "=##0\n##double#8\n1,2\n 3,4,\n",
                  edited_eg("15\n", "15\n##end\n"))}) {
    EXPECT_EQ(parsed_eg(text), parsed_eg(kSmallEg)) << text;
  }
  const auto parameters = [](std::string_view line) {
    return parsed_eg(edited_eg("Elliott\",1.5", line)).layers[1].parameters;
  };
  EXPECT_THAT(parameters("Ramp\",3"), ElementsAre(3, 0, 1, 0));
  EXPECT_THAT(parameters("Gaussian\",0,1,2"), ElementsAre());
}

TEST(Eg, IsLimitedByPropertyOrKeyAndWritesBoth) {
  for (const std::string& text : {edited_eg("Limit=0", "Limit=1E-10"),
                                  edited_eg("note", "CONNECTION_LIMIT=0.0000000001\nnote")}) {
    EXPECT_EQ(parsed_eg(text).connection_limit, 1e-10);
    EXPECT_THAT(format_eg(parsed_eg(text)), AllOf(HasSubstr("\nCONNECTION_LIMIT=0.0000000001\n"),
                                                  HasSubstr("\nconnectionLimit=0.0000000001\n")));
  }
  const EgNetwork other = parsed_eg(edited_eg("note", "CONNECTION_LIMIT=0.5\nnote"));
  EXPECT_EQ(other.connection_limit, 0);
  EXPECT_EQ(other.properties.size(), 2);
}

TEST(Eg, CountsTrainedLayersFromTheOutput) {
  const EgNetwork network = parsed_eg(edited_eg("endTraining=2", "endTraining=1"));
  EXPECT_FALSE(network.layers[1].trains);
  EXPECT_TRUE(network.layers[2].trains);
}

TEST(Eg, NamesWhatIsWrong) {
  const std::vector<std::array<std::string, 3>> cases{
      {"encog,", "encore,", "not an Encog network"},
      {"BasicNetwork", "SOM", "type 'SOM'"},
      {"3.0,1,", "3.0,2,", "file version '2'"},
      {"note=a=b", "note", "line 4: expected key=value"},
      {"inputCount=2\n", "", "no key 'inputCount'"},
      {"inputCount=2", "inputCount=3", "line 12: 'inputCount' has 3"},
      {"inputCount=2", "inputCount=2\ninputCount=2", "already on line 12"},
      {"outputCount=1", "outputCount=1.5", "'outputCount' holds '1.5'"},
      {"endTraining=2", "endTraining=3", "'endTraining' is 3"},
      {"layerCounts=1,2,3", "layerCounts=1,2,5", "'layerCounts' has 5"},
      {"layerCounts=1,2,3", "layerCounts=1,2,1e18", "not a count"},
      {"FeedCounts=1,2,2", "FeedCounts=1,2", "'layerFeedCounts' has 2 values"},
      {"ContextCount=0,0,0", "ContextCount=0,0,2", "2 in 'layerContextCount'"},
      {"TargetSize=0,0,0", "TargetSize=0,1,0", "'contextTargetSize'"},
      {"layerIndex=0,1,3", "layerIndex=0,1,4", "'layerIndex' has 4"},
      {"weightIndex=0,2,8", "weightIndex=0,2,2000000000", "'weightIndex' has 2000000000"},
      {"output=0,", "output=", "'output' has 5 values"},
      {",0.5\n", ",NaN\n", "'output' holds 'NaN'"},
      {"weights=1,", "weights=", "line 20: 'weights' has 7 values"},
      {"weights=1,", "weights=?,", "line 20: 'weights' holds '?'"},
      {"weights=1,",
       "weights=##0\n##double#9000000000\n1\n##end\nx=", "9000000000 values but has 1"},
      {"weights=", "weights=##0\n##double#8\n", "##end in the block of 'weights'"},
      {"\"ActivationSigmoid\"\n", "", "2 lines in [BASIC:ACTIVATION]"},
      {"ActivationSigmoid", "com.acme.ActivationSigmoid", "'com.acme.ActivationSigmoid'"},
      {",1.5", ",x", "line 24"}};
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(eg_error(edited_eg(from, to)), AllOf(HasSubstr("a.eg"), HasSubstr(message)));
  }
}

/// The small network with two context units in its input layer, at 6 and 7 of `output`.
std::string small_elman() {
  std::string text = edited_eg("layerCounts=1,2,3", "layerCounts=1,2,5");
  text = edited_eg("ContextCount=0,0,0", "ContextCount=0,0,2", text);
  text = edited_eg("Offset=0,0,0", "Offset=0,6,0", text);
  text = edited_eg("Size=0,0,0", "Size=0,2,0", text);
  text = edited_eg("hasContext=f", "hasContext=t", text);
  text = edited_eg(",0.5\n", ",0.5,0.25,-1\n", text);
  text = edited_eg("Index=0,2,8", "Index=0,2,12", text);
  return edited_eg("weights=", "weights=9,9,9,9,", text);
}

TEST(Eg, KeepsContextUnitsAndTheirValues) {
  const EgNetwork network = parsed_eg(small_elman());
  EXPECT_THAT(network.layers[0].context, ElementsAre(0.25, -1));
  EXPECT_EQ(format_eg(network), small_elman());
}

TEST(Eg, RefusesACopyThatLeavesTheContextUnits) {
  const std::vector<std::array<std::string, 3>> cases{
      {"Offset=0,6,0", "Offset=0,5,0", "to position 5"},
      {"Offset=0,6,0", "Offset=0,7,0", "to position 7"},
      {"Offset=0,6,0", "Offset=0,8,0", "to position 8"},
      {"Offset=0,6,0", "Offset=0,2147483647,0", "to position 2147483647"},
      {"Offset=0,6,0", "Offset=0,-1,0", "not a count"},
      {"Offset=0,6,0", "Offset=0,6", "has 2 values"},
      {"Size=0,2,0", "Size=0,2147483647,0", "copy 2147483647 values"},
      {"Size=0,2,0", "Size=1,2,0", "to position 0"},
      {"ContextCount=0,0,2", "ContextCount=0,0,2147483647", "'layerCounts' has 5"},
      {",0.25,-1", ",0.25,NaN", "'output' holds 'NaN'"}};
  for (const auto& [from, to, message] : cases)
    EXPECT_THAT(eg_error(edited_eg(from, to, small_elman())), HasSubstr(message));

  const EgNetwork beyond{{{.units = 1, .fills = {1, 4}},
                          {.units = 1, .weights = {1}},
                          {.units = 1, .weights = {1}, .context = {0, 0, 0, 0}}}};
  EXPECT_THAT(eg_error(format_eg(beyond)), HasSubstr("beyond the end of 'output'"));
}

TEST(Eg, AllocatesNothingForCountsThatOnlyAgreeWithEachOther) {
  std::string text = edited_eg("Counts=1,2,3", "Counts=1,2,1000000001");
  text = edited_eg("Counts=1,2,2", "Counts=1,2,1000000000", text);
  text = edited_eg("inputCount=2", "inputCount=1000000000", text);
  text = edited_eg("Index=0,2,8", "Index=0,2,2000000004", text);
  EXPECT_THAT(eg_error(text), HasSubstr("'output' has 6 values"));
}

TEST(Eg, ComesBackExactlyWithoutAnExponent) {
  for_all([] {
    const EgNetwork network = any_eg_network();
    const std::string text = format_eg(network);
    RC_ASSERT(parsed_eg(text) == network);
    RC_ASSERT(text.find("e-") == std::string::npos && text.find("e+") == std::string::npos);
  });
}

TEST(Eg, CutAnywhereIsRefusedOrTheSame) {
  const auto holds = [](const EgNetwork& network, std::string_view prefix) {
    try {
      return parsed_eg(prefix) == network;
    } catch (const Error& error) {
      return std::string_view(error.what()).starts_with("a.eg");
    }
  };
  for_all([&] {
    const EgNetwork network = any_eg_network();
    const std::string text = format_eg(network);
    for (std::size_t size = text.find("[BASIC:ACT"); size < text.size(); ++size) {
      RC_ASSERT(holds(network, text.substr(0, size)));
    }
  });
  for (const EgNetwork& network : {parsed_eg(kSmallEg), wide_eg_network(2048)}) {
    const std::string text = format_eg(network);
    const auto step = [&](std::size_t size) {
      return size < 400 || size + 200 > text.size() ? 1 : 37;
    };
    for (std::size_t size = 0; size < text.size(); size += step(size)) {
      ASSERT_TRUE(holds(network, text.substr(0, size))) << size;
    }
  }
}

// A reader that takes only the first line of a long array leaves the other weights at zero.
TEST(Eg, LongArraysSpanLinesAndAreCounted) {
  EXPECT_THAT(format_eg(wide_eg_network(2046)), Not(HasSubstr("##")));
  EXPECT_THAT(format_eg(wide_eg_network(2047)), HasSubstr("output=##0\n##double#2048\n   0,"));
  const std::string text = format_eg(wide_eg_network(4097));
  EXPECT_THAT(text, AllOf(HasSubstr("weights=##1\n##double#4097\n   1,2,"),
                          HasSubstr(",2048\n   2049,"), HasSubstr(",4096\n   4097\n##end\n")));
  EXPECT_EQ(parsed_eg(text), wide_eg_network(4097));
  EXPECT_EQ(parsed_eg(edited_eg("##1", "##0", text)), wide_eg_network(4097));
  EXPECT_THAT(eg_error(edited_eg("   4097\n", "", text)), HasSubstr("4097 values but has 4096"));
}

TEST(Eg, IsNotWrittenWithWhatItCannotHold) {
  const auto error_after = [](const auto& change) {
    EgNetwork network = parsed_eg(kSmallEg);
    change(network);
    return error_of([&] { format_eg(network); });
  };
  EXPECT_THAT(error_after([](auto& n) { n.layers[1].weights[0] = NAN; }), HasSubstr("'weights'"));
  EXPECT_THAT(error_after([](auto& n) { n.layers[1].weights.clear(); }), HasSubstr("needs 6"));
  EXPECT_THAT(error_after([](auto& n) { n.properties[0].second = "\n"; }), HasSubstr("'note'"));
}

TEST(Eg, IsToldByNameOrContent) {
  const Folder folder;
  EXPECT_TRUE(is_eg_file(folder.path("absent.EG")));
  EXPECT_TRUE(is_eg_file(folder.write("model.nn", kSmallEg)));
  EXPECT_FALSE(is_eg_file(folder.write("model.shoal", "other")));
  EXPECT_FALSE(is_eg_file(folder.path("absent")));
  EXPECT_FALSE(is_eg_file(folder.path()));
}

TEST(Eg, FixturesGiveEncogsOutputs) {
  if (encog_fixture().empty()) GTEST_SKIP() << kNoEncogFixtures;
  EXPECT_GE(network_fixtures().size(), 45);
  for (const std::string& name : network_fixtures()) {
    SCOPED_TRACE(name);
    EgNetwork network = read_eg(encog_fixture(name + ".eg"));
    EXPECT_EQ(parsed_eg(format_eg(network)), network);
    const auto inputs = read_numbers(encog_fixture(name + ".in.csv"));
    const auto outputs = read_numbers(encog_fixture(name + ".out.csv"));
    ASSERT_FALSE(inputs.empty());
    for (std::size_t row = 0; row < inputs.size(); ++row) {
      EXPECT_THAT(eg_step(network, inputs[row]),
                  testing::Pointwise(testing::DoubleNear(1e-12), outputs.at(row)));
    }
  }
}

TEST(Eg, OtherFixturesAreReadOrRefusedByName) {
  if (encog_fixture().empty()) GTEST_SKIP() << kNoEncogFixtures;
  const EgNetwork mislabelled = read_eg(encog_fixture("bad_c_two_arrays.eg"));
  EXPECT_EQ(mislabelled.layers[2].weights[0], 0.58025095312867813746);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"bad_c_counts", "'layerCounts' has 173"},
      {"unsupported_svm", "'SVM'"},
      {"unsupported_rbf", "'RBFNetwork'"},
      {"unsupported_neat", "'NEATPopulation'"},
      {"unsupported_float_network", "'BasicFloatNetwork'"},
      {"unsupported_xml_2x", "Encog 2.x"}};
  for (const auto& test : cases) {
    EXPECT_THAT(error_of([&] { read_eg(encog_fixture(test.first + ".eg")); }),
                HasSubstr(test.second));
  }
}

}  // namespace
}  // namespace shoal::test
