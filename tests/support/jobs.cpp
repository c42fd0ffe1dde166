#include "support/jobs.h"

#include <sstream>

namespace shoal::test {

std::string make_rows(int count, const std::function<std::string(int, double, double)>& line,
                      int seed) {
  RandomStream random(seed, Draw::bench);
  std::string text;
  for (int row = 0; row < count; ++row) {
    const double a = std::round(2e4 * random.uniform()) / 1e4 - 1;
    const double b = std::round(2e4 * random.uniform()) / 1e4 - 1;
    text += line(row, a, b) + '\n';
  }
  return text;
}

std::string fleet_rows(const std::string& id, int count, double slope, int seed) {
  return make_rows(
      count,
      [&](int, double a, double b) {
        return fmt::format("{},{:.4f},{:.4f},{:.4f}", id, a, b, slope * a + b);
      },
      seed);
}

nlohmann::json json_of(const Report& report) {
  return nlohmann::json::parse(report.json());
}

std::string csv_of(const Prediction& prediction) {
  std::ostringstream out;
  prediction.table.write_csv(out);
  return out.str();
}

Training Jobs::train_on(const std::string& csv, Options options) {
  const auto has = [&](const char* name) { return options.values().contains(name); };
  if (!has("init")) {
    if (!has("target")) options.set("target", "y");
    if (!has("net") && !has("sweep")) options.set("net", "16");
    if (!has("epochs")) options.set("epochs", 100);
  }
  return train(folder.write("train.csv", csv), options);
}

Prediction Jobs::predict_on(const Model& model, const std::string& csv, const Options& options) {
  return model.predict(folder.write("new.csv", csv), options);
}

std::vector<double> Jobs::values_on(const Model& model, const std::string& csv,
                                    const Options& options) {
  return predict_on(model, csv, options).table.numbers("prediction");
}

nlohmann::json Jobs::evaluate_on(const Model& model, const std::string& csv,
                                 const Options& options) {
  return json_of(model.evaluate(folder.write("new.csv", csv), options));
}

std::string Jobs::refusal_of(const std::string& csv, const Options& options) {
  return error_of([&] { train_on(csv, options); });
}

}  // namespace shoal::test
