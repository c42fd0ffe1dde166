#include "train/dist/engine.h"

#include "backend/gpu/registry.h"
#include "base/hash.h"
#include "train/dist/async_net.h"
#include "train/dist/card_choice.h"
#include "train/dist/device_list.h"
#include "train/dist/single_net.h"

namespace shoal {

Engine::Engine(DeviceOptions options, Purpose purpose)
    : options_(std::move(options)),
      transport_(purpose == Purpose::training ? claim_.emplace().transport() : nullptr),
      place_(transport_ != nullptr ? transport_->place : Transport::RankInfo()),
      pool(options_.threads_for(place_), purpose == Purpose::many_calls
                                             ? ThreadPool::Life::many_calls
                                             : ThreadPool::Life::one_call) {
  for (const std::string& name : options_.names) {
    if (name != "cpu") open_gpu(name);  // One that cannot be used is an error before any work.
  }
  if (!options_.names.empty() && options_.names.front() != "cpu") use_gpu(options_.names.front());
}

void Engine::use_gpu(std::string_view id) {
  const std::shared_ptr<Gpu> gpu = open_gpu(id);
  device.point_to(gpu_.emplace(gpu, GpuLimits(gpu->info(), options_.precision), pool));
  pool.set_width(gpu_->width());
}

std::vector<std::string> Engine::warnings() const {
  std::vector<std::string> all = warnings_.all();
  if (gpu_ && !gpu_->warning().empty()) all.push_back(gpu_->warning());
  const bool is_fast = had_fast_device_ || (gpu_ && gpu_->tensor_cores() == Precision::fast);
  if (options_.precision == Precision::fast && !is_fast) {
    all.emplace_back(
        "--precision fast changed nothing, since no tensor cores took part. It needs a cuda device "
        "of compute capability 8.0 or later");
  }
  return all;
}

void Engine::use_cpu() {
  device.point_to(cpu_);
  gpu_.reset();
  pool.set_width(pool.size());
}

void Engine::fit_width(const std::function<double()>& bytes_needed) {
  // What a net in flight has on the host is about what it has on the device.
  if (gpu_) widen(gpu_->width(), static_cast<double>(gpu()->memory) / 8, bytes_needed);
}

double Engine::widen(int width, double most_bytes, const std::function<double()>& bytes_needed) {
  pool.set_width(pool.size());
  const double least = bytes_needed();
  const double most = least + std::min((usable_memory() - least) / 4, most_bytes);
  double bytes = 0;
  do {
    pool.set_width(width);
    bytes = bytes_needed();
    width /= 2;
  } while (width > pool.size() && bytes > most);
  return (bytes - least) / pool.width();
}

void Engine::train(const Demand& demand, JobControl& control,
                   const std::function<void()>& training) {
  const bool is_auto = options_.names.empty() && (transport_ != nullptr || may_have_a_card());
  const bool has_card = gpu_ && gpu()->is_card;
  const StartTimes starts = card_start_times();
  const Load load = is_auto || has_card ? demand.load() : Load();
  const CardChoice choice(load, pool.size(), is_auto ? starts.expected_seconds(load.shape) : 0);
  const bool may_repay = is_auto && choice.may_repay();
  std::atomic<bool> has_sought = may_repay && choice.repays_at_once(load.measure_cpu_rate(pool));
  // Other ranks cannot see how far the job is.
  const bool seeks_cards = transport_ != nullptr ? has_sought.load() : may_repay;
  if (transport_ == nullptr && options_.names.size() < 2 && !seeks_cards && !device_list) {
    fit_width(demand.bytes);
    training();
    if (has_card) starts.record_ready(load.shape, true);
  } else {
    if (options_.names.size() > 1) use_cpu();
    DeviceList devices = device_list ? *device_list : device_list_of(options_, place_);
    devices.wants_cards = [&, watch = Stopwatch()] {
      return has_sought = has_sought || choice.repays_after(watch.seconds(), control.meter.share());
    };
    Coordinator coordinator(std::move(devices), seeks_cards, transport_, control);
    train_on_workers(coordinator, demand, training);
    const auto is_ready_card = [](const Coordinator::Worker& own) {
      return own.info.is_gpu && own.state == Coordinator::Worker::State::ready;
    };
    if (has_sought)
      starts.record_ready(load.shape, std::ranges::any_of(coordinator.workers(), is_ready_card));
  }
  for (const std::string& warning : warnings()) control.meter.notices.add(warning);
}

void Engine::train_on_workers(Coordinator& coordinator, const Demand& demand,
                              const std::function<void()>& training) {
  Dispatcher dispatcher(coordinator, pool, device);
  dispatcher.set_task_bytes(widen(dispatcher.width(), HUGE_VAL, demand.bytes) *
                            static_cast<double>(demand.task_nets));
  coordinator_ = &coordinator;
  dispatcher_ = &dispatcher;
  const std::shared_ptr<void> end(nullptr, [&](void*) {
    coordinator_ = nullptr;
    dispatcher_ = nullptr;
  });
  training();
  coordinator.check();
  for (const Coordinator::Worker& worker : coordinator.workers()) {
    had_fast_device_ = had_fast_device_ || worker.info.is_fast;
    if (const std::string& warning = worker.info.warning; !warning.empty())
      warnings_.add(worker.rank == 0 ? warning : fmt::format("rank {}: {}", worker.rank, warning));
  }
  pool.set_width(gpu_ ? gpu_->width() : pool.size());
  accounts = coordinator.accounts();
  if (accounts.size() == 1) accounts.clear();
}

Index Engine::workers() const {
  return dispatcher_ == nullptr || dispatcher_->is_alone() ? 1
                                                           : std::ssize(coordinator_->workers());
}

Index Engine::slots() const {
  if (coordinator_ == nullptr) return pool.width();
  // A card that is still being started will want to be filled.
  Index slots = 0;
  bool awaits_card = coordinator_->seeks_cards();
  for (const Coordinator::Worker& worker : coordinator_->workers()) {
    slots += worker.info.slots;
    awaits_card = awaits_card && !worker.info.is_gpu;
  }
  return slots + (awaits_card ? GpuDevice::kMostWidth : 0);
}

Index Engine::other_cores() const {
  Index cores = 0;
  if (coordinator_ == nullptr) return cores;
  for (const Coordinator::Worker& worker : coordinator_->workers())
    cores += worker.rank == 0 ? 0 : worker.info.is_gpu ? 1 : worker.info.slots;
  return cores;
}

Fit Engine::place(const FitTask& task, JobControl& control) {
  if (coordinator_ == nullptr) {
    return gpu_ || ThreadPool::is_in_loop() ? shoal::fit(device, pool, task, control)
                                            : fit_on_threads(device, pool, task, control);
  }
  if (ThreadPool::is_in_loop()) return dispatcher_->fit(task);
  const bool is_worker = gpu_ || !coordinator_->workers().front().info.is_gpu;
  return fit_single_net(*coordinator_, *dispatcher_, {device, pool, is_worker}, task);
}

void Engine::run_here(const TaskBody& body, const TaskSize& size, JobControl& control,
                      bool resumes) {
  const auto fit = [&](std::string_view key, const FitTask& task, Device* own) {
    const auto train = [&](const FitTask& hooked) {
      return own != nullptr ? shoal::fit(*own, pool, hooked, control) : place(hooked, control);
    };
    return checkpoint ? checkpoint->fit(hash_bytes(key), task, control, std::cref(train))
                      : train(task);
  };
  run_metered({device, pool, control, std::cref(fit), resumes}, size, body);
}

bool Engine::has_nets_of(const TaskBody& body) {
  std::atomic<bool> has_any{false};
  if (!resumes()) return false;
  visit_nets(device, pool, body, [&](std::string_view key, const FitTask& /*task*/) {
    if (saved(key)) has_any = true;
  });
  return has_any;
}

std::optional<std::string_view> Engine::saved(std::string_view key) const {
  const auto record = checkpoint ? checkpoint->find(hash_bytes(key)) : std::nullopt;
  return record ? std::optional(record->bytes) : std::nullopt;
}

std::string Engine::run(std::string_view key, std::string_view result_key, const WorkerTask& task,
                        JobControl& control) {
  if (!checkpoint) return dispatcher_->run(task, nullptr).bytes;
  const auto state = saved(key);
  checkpoint->under_way += state ? 1 : 0;
  // What begins after the job was stopped may build on a net that was cut short.
  const bool keeps = !control.halt();
  Checkpoint::Hook hook(*checkpoint, hash_bytes(key), state.value_or(""), keeps);
  TaskResult result = dispatcher_ != nullptr
                          ? dispatcher_->run(task, &hook)
                          : run_task(device, pool, control, task.size, task.run, hook);
  if (keeps && !result.was_stopped) {
    checkpoint->add({JournalRecord::Kind::result, hash_bytes(result_key), result.bytes});
    if (state || hook.has_kept) hook.keep("");
  }
  return std::move(result.bytes);
}

}  // namespace shoal
