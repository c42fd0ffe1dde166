#include "train/dist/coordinator.h"

#include <set>

#include "data/series/windows.h"
#include "train/dist/packed_rows.h"

namespace shoal {
namespace {

/// Ids stay apart across the jobs of a process.
Index next_job_id() {
  static std::atomic<Index> jobs{0};
  return ++jobs << 40;
}

std::string said_by(int rank, const std::string& text) {
  return rank == 0 ? text : fmt::format("rank {}: {}", rank, text);
}

/// Null unless `rows` are windows, which another process can make from their series.
const Windows* as_windows(const RowSource& rows) {
  const auto* windows = dynamic_cast<const Windows*>(&rows);
  return windows != nullptr && windows->all_series() != nullptr ? windows : nullptr;
}

}  // namespace

/// Something that other processes keep while this lives.
struct Coordinator::RemoteCopy {
  RemoteCopy(Coordinator& coordinator, const void* source)
      : coordinator(coordinator), source(source) {}
  ~RemoteCopy() {
    for (const int rank : ranks) coordinator.notify(rank, {Message::Kind::release, 0, id});
    const std::lock_guard lock(coordinator.mutex_);
    const auto own = coordinator.copies_.find(source);
    if (own != coordinator.copies_.end() && own->second.expired()) coordinator.copies_.erase(own);
  }

  Coordinator& coordinator;
  const void* source;
  Index id = ++coordinator.last_id_;
  std::mutex mutex;  ///< For the rest.
  std::set<int> ranks;
  std::weak_ptr<const std::string> text;  ///< While it is on its way to some rank.
};

Coordinator::Coordinator(DeviceList device_list, bool seeks_cards, Transport* transport,
                         JobControl& control)
    : transport_(transport),
      control_(control),
      job_(next_job_id()),
      last_id_(job_),
      workers_of_(transport != nullptr ? transport->place.ranks : 1) {
  const auto await = [&](auto ranks) {
    std::unique_lock lock(mutex_);
    joined_.wait(lock, [&] { return failure_ || std::ranges::none_of(ranks, std::ranges::empty); });
  };
  node_ = Node::open(std::move(device_list), seeks_cards, job_, 0.01,
                     [this](const std::vector<Message>& messages) { hear(0, messages); });
  await(std::span(workers_of_).first(1));  // Its own workers come first.
  if (transport == nullptr) return;
  transport->listen([this](int rank, Transport::Event event, const std::string& text) {
    hear(rank, event, text);
  });
  // However many ranks there are, the coordinator gets under a thousand heartbeats a second.
  const double heartbeat_seconds = 0.02 * static_cast<double>(ceil_div(transport->place.ranks, 16));
  for (int rank = 1; rank < transport->place.ranks; ++rank)
    send(rank,
         {Message::Kind::begin, 0, job_, pack(transport->label, heartbeat_seconds, seeks_cards)});
  await(std::span(workers_of_));
  if (has_failed_) close();
  check();
}

Coordinator::~Coordinator() {
  close();
}

void Coordinator::close() {
  if (transport_ != nullptr) transport_->listen(nullptr);
  for (int rank = 1; rank < std::ssize(workers_of_); ++rank) notify(rank, {Message::Kind::finish});
  node_.reset();
}

void Coordinator::on_news(std::function<void()> news) {
  const std::lock_guard lock(news_mutex_);
  news_ = std::move(news);
}

void Coordinator::spread_news() {
  const std::lock_guard lock(news_mutex_);
  if (news_) news_();
}

std::vector<Coordinator::Worker> Coordinator::workers() const {
  const std::lock_guard lock(mutex_);
  return workers_;
}

void Coordinator::check() const {
  if (!has_failed_) return;
  const std::lock_guard lock(mutex_);
  std::rethrow_exception(failure_);
}

void Coordinator::send(int rank, Message message) {
  if (rank == 0) return node_->take(std::move(message));
  if (message.is_awaited()) transport_->hurry();
  transport_->send(rank, std::make_shared<std::string>(pack(message)));
}

void Coordinator::notify(int rank, Message message) {
  try {
    send(rank, std::move(message));
  } catch (...) {
    const std::lock_guard lock(mutex_);
    fail_job(std::current_exception());
  }
}

Index Coordinator::ask(Index worker, Message request, Reply reply) {
  std::unique_lock lock(mutex_);
  const Worker& own = workers_[worker];
  if (own.state == Worker::State::failed) return 0;
  const int rank = own.rank;
  const Index id = request.id = ++last_id_;
  request.worker = own.number;
  requests_.emplace(id, Request{worker, std::make_shared<Reply>(std::move(reply))});
  lock.unlock();
  send(rank, std::move(request));
  return id;
}

void Coordinator::tell(Index worker, Message::Kind kind, Index id, std::string body) {
  std::unique_lock lock(mutex_);
  const int rank = workers_[worker].rank;
  Message message{kind, workers_[worker].number, id, std::move(body)};
  lock.unlock();
  notify(rank, std::move(message));
}

bool Coordinator::can_travel(const FitTask& task) const {
  return as_windows(task.training) != nullptr ||
         PackedRows::bytes_needed(task.training, task.arch) <= most_packed_bytes_;
}

int Coordinator::rank_of(Index worker) const {
  const std::lock_guard lock(mutex_);
  return workers_[worker].rank;
}

std::shared_ptr<Coordinator::RemoteCopy> Coordinator::send_copy(
    int rank, const void* source, Message::Kind kind, const std::function<std::string()>& make) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<RemoteCopy> copy = copies_[source].lock();
  if (!copy) copies_[source] = copy = std::make_shared<RemoteCopy>(*this, source);
  lock.unlock();

