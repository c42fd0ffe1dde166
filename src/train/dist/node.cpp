#include "train/dist/node.h"

#include "base/background.h"
#include "data/series/windows.h"
#include "train/dist/packed_rows.h"

namespace shoal {
namespace {

using LoadedSetup = std::invoke_result_t<TaskLoader, std::string_view>;

}  // namespace

Node::Node(DeviceList device_list, bool seeks_cards, Index id, double heartbeat_seconds, Sink sink)
    : device_list_(std::move(device_list)), sink_(std::move(sink)) {
  std::vector<WorkerInfo> infos;
  infos.reserve(device_list_.workers.size());
  for (const WorkerSpec& spec : device_list_.workers)
    infos.push_back(pools_.emplace_back(std::make_unique<WorkerPool>(spec))->info());
  seeks_cards_ = seeks_cards && device_list_.find_cards;
  tell({Message::Kind::joined, 0, id, pack(infos, seeks_cards_)});
  seek_cards();
  sender_ = std::thread([this, heartbeat_seconds] { keep_telling(heartbeat_seconds); });
}

void Node::seek_cards() {
  if (!seeks_cards_ || card_finder_.joinable() || !device_list_.wants_cards()) return;
  ++held_up_;
  card_finder_ = std::thread([this] {
    open_cards();
    --held_up_;
  });
}

void Node::Closer::operator()(Node* node) const {
  {
    const std::lock_guard lock(node->outbox_mutex_);
    node->is_closed_ = true;
  }
  node->posted_.notify_one();
  node->sender_.join();
  {
    const std::lock_guard lock(node->mutex_);
    for (const auto& [id, running] : node->running_) running->preempt();
  }
  if (node->held_up_ > 0) return run_in_background([node] { delete node; });
  delete node;
}

Node::~Node() {
  if (card_finder_.joinable()) card_finder_.join();
  {
    const std::lock_guard lock(mutex_);
    replicas_.clear();  // They must go before their devices.
  }
  pools_.clear();
}

void Node::open_cards() {
  std::string problem;
  std::vector<WorkerSpec> cards;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      problem = error.what();
    }
    if (!problem.empty()) tell({Message::Kind::problem, 0, 0, std::exchange(problem, {})});
  };
  attempt([&] { cards = device_list_.find_cards(problem); });
  for (const WorkerSpec& card : cards) {
    attempt([&] {
      auto pool = std::make_unique<WorkerPool>(card);
      const std::lock_guard lock(mutex_);
      tell({Message::Kind::worker, std::ssize(pools_), 0, pack(pool->info())});
      pools_.push_back(std::move(pool));
    });
  }
}

void Node::tell(Message message) {
  {
    const std::lock_guard lock(outbox_mutex_);
    outbox_.push_back(std::move(message));
  }
  posted_.notify_one();
}

void Node::keep_telling(double heartbeat_seconds) {
  ask_for_short_time_slices();
  for (Stopwatch since_heartbeat;;) {
    std::unique_lock lock(outbox_mutex_);
    posted_.wait_for(lock,
                     std::chrono::duration<double>(heartbeat_seconds - since_heartbeat.seconds()),
                     [&] { return is_closed_ || !outbox_.empty(); });
    if (is_closed_) return;
    if (since_heartbeat.seconds() >= heartbeat_seconds) {
      since_heartbeat = {};
      lock.unlock();
      heartbeat();
      seek_cards();
      lock.lock();
    }
    std::vector<Message> messages = std::exchange(outbox_, {});
    lock.unlock();
    sink_(std::move(messages));
  }
}

void Node::heartbeat() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, running] : running_) running->report();
  told_busy_.resize(pools_.size());
  for (Index worker = 0; worker < std::ssize(pools_); ++worker) {
    const double busy = pools_[worker]->busy_seconds();
    if (busy != std::exchange(told_busy_[worker], busy))
      tell({Message::Kind::heartbeat, worker, 0, pack(busy)});
  }
}

std::shared_ptr<const void> Node::read_held(const Message& message) {
  using enum Message::Kind;
  if (message.kind == hold_setup) return std::make_shared<LoadedSetup>(task_loader(message.body));
  if (message.kind == hold_series)
    return std::make_shared<std::vector<ScaledSeries>>(message.read<std::vector<ScaledSeries>>());
  if (message.kind == hold_rows)
    return std::shared_ptr<const RowSource>(
        std::make_shared<PackedRows>(message.read<PackedRows>()));
  if (message.kind != hold_windows) return nullptr;
  Archive archive(message.body);
  Index series_id = 0;
  archive(series_id);
  std::unique_lock lock(mutex_);
  const auto series = held<std::vector<ScaledSeries>>(series_id);
  lock.unlock();
  return std::shared_ptr<const RowSource>(new Windows(Windows::read(archive, *series)),
                                          [series](const RowSource* own) { delete own; });
}

