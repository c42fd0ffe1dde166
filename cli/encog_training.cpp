#include "encog_training.h"

#include <cmath>
#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "signals.h"

namespace shoal::cli {
namespace {

void print_iteration(std::int64_t iteration, double error, bool more_follow) {
  std::cout << fmt::format("Iteration #{}, Error: {}%{}\n", iteration, cut_off(100 * error, 4),
                           more_follow && console::owns_terminal()
                               ? ", press [Enter] to quit and save."
                               : "")
            << std::flush;
}

}  // namespace

void add_encog_trainer(EncogArguments& arguments, std::int64_t iterations, Options& options) {
  constexpr std::int64_t kNoLimit = 1'000'000'000;
  const auto constant = [&](std::string_view name, double value) {
    options.add("set", fmt::format("{}={}", name, value));
  };
  const auto limit = [&](const std::string& option, double fallback) {
    const double value = arguments.real(option).value_or(fallback);
    return value < 0 ? kNoLimit : arguments.positive(option).value_or(fallback);
  };
  iterations = arguments.whole("iterations").value_or(iterations);
  options.set("epochs", iterations > 0 ? iterations : kNoLimit);

  const std::string trainer = arguments.text("train").value_or("pso");
  if (trainer == "pso") {
    options.set("optimizer", "pso").set("population", arguments.whole("particles", 2).value_or(30));
    constant("inertia", arguments.positive("inertia", true).value_or(0.4));
    constant("c1", arguments.positive("c1", true).value_or(2));
    constant("c2", arguments.positive("c2", true).value_or(2));
    constant("max-position", limit("maxpos", -1));
    constant("max-velocity", limit("maxvel", 2));
  } else if (trainer == "rprop") {
    options.set("optimizer", "rprop").set("lr", 0.1);
  } else if (trainer == "nm") {
    options.set("optimizer", "nelder-mead");
    constant("first-step", arguments.positive("step").value_or(10));
    // It bounds a variance.
    if (const auto least = arguments.positive("reqmin", true))
      constant("tolerance", std::sqrt(*least));
  } else {
    throw UsageError(fmt::format("/train: unknown trainer '{}'; use pso, rprop or nm", trainer));
  }
}

Training train_as_encog(const Data& data, Options options) {
  std::cout << fmt::format("Beginning training ({}).\n", options.values().at("optimizer").front())
            << std::flush;
  double next_line = 0;
  bool entered = false;
  options.set("stop-at", 0.01).set("checkpoint-every", "never");
  Training training = train(data, options, [&](const Progress& progress) {
    if (progress.training) defer_signals();
    if (progress.epoch > 0 && progress.seconds >= next_line) {
      print_iteration(progress.epoch, progress.loss, true);
      next_line = progress.seconds + 1;
    }
    entered = entered || (progress.epoch > 0 && console::enter_was_pressed());
    return pending_signal() == 0 && !entered;
  });
  if (entered) std::cout << "Stopping at user request.\n";
  const auto json = nlohmann::json::parse(training.report.json());
  print_iteration(json["ids"][0]["members"][0]["epochs"], mean_squared_error(training.report),
                  false);
  if (pending_signal() == 0) std::cout << "Training complete.\n";
  return training;
}

double mean_squared_error(const Report& report) {
  const auto scores = nlohmann::json::parse(report.json()).at("scores");
  double sum = 0;
  for (const auto& target : scores)
    sum += target["rmse"].is_null() ? NAN : std::pow(target["rmse"].get<double>(), 2);
  return sum / static_cast<double>(scores.size());
}

std::string cut_off(double value, int decimals) {
  if (!std::isfinite(value)) return fmt::format("{}", value);
  // The digits to spare keep 0.25, reached as 0.2499999999999, from showing as 0.24.
  constexpr int kSpare = 6;
  std::string text = fmt::format("{:.{}f}", value, decimals + kSpare);
  text.erase(text.find_last_not_of('0', text.size() - kSpare - 1) + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace shoal::cli
