#include "data/series/known_by_date.h"

#include <cmath>

namespace shoal {

KnownByDate::KnownByDate(const Dataset& data, const Dataset* future) {
  for (const Timing timing : input_timings(data.schema()))
    places_.push_back(timing == Timing::known ? known_++ : -1);
  if (known_ == 0) return;
  ever_agree_.resize(known_);
  ever_differ_.resize(known_);
  add(data);
  if (future != nullptr) add(*future);
}

void KnownByDate::add(const Dataset& rows) {
  const std::vector<Timing> timings = input_timings(rows.schema());
  std::vector<double> values(timings.size());
  for (Index row = 0; row < rows.frame->rows - rows.total_rows; ++row) {
    const Index date = dates_.try_emplace(rows.times->ticks()[row], dates_.size()).first->second;
    votes_.resize(dates_.size() * known_);
    rows.encoder.read_inputs(row, values);
    for (std::size_t i = 0, next = 0; i < timings.size(); ++i) {
      if (timings[i] != Timing::known) continue;
      const std::size_t place = next++;
      if (std::isnan(values[i])) continue;
      Votes& votes = votes_[date * known_ + place];
      if (votes.rows++ == 0) {
        votes.value = values[i];
      } else if (votes.value == values[i]) {
        ever_agree_[place] = true;
      } else {
        votes.value = NAN;
        ever_differ_[place] = true;
      }
    }
  }
}

double KnownByDate::at(Tick tick, Index input) const {
  const auto date = dates_.find(tick);
  if (date == dates_.end() || places_[input] < 0) return NAN;
  const Index place = places_[input];
  const Votes& votes = votes_[date->second * known_ + place];
  const Index needed = ever_agree_[place] && !ever_differ_[place] ? 1 : 2;
  return votes.rows >= needed ? votes.value : NAN;
}

}  // namespace shoal