void Node::take(Message message) {
  using enum Message::Kind;
  std::shared_ptr<const void> to_hold = read_held(message);
  const std::lock_guard lock(mutex_);
  if (to_hold) {
    held_[message.id] = std::move(to_hold);
    return;
  }
  switch (message.kind) {
    case release:
      held_.erase(message.id);
      replicas_.erase(message.id);
      return;
    case warm_up:
    case fit:
      return start_fit(message);
    case task:
      return start_task(message);
    case Message::Kind::replicate:
      return Node::replicate(message);
    case score:
    case slice:
    case local_steps:
      return help(std::move(message));
    default:
      return pass_on(message);
  }
}

NetRows Node::rows_of(const Message& message, const SerializedFit& serialized) {
  NetRows rows = message.rows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (serialized.held[i] != 0) rows[i] = held<RowSource>(serialized.held[i]);
  }
  return rows;
}

void Node::answer(Index worker, Index id, const std::function<std::string()>& job) {
  const auto refuse = [&](const std::string& text, bool by_device) {
    tell({Message::Kind::failed, worker, id, pack(text, by_device)});
  };
  try {
    tell({Message::Kind::answer, worker, id, job()});
  } catch (const DeviceError& error) {
    refuse(error.what(), true);
  } catch (const std::bad_alloc&) {
    refuse("out of memory; use less data at a time, or a smaller model", false);
  } catch (const std::exception& error) {
    refuse(error.what(), false);
  }
}

void Node::start_fit(const Message& message) {
  auto serialized = message.read<SerializedFit>();
  const NetRows rows = rows_of(message, serialized);
  start(message, [rows, warms_up = message.kind == Message::Kind::warm_up,
                  serialized = std::move(serialized)](RunningTask& running,
                                                      WorkerPool& worker_pool) mutable {
    return warms_up ? pack(running.warm_up(worker_pool, std::move(serialized), rows))
                    : pack(running.fit(worker_pool, std::move(serialized), rows));
  });
}

void Node::start_task(const Message& message) {
  auto serialized = message.read<SerializedTask>();
  const auto setup = message.runner == nullptr ? held<LoadedSetup>(serialized.setup) : nullptr;
  start(message, [setup, lent = message.runner, serialized = std::move(serialized)](
                     RunningTask& running, WorkerPool& worker_pool) mutable {
    return pack(running.run(worker_pool, serialized, [&](TaskContext& context) {
      return setup ? (*setup)(context, serialized.bytes) : (*lent)(context);
    }));
  });
}

void Node::start(const Message& message,
                 std::function<std::string(RunningTask&, WorkerPool&)> run) {
  const auto running =
      std::make_shared<RunningTask>(message, [this](Message own) { tell(std::move(own)); });
  running_[message.id] = running;
  const bool is_real = message.kind != Message::Kind::warm_up;
  held_up_ += is_real ? 0 : 1;
  WorkerPool& worker_pool = *pools_.at(message.worker);
  auto job = [this, running, is_real, &worker_pool, id = message.id, run = std::move(run)] {
    if (!running->claim()) return;
    answer(running->worker(), id, [&] { return run(*running, worker_pool); });
    held_up_ -= is_real ? 0 : 1;
    const std::lock_guard lock(mutex_);
    running_.erase(id);
  };
  worker_pool.post(std::move(job), is_real);
}

void Node::pass_on(const Message& message) {
  const auto found = running_.find(message.id);
  if (found == running_.end()) return;  // It has ended meanwhile.
  RunningTask& running = *found->second;
  if (message.kind == Message::Kind::save) return running.ask_for_state();
  if (message.kind == Message::Kind::migrant) return running.welcome(message.read<Migrant>());
  if (!running.claim())
    return running.preempt(message.body.empty() ? Status::interrupted : message.read<Status>());
  tell({Message::Kind::answer, message.worker, message.id, pack(TaskResult{"", true})});
  running_.erase(found);
}

void Node::replicate(const Message& message) {
  auto serialized = message.read<SerializedFit>();
  const NetRows rows = rows_of(message, serialized);
  replicas_[message.id] = nullptr;
  WorkerPool& worker_pool = *pools_.at(message.worker);
  auto job = [this, &worker_pool, rows, worker = message.worker, id = message.id,
              serialized = std::move(serialized)]() mutable {
    answer(worker, id, [&] {
      auto replica =
          std::make_shared<Replica>(worker_pool.device(), std::move(serialized), rows[0]);
      const std::lock_guard lock(mutex_);
      if (replicas_.contains(id)) replicas_[id] = std::move(replica);
      return std::string();
    });
  };
  worker_pool.post(std::move(job), false);
}

void Node::help(Message message) {
  WorkerPool& worker_pool = *pools_.at(message.worker);
  auto replica = replicas_.at(message.read<Index>());
  worker_pool.post(
      [this, replica = std::move(replica), message = std::move(message)] {
        answer(message.worker, message.id, [&] { return replica->answer(message); });
      },
      true);
}

}  // namespace shoal
