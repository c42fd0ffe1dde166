#include "train/dist/batch_partitioner.h"

#include <algorithm>
#include <cmath>

namespace shoal {

std::vector<Index> BatchPartitioner::split(Index items, std::span<const Index> workers,
                                           double now) {
  const Index count = std::ssize(workers);
  std::vector<Index> shares(count);
  std::vector<double> seconds(count, HUGE_VAL);  // For an item.
  double rate = 0;
  Index left = items;
  for (Index i = 0; i < count; ++i) {
    const auto known = records_.find(workers[i]);
    if (known != records_.end()) rate += 1 / (seconds[i] = known->second.item_seconds);
    if (left > 1 && (known == records_.end() || now >= known->second.retry_at)) {
      shares[i] = 1;
      --left;
    }
  }
  if (rate == 0) {
    for (Index item = 0; item < left; ++item) ++shares[item % count];
    return shares;
  }
  const double together = static_cast<double>(left) / rate;
  for (Index i = 0; i < count; ++i) {
    const Index more =
        std::clamp<Index>(static_cast<Index>(together / seconds[i]) - shares[i], 0, left);
    shares[i] += more;
    left -= more;
  }
  for (; left > 0; --left) {
    Index soonest = 0;
    const auto end_of = [&](Index i) { return static_cast<double>(shares[i] + 1) * seconds[i]; };
    for (Index i = 1; i < count; ++i) soonest = end_of(i) < end_of(soonest) ? i : soonest;
    ++shares[soonest];
  }
  return shares;
}

void BatchPartitioner::Record::add(Index items, double seconds, double now) {
  // Trying what does not help then takes a fiftieth of the time at most.
  constexpr double kRetryFactor = 50;
  constexpr double kPull = 0.3;
  const double taken = std::max(1e-9, seconds) / static_cast<double>(items);
  item_seconds = now >= retry_at ? taken : item_seconds + kPull * (taken - item_seconds);
  retry_at = now + kRetryFactor * seconds;
}

void BatchPartitioner::note(Index worker, Index items, double seconds, double now) {
  records_[worker].add(items, seconds, now);
}

bool BatchPartitioner::goes_alone(double now) const {
  constexpr Index kStepsToBalance = 8;
  if (shared_steps_ < kStepsToBalance || now >= shared_.retry_at) return false;
  return now >= alone_.retry_at || alone_.item_seconds < shared_.item_seconds;
}

void BatchPartitioner::note_step(bool alone, Index items, double seconds, double now) {
  (alone ? alone_ : shared_).add(items, seconds, now);
  shared_steps_ += alone ? 0 : 1;
}

}  // namespace shoal
