#include "shoal/train.h"

#include <algorithm>
#include <future>
#include <utility>

#include "api/backtest_job.h"
#include "api/train_job.h"
#include "base/stragglers.h"
#include "base/system.h"

namespace shoal {
namespace {

template <class Result>
Result run_watched(Result (*run)(const Data&, const Options&, JobMeters&), const Data& data,
                   const Options& options, const Monitor& monitor) {
  outlive_stragglers();
  JobMeters meters;
  if (!monitor) return run(data, options, meters);

  // The job moves to another thread so that the monitor can stay on the caller's.
  auto job = std::async(std::launch::async, [&] { return run(data, options, meters); });
  const auto stop = [&] { meters.reading.stop = meters.training.stop = true; };
  Stopwatch stage;
  Progress progress;
  while (job.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    progress.nets = meters.nets;
    if (std::exchange(progress.training, progress.nets > 0) != (progress.nets > 0)) stage = {};
    const Meter& meter = progress.training ? meters.training : meters.reading;
    progress.share =
        meter.total > 0
            ? std::min(1.0, static_cast<double>(meter.done) / static_cast<double>(meter.total))
            : 0;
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
  return run_watched(run_training, data, options, monitor);
}

Backtest backtest(const Data& data, const Options& options, const Monitor& monitor) {
  return run_watched(run_backtest, data, options, monitor);
}

}  // namespace shoal