  const std::lock_guard sending(copy->mutex);
  if (!copy->ranks.insert(rank).second) return copy;
  std::shared_ptr<const std::string> text = copy->text.lock();
  if (!text)
    copy->text = text = std::make_shared<std::string>(pack(Message{kind, 0, copy->id, make()}));
  transport_->send(rank, std::move(text));
  return copy;
}

Coordinator::SentRows Coordinator::send_rows(Index worker, const Architecture& arch,
                                             const std::array<const RowSource*, 3>& rows) {
  const int rank = rank_of(worker);
  SentRows sent;
  const auto send_own = [&](const void* source, Message::Kind kind, const auto& make) {
    const std::shared_ptr<RemoteCopy> copy = send_copy(rank, source, kind, make);
    sent.copy.push_back(copy);
    return copy->id;
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == nullptr) continue;
    if (rank == 0) {
      sent.lent[i] = {std::shared_ptr<void>(), rows[i]};
    } else if (const Windows* windows = as_windows(*rows[i])) {
      const Index series = send_own(windows->all_series(), Message::Kind::hold_series,
                                    [&] { return pack(*windows->all_series()); });
      sent.held[i] = send_own(windows, Message::Kind::hold_windows,
                              [&] { return pack(series) + windows->bytes(); });
    } else {
      sent.held[i] = send_own(rows[i], Message::Kind::hold_rows,
                              [&] { return pack(PackedRows(*rows[i], arch, rows[i]->size())); });
    }
  }
  return sent;
}

Message Coordinator::request_for(Index worker, const WorkerTask& task, std::string state) {
  SerializedTask serialized{task.size.nets, std::move(state)};
  const int rank = rank_of(worker);
  if (rank == 0) return {Message::Kind::task, 0, 0, pack(serialized), {}, &task.run};
  const auto setup = send_copy(rank, &task.setup, Message::Kind::hold_setup, task.setup.pack);
  {
    const std::lock_guard lock(setup->mutex);
    task.setup.copies = setup;
  }
  serialized.setup = setup->id;
  serialized.bytes = task.pack();
  return {Message::Kind::task, 0, 0, pack(serialized)};
}

void Coordinator::warm_up(const FitTask& task, bool may_be_split) {
  std::vector<std::pair<Index, int>> cold;
  std::unique_lock lock(mutex_);
  for (Index worker = 0; worker < std::ssize(workers_); ++worker) {
    if (workers_[worker].state != Worker::State::cold) continue;
    workers_[worker].state = Worker::State::warming_up;
    cold.emplace_back(worker, workers_[worker].rank);
  }
  has_cold_worker_ = false;
  lock.unlock();
  if (cold.empty()) return;

  constexpr double kMostBytes = 16e6;
  const double share =
      std::min(1.0, kMostBytes / PackedRows::bytes_needed(task.training, task.arch));
  const auto rows = std::make_shared<PackedRows>(
      task.training, task.arch,
      std::llround(std::ceil(share * static_cast<double>(task.training.size()))));
  SerializedFit serialized = SerializedFit::of(task);
  serialized.may_be_split = may_be_split;
  serialized.optim.epochs = std::max<Index>(1, serialized.optim.epochs);
  for (const auto& [worker, rank] : cold) {
    SentRows sent = send_rows(worker, task.arch, {rows.get()});
    if (rank == 0) sent.lent[0] = rows;  // It may outlive the job.
    serialized.held = sent.held;
    ask(worker, {Message::Kind::warm_up, 0, 0, pack(serialized), sent.lent},
        [this, worker = worker](const Message& message) {
          const std::lock_guard own(mutex_);
          if (message.kind != Message::Kind::answer) return;
          workers_[worker].state = Worker::State::ready;
          workers_[worker].warm_speed = message.read<double>();
          ++version_;
        });
  }
}

void Coordinator::hear(int rank, Transport::Event event, std::string_view text) {
  if (event != Transport::Event::message)
    return lose(rank,
                event == Transport::Event::left ? "it has left the job" : "it does not answer");
  try {
    std::vector<Message> messages;
    unpack(text, messages);
    hear(rank, messages);
  } catch (const std::exception& error) {
    lose(rank, error.what());
  }
}

