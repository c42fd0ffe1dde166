#include "train/dist/requests.h"

#include "train/dist/local_steps.h"

namespace shoal {

TaskResult RunningTask::fit(WorkerPool& worker_pool, SerializedFit serialized,
                            const NetRows& rows) {
  state_ = std::move(serialized.state);
  is_island_ = serialized.is_island;
  const Fit result =
      shoal::fit(worker_pool.device(), worker_pool.pool(), serialized.task(rows, this), control_);
  return conclude({pack(result), result.outcome.was_stopped()});
}

TaskResult RunningTask::run(WorkerPool& worker_pool, SerializedTask& serialized,
                            const TaskRunner& runner) {
  state_ = std::move(serialized.state);
  return conclude(run_task(worker_pool.device(), worker_pool.pool(), control_,
                           {.nets = serialized.nets, .meter_share = SerializedFit::kWhole}, runner,
                           *this));
}

TaskResult RunningTask::conclude(TaskResult result) {
  if (result.was_stopped) meter_.done = 0;  // It fills its meter however it ends.
  report();
  return result;
}

double RunningTask::warm_up(WorkerPool& worker_pool, SerializedFit serialized,
                            const NetRows& rows) {
  serialized.start_is_trained = true;  // Then it takes some steps even with no time at all.
  serialized.stop = {};
  const FitTask task = serialized.task(rows, nullptr);
  const auto held = worker_pool.device().hold(task.arch, task.training);
  double speed = 0;
  for (const double seconds : {0.0, 0.05}) {
    JobControl control{meter_, seconds};
    shoal::fit(worker_pool.device(), worker_pool.pool(), task, control);
    speed = static_cast<double>(control.work) / control.clock.seconds();
    if (meter_.stop) return speed;
  }
  // Parts of a batch take a program of their own.
  if (serialized.may_be_split) {
    worker_pool.device().part_gradients(
        task.arch, task.start, task.training,
        BatchSlice::of_all(task.arch, std::min<Index>(64, task.training.size())));
  }
  return speed;
}

void RunningTask::report() {
  const std::lock_guard lock(mutex_);
  const Index rows = meter_.rows;
  const Index work = control_.work;
  if (work == told_work_) return;
  const ProgressReport progress{
      rows - std::exchange(told_rows_, rows), work - std::exchange(told_work_, work),
      static_cast<double>(meter_.done) / SerializedFit::kWhole, meter_.epoch, meter_.loss};
  tell_({Message::Kind::progress, worker_, id_, pack(progress)});
}

void RunningTask::keep(std::string state) {
  report();
  tell_({Message::Kind::state, worker_, id_, std::move(state)});
}

void RunningTask::welcome(Migrant migrant) {
  const std::lock_guard lock(mutex_);
  if (migrant.loss < best_.loss) best_ = std::move(migrant);
}

Migrant RunningTask::trade(Migrant own) {
  const std::lock_guard lock(mutex_);
  if (own.loss < best_.loss) {
    best_ = std::move(own);
    tell_({Message::Kind::migrant, worker_, id_, pack(best_)});
  }
  return best_;
}

Replica::Replica(Device& device, SerializedFit serialized, std::shared_ptr<const RowSource> rows)
    : device_(device),
      serialized_(std::move(serialized)),
      rows_(std::move(rows)),
      held_(device.hold(serialized_.arch, *rows_)) {}

TrainState& Replica::state_of(Index trainer) {
  const std::lock_guard lock(mutex_);
  return trainers_.try_emplace(trainer, serialized_.optim, serialized_.start, serialized_.seed)
      .first->second;
}

std::string Replica::answer(const Message& request) {
  Index own_id = 0;
  std::vector<float> weights;
  if (request.kind == Message::Kind::score) {
    unpack(request.body, own_id, weights);
    return pack(device_.evaluate(serialized_.arch, weights,
                                 request.rows[0] ? *request.rows[0] : *rows_, {}));
  }
  if (request.kind == Message::Kind::slice) {
    BatchSlice slice;
    unpack(request.body, own_id, weights, slice);
    return pack(device_.part_gradients(serialized_.arch, weights, *rows_, slice));
  }
  Index trainer = 0;
  LocalSteps local_steps;
  unpack(request.body, own_id, trainer, local_steps);
  run_local_steps(device_, serialized_.arch, serialized_.optim, *rows_, state_of(trainer),
                  local_steps);
  return pack(local_steps);
}

}  // namespace shoal
