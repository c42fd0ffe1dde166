#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/random.h"
#include "shoal/train.h"
#include "support/files.h"

namespace shoal::test {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// `count` lines of CSV, each from line(row number, a, b) with a and b random in (-1, 1).
std::string make_rows(int count, const std::function<std::string(int, double, double)>& line,
                      int seed = 1);

/// Rows of "id,a,b,y" with y = slope x a + b, and no header.
std::string fleet_rows(const std::string& id, int count, double slope = 1, int seed = 1);
constexpr const char* kFleetHeader = "id,a,b,y\n";

nlohmann::json json_of(const Report& report);
std::string csv_of(const Prediction& prediction);

/// Whole jobs through the public API, on CSV text.
class Jobs : public testing::Test {
 protected:
  /// Small and short unless `options` say otherwise.
  Training train_on(const std::string& csv, Options options);
  Prediction predict_on(const Model& model, const std::string& csv, const Options& options = {});
  std::vector<double> values_on(const Model& model, const std::string& csv,
                                const Options& options = {});
  nlohmann::json evaluate_on(const Model& model, const std::string& csv,
                             const Options& options = {});
  std::string refusal_of(const std::string& csv, const Options& options);

  Folder folder;
};

}  // namespace shoal::test
