#include "data/table/preprocessing.h"

#include <numeric>

#include <gmock/gmock.h>

#include "base/random.h"
#include "data/table/row_encoder.h"
#include "io/csv/csv_reader.h"
#include "support/files.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using StepKind = FeatureStep::Kind;

TEST(Preprocessing, ListsEachFeaturesStepsAndPutsOneHotInputsLast) {
  Schema schema;
  schema.add_feature({.name = "shop", .kind = FeatureKind::category, .levels = {"a", "b", "c"}});
  schema.add_feature({.name = "price", .missing = 2, .transform = Transform::logdiff});
  schema.add_feature({.name = "day", .kind = FeatureKind::date, .periods = {7}});
  const Preprocessing preprocessing(schema);
  std::vector<std::tuple<Index, StepKind, Index, Index>> found;
  for (const FeatureStep& step : preprocessing.steps())
    found.emplace_back(step.feature, step.kind, step.first_input, step.inputs);
  const decltype(found) expected{{0, StepKind::one_hot, 5, 3},      {1, StepKind::log, 0, 0},
                                 {1, StepKind::difference, 0, 0},   {1, StepKind::value, 0, 1},
                                 {1, StepKind::missing_flag, 1, 1}, {2, StepKind::value, 2, 1},
                                 {2, StepKind::wave, 3, 1},         {2, StepKind::wave, 4, 1}};
  EXPECT_EQ(found, expected);
  EXPECT_EQ(schema.dense_inputs(), 5);
  EXPECT_EQ(schema.inputs(), 8);
}

Feature any_feature(Index place) {
  Feature feature{
      .name = fmt::format("x{}", place),
      .kind = *rc::gen::element(FeatureKind::number, FeatureKind::category, FeatureKind::date),
      .missing = *rc::gen::element(0, 1)};
  if (feature.kind == FeatureKind::number) {
    feature.transform = *rc::gen::element(Transform::none, Transform::log, Transform::log1p,
                                          Transform::diff, Transform::logdiff);
  } else if (feature.kind == FeatureKind::date) {
    feature.periods = {365.2425, 7, 1};
  } else {
    feature.levels = {"v0", "v1", "v2"};
    if (feature.missing > 0) feature.levels.emplace(feature.levels.begin());
  }
  return feature;
}

/// Some are missing, and some categories are unknown.
std::string any_cell(const Feature& feature, RandomStream& random) {
  const auto below = [&](unsigned count) { return random.bits() % count; };
  if (below(6) == 0) return "";
  if (feature.kind == FeatureKind::category) return fmt::format("v{}", below(4));
  if (feature.kind == FeatureKind::number)
    return fmt::format("{}.{:03}", 1 + below(99), below(999));
  return fmt::format("202{}-0{}-1{} 1{}:00", below(9), 1 + below(9), below(9), below(9));
}

TEST(Preprocessing, TheTableEncoderAndTheRowEncoderGiveTheSameInputs) {
  const Folder folder;
  ThreadPool pool(1);
  for_all([&] {
    Schema schema;
    schema.all_lags = true;  // The rows are one series, so that differences can be taken.
    schema.add_target({"y"});
    std::string csv = "y";
    for (Index left = *rc::gen::inRange(1, 7); left > 0; --left) {
      schema.add_feature(any_feature(left));
      csv += "," + schema.features.back().name;
    }
    RandomStream random(*rc::gen::arbitrary<std::uint64_t>(), Draw::bench);
    std::vector<std::vector<std::string>> cells(*rc::gen::inRange(1, 30));
    for (std::vector<std::string>& row : cells) {
      for (const Feature& feature : schema.features) row.push_back(any_cell(feature, random));
      csv += fmt::format("\n1,{}", fmt::join(row, ","));
    }
    std::vector<Scale> scales(schema.dense_inputs());
    for (Scale& scale : scales)
      scale = {static_cast<double>(random.bits() % 5), 1 + static_cast<double>(random.bits() % 7)};

    CsvRequest request;
    schema.request_columns(Use::predict, request);
    Meter meter;
    std::vector<std::string> warnings;
    const Dataset data(schema,
                       std::make_shared<const Frame>(
                           read_csv(folder.write("a.csv", csv + "\n"), request, pool, meter)),
                       {}, Use::predict, warnings);
    std::vector<Index> rows(cells.size());
    std::iota(rows.begin(), rows.end(), 0);
    const Scaling scaling{scales, {kAsIs}, {}};
    const SteppedRows table = data.encoder.encode_steps(rows, scaling, pool);

    RowEncoder encoder(schema, scaling, {}, '.');
    std::vector<double> before;
    std::vector<float> inputs(schema.inputs());
    for (const Index row : rows) {
      std::vector<double> values;
      for (const std::string& cell : cells[row])
        values.push_back(encoder.read(std::ssize(values), cell));
      encoder.encode(values, row > 0 ? before : values, inputs);
      before = values;
      const float* expected = table.steps().data + row * schema.inputs();
      RC_ASSERT(inputs == std::vector(expected, expected + schema.inputs()));
    }
  });
}

}  // namespace
}  // namespace shoal::test
