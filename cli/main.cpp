#include <cerrno>
#include <iostream>
#include <new>
#include <optional>
#include <system_error>
#include <thread>

#include "arguments.h"
#include "base/console.h"
#include "base/paths.h"
#include "completion.h"
#include "encog_command.h"
#include "manual.h"
#include "print_table.h"
#include "progress_bar.h"
#include "shoal/backtest.h"
#include "shoal/bench.h"
#include "shoal/cluster.h"
#include "shoal/convert.h"
#include "shoal/devices.h"
#include "shoal/merge.h"
#include "signals.h"
#include "warnings.h"

namespace shoal::cli {
namespace {

int finish(const Report& report, bool prints, const Arguments& arguments) {
  if (prints) std::cout << (arguments.has("json") ? report.json() : report.text());
  std::cout.flush();
  warn(report);
  return 0;
}

/// Runs train() or backtest().
template <class Result>
Result with_progress(Result (*job)(const Data&, const Options&, const Monitor&),
                     const Arguments& arguments) {
  std::optional<ProgressBar> bar;
  if (!arguments.has("quiet")) bar.emplace();
  std::size_t warnings = 0;
  return job(arguments.data, arguments.options, [&](const Progress& progress) {
    if (progress.training) defer_signals();
    if (std::exchange(warnings, progress.warnings.size()) < progress.warnings.size()) {
      if (bar) bar->wipe();
      warn(progress.warnings);
    }
    if (bar) bar->show(progress);
    return pending_signal() == 0;
  });
}

bool prints_result(const Arguments& arguments) {
  return !arguments.has("output") || arguments.options.values().at("output").front() == "-";
}

int run_train(const Arguments& arguments) {
  if (!arguments.has("output")) throw UsageError("say where to save the model with -o MODEL.shoal");
  const Training training = with_progress(train, arguments);
  finish(training.report, arguments.has("json") || !arguments.has("quiet"), arguments);
  // The signal may have gone to another rank.
  return training.interrupted
             ? 128 + (pending_signal() != 0 ? pending_signal() : console::kTerminate)
             : 0;
}

/// Its scores are printed, unless -o - asks for its forecasts in their place.
int run_backtest(const Arguments& arguments) {
  const Backtest result = with_progress(backtest, arguments);
  const bool prints = prints_result(arguments);
  const bool forecasts = prints && arguments.has("output");
  if (forecasts) print_table(result.forecasts);
  return finish(result.report,
                !forecasts && (arguments.has("json") || prints || !arguments.has("quiet")),
                arguments);
}

int run_on_cluster(const Arguments& arguments) {
  Cluster cluster(arguments.options);
  if (Cluster::leads())
    return arguments.command == "train" ? run_train(arguments) : run_backtest(arguments);
  defer_signals();
  cluster.serve([] { return pending_signal() == 0; });
  return 0;
}

int run_on_model(const Arguments& arguments) {
  if (arguments.command == "report" && !arguments.has("output"))
    throw UsageError("say where to save the page with -o REPORT.html");
  const bool prints = prints_result(arguments);
  const Model model = Model::load(to_path(arguments.model));
  if (arguments.command == "info") return finish(model.info(arguments.options), prints, arguments);
  if (arguments.command == "eval")
    return finish(model.evaluate(arguments.data, arguments.options), prints, arguments);
  if (arguments.command == "report") {
    if (!arguments.data.empty())
      return finish(model.report(arguments.data, arguments.options), prints, arguments);
    const std::string page = model.report(arguments.options);
    if (prints) std::cout << page;
    return 0;
  }
  const Prediction prediction =
      arguments.command == "forecast"  ? model.forecast(arguments.data, arguments.options)
      : arguments.command == "explain" ? model.explain(arguments.data, arguments.options)
      : arguments.command == "align"   ? model.align(arguments.data, arguments.options)
                                       : model.predict(arguments.data, arguments.options);
  if (prints && !arguments.has("json")) print_table(prediction.table);
  return finish(prediction.report, prints && arguments.has("json"), arguments);
}

int run_merge(const Arguments& arguments) {
  if (!arguments.has("output")) throw UsageError("say where to save the model with -o MODEL.shoal");
  std::vector<Model> models;
  for (const std::filesystem::path& path : arguments.data) models.push_back(Model::load(path));
  return finish(merge(models, arguments.options).report,
                arguments.has("json") || !arguments.has("quiet"), arguments);
}

int run(const Arguments& arguments) {
  const std::string& command = arguments.command;
  if (command == "encog") return run_encog(arguments.words);
  if (command == "train" || command == "backtest") return run_on_cluster(arguments);
  if (command == "convert") {
    return finish(convert(arguments.data.front(), to_path(arguments.out), arguments.options),
                  arguments.has("json") || !arguments.has("quiet"), arguments);
  }
  if (command == "merge") return run_merge(arguments);
  if (command == "devices") return finish(devices(), true, arguments);
  if (command == "bench")
    return finish(bench(arguments.choice, arguments.options), prints_result(arguments), arguments);
  if (command == "completion" || command == "manual") {
    std::cout << (command == "manual" ? manual_page()
                                      : std::string(completion_script(arguments.choice)));
    return 0;
  }
  return run_on_model(arguments);
}

int report_error(std::string_view message, int status) {
  // Rank 0 most likely has the same to say, and its end ends the others.
  if (!Cluster::leads()) std::this_thread::sleep_for(std::chrono::seconds(3));
  std::cerr << "shoal: error: " << message << '\n';
  return pending_signal() != 0 ? 128 + pending_signal() : status;
}

int run_command(const std::vector<std::string>& words) {
  try {
    const auto arguments = parse_arguments(words);
    const int status = arguments ? run(*arguments) : 0;
    if (std::cout.flush()) return status;
    return report_error(
        "cannot write to standard output: " + std::generic_category().message(errno), 1);
  } catch (const shoal::UsageError& error) {
    return report_error(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report_error("out of memory; use less data at a time, or a smaller model", 1);
  } catch (const std::exception& error) {
    return report_error(error.what(), 1);
  }
}

}  // namespace
}  // namespace shoal::cli

int main(int count, char** words) {
  shoal::cli::handle_signals();
  const int status = shoal::cli::run_command(shoal::console::start(count, words));
  std::cout.flush();
  // A plain exit would wait for a card that is still building kernels for a job that is over.
  shoal::console::exit_quickly(status);
}
