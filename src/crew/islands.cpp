#include "crew/islands.h"

#include "base/random.h"

namespace shoal {

Islands::~Islands() {
  for (const auto& [lane, island] : islands_) crew_.tell(lane, Letter::Kind::recall, island.first);
}

void Islands::settle_new_lanes() {
  if (!crew_.can_travel(task_)) return;
  const std::vector<Crew::Lane> lanes = crew_.lanes();
  for (Index number = 0; number < std::ssize(lanes); ++number) {
    const Crew::Lane& lane = lanes[number];
    if (lane.rank == 0 || lane.state != Crew::Lane::State::ready || islands_.contains(number))
      continue;
    // Only the lead's island validates and stops.
    Crew::Shipment shipment = crew_.ship(number, task_.plan, {&task_.training});
    Parcel parcel = Parcel::of(task_);
    parcel.held = shipment.held;
    parcel.seed = derive_seed(task_.seed, fmt::format("island {} {}", lane.rank, lane.number));
    parcel.stop = {};
    parcel.is_island = true;
    const Index id = crew_.ask(number, {Letter::Kind::fit, 0, 0, pack(parcel)},
                               [&crew = crew_, harbour = harbour_, number](const Letter& letter) {
                                 if (letter.kind == Letter::Kind::progress)
                                   crew.credit(number, letter.read<Stride>());
                                 if (letter.kind != Letter::Kind::migrant) return;
                                 auto migrant = letter.read<Migrant>();
                                 const std::lock_guard lock(harbour->mutex);
                                 if (migrant.loss < harbour->best.loss)
                                   harbour->best = std::move(migrant);
                               });
    islands_[number] = {id, std::move(shipment)};
    told_loss_ = HUGE_VAL;
  }
}

Migrant Islands::trade(Migrant own) {
  {
    const std::lock_guard lock(harbour_->mutex);
    if (harbour_->best.loss < own.loss) own = harbour_->best;
  }
  if (own.loss < std::exchange(told_loss_, own.loss)) {
    for (const auto& [lane, island] : islands_)
      crew_.tell(lane, Letter::Kind::migrant, island.first, pack(own));
  }
  return own;
}

}  // namespace shoal
