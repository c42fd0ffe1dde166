#include <vector>

#include "api/c/handles.h"
#include "api/c/json_options.h"
#include "base/paths.h"
#include "shoal/backtest.h"
#include "shoal/convert.h"
#include "shoal/devices.h"

namespace shoal::c {
namespace {

/// Returns job(the monitor in C++'s form). A job that it stops may throw, and that is Interrupted.
template <class Job>
auto run_monitored(shoal_monitor monitor, void* context, const Job& job) {
  if (monitor == nullptr) return job(Monitor());
  bool is_stopped = false;
  const auto tell = [&](const Progress& now) {
    std::vector<const char*> warnings;
    const std::vector<std::string> texts = respell(now.warnings);
    warnings.reserve(texts.size() + 1);
    for (const std::string& warning : texts) warnings.push_back(warning.c_str());
    warnings.push_back(nullptr);
    const shoal_progress progress{now.training ? 1 : 0, now.share, now.seconds, now.rows,
                                  now.nets_done,        now.nets,  now.epoch,   now.loss,
                                  warnings.data()};
    is_stopped = is_stopped || monitor(&progress, context) == 0;
    return !is_stopped;
  };
  try {
    return job(Monitor(tell));
  } catch (const Error& error) {
    if (is_stopped) throw Interrupted(error.what());
    throw;
  }
}

}  // namespace
}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_train(const shoal_table* data, const shoal_model* start, const char* options,
                         shoal_monitor monitor, void* context, shoal_model** model,
                         shoal_report** report) {
  clear(model, report);
  return guard([&] {
    shoal_model*& out = given(model, "model");
    const Data rows = data_of(data, "data");
    const Options parsed = parse_options(options, "train", {&rows});
    const Training training = run_monitored(monitor, context, [&](const Monitor& own) {
      return start != nullptr ? train_from(start->model, rows, parsed, own)
                              : train(rows, parsed, own);
    });
    out = new shoal_model{training.model};
    give_report(training.report, report);
    if (training.interrupted)
      throw Interrupted("interrupted; the model has the best weights so far");
  });
}

shoal_status shoal_backtest(const shoal_table* data, const char* options, shoal_monitor monitor,
                            void* context, shoal_table** forecasts, shoal_report** report) {
  clear(forecasts, report);
  return guard([&] {
    shoal_table*& out = given(forecasts, "forecasts");
    const Data rows = data_of(data, "data");
    const Backtest result = run_monitored(monitor, context, [&](const Monitor& own) {
      return backtest(rows, parse_options(options, "backtest", {&rows}), own);
    });
    out = new_table(result.forecasts);
    give_report(result.report, report);
  });
}

shoal_status shoal_convert(const char* in, const char* out, const char* options,
                           shoal_report** report) {
  clear(report);
  return guard([&] {
    give_report(convert(to_path(given_text(in, "in")), to_path(given_text(out, "out")),
                        parse_options(options, "convert")),
                report);
  });
}

shoal_status shoal_devices(shoal_report** report) {
  clear(report);
  return guard([&] { give_report(devices(), report); });
}

}  // extern "C"
