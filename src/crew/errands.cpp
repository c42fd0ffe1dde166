#include "crew/errands.h"

#include "crew/stint.h"

namespace shoal {

Fit Placement::fit(Workshop& shop, Parcel parcel, const NetRows& rows) {
  state_ = std::move(parcel.state);
  is_island_ = parcel.is_island;
  Fit result = shoal::fit(shop.device(), shop.pool(), parcel.task(rows, this), control_);
  // A fit fills its meter however it ends.
  if (result.outcome.was_stopped()) meter_.done = 0;
  report();
  return result;
}

double Placement::rehearse(Workshop& shop, Parcel parcel, const NetRows& rows) {
  parcel.start_is_trained = true;  // Then it takes a leg even with no time at all.
  parcel.stop = {};
  const FitTask task = parcel.task(rows, nullptr);
  const auto held = shop.device().hold(task.plan, task.training);
  double pace = 0;
  for (const double seconds : {0.0, 0.05}) {
    JobControl control{meter_, seconds};
    shoal::fit(shop.device(), shop.pool(), task, control);
    pace = static_cast<double>(control.work) / control.clock.seconds();
    if (meter_.stop) return pace;
  }
  if (!is_population(task.recipe.optimizer) && task.plan.reach != Reach::series) {
    shop.device().slopes(task.plan, task.start, task.training,
                         BatchSlice::of_all(task.plan, std::min<Index>(64, task.training.size())));
  }
  return pace;
}

void Placement::report() {
  const std::lock_guard lock(mutex_);
  const Index rows = meter_.rows;
  const Index work = control_.work;
  if (work == told_work_) return;
  const Stride stride{rows - std::exchange(told_rows_, rows),
                      work - std::exchange(told_work_, work),
                      static_cast<double>(meter_.done) / Parcel::kWhole, meter_.epoch, meter_.loss};
  tell_({Letter::Kind::progress, lane_, id_, pack(stride)});
}

void Placement::keep(std::string state) {
  report();
  tell_({Letter::Kind::state, lane_, id_, std::move(state)});
}

void Placement::welcome(Migrant migrant) {
  const std::lock_guard lock(mutex_);
  if (migrant.loss < best_.loss) best_ = std::move(migrant);
}

Migrant Placement::trade(Migrant own) {
  const std::lock_guard lock(mutex_);
  if (own.loss < best_.loss) {
    best_ = std::move(own);
    tell_({Letter::Kind::migrant, lane_, id_, pack(best_)});
  }
  return best_;
}

Engagement::Engagement(Device& device, Parcel parcel, std::shared_ptr<const RowSource> rows)
    : device_(device),
      parcel_(std::move(parcel)),
      rows_(std::move(rows)),
      held_(device.hold(parcel_.plan, *rows_)) {}

TrainState& Engagement::state_of(Index worker) {
  const std::lock_guard lock(mutex_);
  return workers_.try_emplace(worker, parcel_.recipe, parcel_.start, parcel_.seed).first->second;
}

std::string Engagement::answer(const Letter& request) {
  Index own_id = 0;
  std::vector<float> weights;
  if (request.kind == Letter::Kind::score) {
    unpack(request.body, own_id, weights);
    return pack(
        device_.evaluate(parcel_.plan, weights, request.rows[0] ? *request.rows[0] : *rows_, {}));
  }
  if (request.kind == Letter::Kind::slice) {
    BatchSlice slice;
    unpack(request.body, own_id, weights, slice);
    return pack(device_.slopes(parcel_.plan, weights, *rows_, slice));
  }
  Index worker = 0;
  Stint stint;
  unpack(request.body, own_id, worker, stint);
  run_stint(device_, parcel_.plan, parcel_.recipe, *rows_, state_of(worker), stint);
  return pack(stint);
}

}  // namespace shoal
