#include "train/fit_records.h"

#include "base/archive.h"

namespace shoal {

Fit FitRecords::fit(std::uint64_t key, FitTask task, JobControl& control,
                    const std::function<Fit(const FitTask&)>& train) {
  const std::optional<JournalRecord> saved = find(key);
  Fit result;
  if (saved && saved->kind == JournalRecord::Kind::result) {
    unpack(saved->bytes, result);
    Archive::expect(std::ssize(result.weights) ==
                    (result.outcome.has_weights ? task.arch.weights() : 0));
    control.meter.done += task.meter_share;
    ++finished;
    return result;
  }
  under_way += saved ? 1 : 0;
  // What begins after the job was stopped may build on a net that was cut short.
  const bool keeps = !control.halt();
  Hook hook(*this, key, saved ? saved->bytes : "", keeps);
  task.hook = &hook;
  result = train(task);
  if (keeps && !result.outcome.was_stopped()) add({JournalRecord::Kind::result, key, pack(result)});
  return result;
}

}  // namespace shoal
