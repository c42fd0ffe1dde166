#include "train/task.h"

#include <map>

#include "base/archive.h"
#include "base/hash.h"
#include "train/fit_records.h"

namespace shoal {
namespace {

/// The records of one task's nets, which together are the task's state.
class TaskRecords final : public FitRecords {
 public:
  explicit TaskRecords(CheckpointHook& hook) : hook_(hook) {
    if (!hook.state().empty()) unpack(hook.state(), earlier_);
    latest_ = earlier_;
  }

  Fit fit_on(Device& device, ThreadPool& pool, std::uint64_t key, const FitTask& task,
             JobControl& control) {
    return fit(key, task, control, [&](const FitTask& own) {
      change([&] { in_flight_[key] = round_; });
      Fit result = shoal::fit(device, pool, own, control);
      if (result.outcome.was_stopped()) change([&] { in_flight_.erase(key); });
      return result;
    });
  }

  void give_state() {
    if (!latest_.empty()) hook_.keep(pack(latest_));
  }

 private:
  struct Record {
    JournalRecord::Kind kind{};
    std::string bytes;

    void serialize(Archive& archive) { archive(kind, bytes); }
  };

  [[nodiscard]] std::optional<JournalRecord> find(std::uint64_t key) const override {
    const auto found = earlier_.find(key);
    if (found == earlier_.end()) return std::nullopt;
    return JournalRecord{found->second.kind, key, found->second.bytes};
  }

  void add(const JournalRecord& record) override {
    change([&] {
      latest_[record.key] = {record.kind, std::string(record.bytes)};
      in_flight_[record.key] = round_;
      if (record.kind == JournalRecord::Kind::result) in_flight_.erase(record.key);
    });
  }

  Index round() override {
    const std::lock_guard lock(mutex_);
    if (round_ == given_round_ && hook_.wants_state()) ++round_;
    return round_;
  }

  /// The state is given once each net in flight has added its own to this round.
  void change(const std::function<void()>& edit) {
    const std::lock_guard lock(mutex_);
    edit();
    const auto is_late = [&](const auto& net) { return net.second < round_; };
    if (given_round_ == round_ || std::ranges::any_of(in_flight_, is_late)) return;
    given_round_ = round_;
    give_state();
  }

  CheckpointHook& hook_;
  std::map<std::uint64_t, Record> earlier_;

  std::mutex mutex_;  ///< For the rest, and the hook.
  std::map<std::uint64_t, Record> latest_;
  std::map<std::uint64_t, Index> in_flight_;  ///< Each with the round of its latest state.
  Index round_ = 0;
  Index given_round_ = 0;
};

}  // namespace

void run_metered(TaskContext context, const TaskSize& size, const TaskBody& body) {
  Meter& meter = context.control.meter;
  std::atomic<Index> begun{0};
  std::atomic<Index> ended{0};
  const Index all = std::max<Index>(1, size.nets);
  const auto part = [&](Index whole, Index nets) { return whole / all * std::min(nets, all); };
  const auto nets_of = [&](Index nets) { return size.meter_nets * std::min(nets, all) / all; };
  context.fit = [&, fit = context.fit](std::string_view key, FitTask task, Device* own) {
    const Index place = begun++;
    task.meter_share = part(size.meter_share, place + 1) - part(size.meter_share, place);
    Fit result = fit(key, task, own);
    const Index done = ended++;
    meter.nets_done += nets_of(done + 1) - nets_of(done);
    return result;
  };
  body(context);
  meter.done += size.meter_share - part(size.meter_share, begun);
  meter.nets_done += size.meter_nets - nets_of(ended);
}

void visit_nets(Device& device, ThreadPool& pool, const TaskBody& body,
                const std::function<void(std::string_view key, const FitTask&)>& visit) {
  Meter meter;
  JobControl control{meter};
  TaskContext context{device, pool, control,
                      [&](std::string_view key, const FitTask& task, Device*) {
                        visit(key, task);
                        return Fit();
                      }};
  body(context);
}

TaskResult run_task(Device& device, ThreadPool& pool, JobControl& control, const TaskSize& size,
                    const TaskRunner& run, CheckpointHook& hook) {
  TaskRecords records(hook);
  const auto fit = [&](std::string_view key, const FitTask& task, Device* own) {
    return records.fit_on(own != nullptr ? *own : device, pool, hash_bytes(key), task, control);
  };
  TaskResult result;
  run_metered({device, pool, control, fit, !hook.state().empty()}, size,
              [&](TaskContext& context) { result.bytes = run(context); });
  result.was_stopped = control.halt().has_value();
  if (result.was_stopped) records.give_state();
  return result;
}

}  // namespace shoal
