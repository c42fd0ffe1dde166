#include "shoal/train.h"

#include <algorithm>
#include <future>
#include <utility>

#include "api/options/call_options.h"
#include "api/train_job.h"
#include "base/background.h"
#include "base/fail.h"
#include "base/system.h"

namespace shoal {
namespace {

/// Returns run(the job's meters).
template <class Result>
Result run_watched(const std::function<Result(JobMeters&)>& run, const Monitor& monitor) {
  join_background_at_exit();
  JobMeters meters;
  if (!monitor) return run(meters);

  // The job moves to another thread so that the monitor can stay on the caller's.
  auto job = std::async(std::launch::async, [&] { return run(meters); });
  const auto stop = [&] { meters.reading.stop = meters.training.stop = true; };
  Stopwatch stage;
  Progress progress;
  while (job.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    progress.nets = meters.nets;
    if (std::exchange(progress.training, progress.nets > 0) != (progress.nets > 0)) stage = {};
    const Meter& meter = progress.training ? meters.training : meters.reading;
    progress.share = meter.share();
    progress.seconds = stage.seconds();
    progress.rows = meter.rows;
    progress.nets_done = meter.nets_done;
    progress.epoch = meter.epoch;
    progress.loss = meter.loss;
    progress.warnings = meters.training.notices.all();
    try {
      if (!monitor(progress)) stop();
    } catch (...) {
      stop();
      throw;
    }
  }
  return job.get();
}

}  // namespace

Training train(const Data& data, const Options& options, const Monitor& monitor) {
  check_options("train", options, {&data});
  return run_watched<Training>(
      [&](JobMeters& meters) { return run_training(data, options, nullptr, meters); }, monitor);
}

Training train_from(const Model& start, const Data& data, const Options& options,
                    const Monitor& monitor) {
  check_options("train", options, {&data});
  if (options.values().contains("init"))
    fail_usage("there is a model to start from, and the option 'init' names another; give one");
  const Options own = Options(options).set("init", "the given model");
  return run_watched<Training>(
      [&](JobMeters& meters) { return run_training(data, own, &start, meters); }, monitor);
}

Backtest backtest(const Data& data, const Options& options, const Monitor& monitor) {
  check_options("backtest", options, {&data});
  return run_watched<Backtest>(
      [&](JobMeters& meters) { return run_backtest(data, options, meters); }, monitor);
}

}  // namespace shoal