void Coordinator::hear(int rank, const std::vector<Message>& messages) {
  for (const Message& message : messages) {
    if (message.kind == Message::Kind::failed && message.id == job_)
      return lose(rank, message.read<std::string>());
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Reply> reply = note(rank, message);
    lock.unlock();
    if (reply) (*reply)(message);
  }
  spread_news();
}

std::shared_ptr<Coordinator::Reply> Coordinator::note(int rank, const Message& message) {
  using enum Message::Kind;
  if (message.kind == joined && message.id == job_) {
    std::vector<WorkerInfo> infos;
    bool seeks = false;
    unpack(message.body, infos, seeks);
    if (seeks) seeks_cards_ = true;
    for (const WorkerInfo& info : infos) add_worker(rank, info);
    joined_.notify_all();
  }
  if (workers_of_[rank].empty()) return nullptr;
  if (message.kind == worker) add_worker(rank, message.read<WorkerInfo>());
  if (message.kind == problem)
    control_.meter.notices.add(said_by(rank, "a GPU could not be used: " + message.body));
  if (message.kind == heartbeat)
    workers_[workers_of_[rank].at(message.worker)].account.busy_seconds = message.read<double>();
  if (message.kind == stop) control_.meter.stop = true;

  const auto request = requests_.find(message.id);
  if (request == requests_.end()) return nullptr;
  std::shared_ptr<Reply> reply = request->second.reply;
  if (message.kind == failed) note_failure(rank, message, request->second.worker);
  if (message.kind == failed || message.kind == answer) requests_.erase(request);
  return reply;
}

void Coordinator::add_worker(int rank, const WorkerInfo& info) {
  workers_.push_back({info,
                      rank,
                      std::ssize(workers_of_[rank]),
                      info.is_gpu ? Worker::State::cold : Worker::State::ready,
                      0,
                      {info.name, rank}});
  workers_of_[rank].push_back(std::ssize(workers_) - 1);
  own_busy_.push_back(0);
  if (info.is_gpu) has_cold_worker_ = true;
  ++version_;
}

void Coordinator::note_failure(int rank, const Message& message, Index worker) {
  std::string text;
  bool by_device = false;
  unpack(message.body, text, by_device);
  if (!by_device) return fail_job(std::make_exception_ptr(Error(said_by(rank, text))));
  Worker& own = workers_[worker];
  if (std::exchange(own.state, Worker::State::failed) == Worker::State::failed) return;
  ++version_;
  if (std::ranges::count(workers_, Worker::State::failed, &Worker::state) == std::ssize(workers_))
    return fail_job(std::make_exception_ptr(DeviceError(said_by(rank, text))));
  control_.meter.notices.add(said_by(
      rank, fmt::format("{} failed, and other devices did its work: {}", own.info.name, text)));
}

void Coordinator::fail_job(std::exception_ptr failure) {
  if (!failure_) failure_ = std::move(failure);
  has_failed_ = true;
  joined_.notify_all();
}

void Coordinator::lose(int rank, const std::string& text) {
  std::vector<std::shared_ptr<Reply>> replies;
  std::unique_lock lock(mutex_);
  fail_job(std::make_exception_ptr(Error(said_by(rank, text))));
  for (const Index worker : workers_of_[rank]) workers_[worker].state = Worker::State::failed;
  ++version_;
  std::erase_if(requests_, [&](const auto& request) {
    const bool is_its = workers_[request.second.worker].rank == rank;
    if (is_its) replies.push_back(request.second.reply);
    return is_its;
  });
  lock.unlock();
  for (const auto& reply : replies) (*reply)({Message::Kind::failed});
  spread_news();
}

void Coordinator::credit(Index worker, double work, Index nets, double busy_seconds) {
  const std::lock_guard lock(mutex_);
  workers_[worker].account.work += work;
  workers_[worker].account.nets += nets;
  own_busy_[worker] += busy_seconds;
}

void Coordinator::credit(Index worker, const ProgressReport& progress) {
  credit(worker, static_cast<double>(progress.work));
  control_.work += progress.work;
  control_.meter.rows += progress.rows;
}

std::vector<WorkerStats> Coordinator::accounts() const {
  const std::lock_guard lock(mutex_);
  const double seconds = clock_.seconds();
  std::vector<WorkerStats> accounts;
  for (const std::vector<Index>& own : workers_of_) {
    for (const Index worker : own) {
      WorkerStats& account = accounts.emplace_back(workers_[worker].account);
      account.busy_seconds = std::min(seconds, account.busy_seconds + own_busy_[worker]);
      account.idle_seconds = seconds - account.busy_seconds;
    }
  }
  return accounts;
}

}  // namespace shoal
