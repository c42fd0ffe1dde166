#include "support/forecasts.h"

#include <chrono>

namespace shoal::test {

std::string wave_rows(const std::string& id, int end, int first) {
  std::string text;
  for (int step = first; step < end; ++step) {
    const double noise = random_bits(derive_seed(0, id), Draw::bench, step)[0] * 0x1p-31 - 1;
    text += fmt::format("{},{},{:.3f}\n", id, step, wave(step) + noise);
  }
  return text;
}

std::string day(int days) {
  using namespace std::chrono;
  const year_month_day date(sys_days(2024y / January / 1) + std::chrono::days(days));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string without(const std::string& csv, const std::function<bool(const std::string&)>& drop) {
  std::string kept;
  for (std::size_t at = 0; at < csv.size();) {
    const std::string line = csv.substr(at, csv.find('\n', at) + 1 - at);
    if (!drop(line)) kept += line;
    at += line.size();
  }
  return kept;
}

Options Forecasts::usual(Options options) const {
  if (options.values().contains("init")) return options;
  for (const auto& [name, value] :
       {std::pair{"by", "id"}, {"time", "t"}, {"target", "y"}, {"horizon", "3"}}) {
    if (!options.values().contains(name)) options.set(name, value);
  }
  if (!usual_net.empty() && !options.values().contains("net")) options.set("net", usual_net);
  return options;
}

Training Forecasts::fit(const std::string& csv, const Options& options) {
  return train(folder.write("train.csv", csv), usual(options));
}

Prediction Forecasts::forecast_on(const Model& model, const std::string& csv,
                                  const Options& options) {
  return model.forecast(folder.write("history.csv", csv), options);
}

Prediction Forecasts::ahead(const std::string& csv, const Options& options) {
  return forecast_on(fit(csv, options).model, csv);
}

Backtest Forecasts::backtest_on(const std::string& csv, const Options& options) {
  return backtest(folder.write("all.csv", csv), usual(options));
}

std::string Forecasts::refusal(const std::string& csv, const Options& options) {
  return error_of([&] { fit(csv, options); });
}

std::vector<double> Forecasts::where(const Table& table, const char* key, const std::string& value,
                                     const char* column) {
  const std::vector<std::string> keys = table.text(key);
  const std::vector<double> all = table.numbers(column);
  std::vector<double> values;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    if (keys[row] == value) values.push_back(all[row]);
  }
  return values;
}

}  // namespace shoal::test
