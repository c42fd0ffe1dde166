#include "crew/crew.h"

#include <set>

#include "crew/packed_rows.h"

namespace shoal {
namespace {

/// Ids stay apart across the jobs of a process.
Index next_job_id() {
  static std::atomic<Index> jobs{0};
  return ++jobs << 40;
}

std::string said_by(int rank, const std::string& message) {
  return rank == 0 ? message : fmt::format("rank {}: {}", rank, message);
}

}  // namespace

/// Rows that other processes hold.
struct Crew::Cargo {
  Cargo(Crew& crew, const RowSource* source) : crew(crew), source(source) {}
  ~Cargo() {
    for (const int rank : ranks) crew.notify(rank, {Letter::Kind::release, 0, id});
    const std::lock_guard lock(crew.mutex_);
    const auto own = crew.cargo_.find(source);
    if (own != crew.cargo_.end() && own->second.expired()) crew.cargo_.erase(own);
  }

  Crew& crew;
  const RowSource* source;
  Index id = ++crew.last_id_;
  std::mutex mutex;  ///< For the rest.
  std::set<int> ranks;
  std::weak_ptr<const std::string> message;  ///< While it is on its way to some rank.
};

Crew::Crew(Roster roster, bool seeks_cards, Wire* wire, JobControl& control)
    : wire_(wire),
      control_(control),
      job_(next_job_id()),
      last_id_(job_),
      lanes_of_(wire != nullptr ? wire->place.ranks : 1) {
  const auto await = [&](auto ranks) {
    std::unique_lock lock(mutex_);
    joined_.wait(lock, [&] { return failure_ || std::ranges::none_of(ranks, std::ranges::empty); });
  };
  site_ = Site::open(std::move(roster), seeks_cards, job_, 0.01,
                     [this](const std::vector<Letter>& letters) { hear(0, letters); });
  await(std::span(lanes_of_).first(1));  // Its own lanes come first.
  if (wire == nullptr) return;
  wire->listen([this](int rank, Wire::Event event, const std::string& message) {
    hear(rank, event, message);
  });
  // However many ranks there are, the lead gets under a thousand pulses a second.
  const double pulse_seconds = 0.02 * static_cast<double>(ceil_div(wire->place.ranks, 16));
  for (int rank = 1; rank < wire->place.ranks; ++rank)
    send(rank, {Letter::Kind::begin, 0, job_, pack(wire->label, pulse_seconds, seeks_cards)});
  await(std::span(lanes_of_));
  if (has_failed_) close();
  check();
}

Crew::~Crew() {
  close();
}

void Crew::close() {
  if (wire_ != nullptr) wire_->listen(nullptr);
  for (int rank = 1; rank < std::ssize(lanes_of_); ++rank) notify(rank, {Letter::Kind::finish});
  site_.reset();
}

void Crew::on_news(std::function<void()> news) {
  const std::lock_guard lock(news_mutex_);
  news_ = std::move(news);
}

void Crew::spread_news() {
  const std::lock_guard lock(news_mutex_);
  if (news_) news_();
}

std::vector<Crew::Lane> Crew::lanes() const {
  const std::lock_guard lock(mutex_);
  return lanes_;
}

void Crew::check() const {
  if (!has_failed_) return;
  const std::lock_guard lock(mutex_);
  std::rethrow_exception(failure_);
}

void Crew::send(int rank, Letter letter) {
  if (rank == 0) return site_->take(std::move(letter));
  if (letter.is_awaited()) wire_->hurry();
  wire_->send(rank, std::make_shared<std::string>(pack(letter)));
}

void Crew::notify(int rank, Letter letter) {
  try {
    send(rank, std::move(letter));
  } catch (...) {
    const std::lock_guard lock(mutex_);
    fail_job(std::current_exception());
  }
}

Index Crew::ask(Index lane, Letter request, Reply reply) {
  std::unique_lock lock(mutex_);
  const Lane& own = lanes_[lane];
  if (own.state == Lane::State::failed) return 0;
  const int rank = own.rank;
  const Index id = request.id = ++last_id_;
  request.lane = own.number;
  requests_.emplace(id, Request{lane, std::make_shared<Reply>(std::move(reply))});
  lock.unlock();
  send(rank, std::move(request));
  return id;
}

void Crew::tell(Index lane, Letter::Kind kind, Index id, std::string body) {
  std::unique_lock lock(mutex_);
  const int rank = lanes_[lane].rank;
  Letter letter{kind, lanes_[lane].number, id, std::move(body)};
  lock.unlock();
  notify(rank, std::move(letter));
}

bool Crew::can_travel(const FitTask& task) const {
  return PackedRows::bytes_needed(task.training, task.plan) <= most_packed_bytes_;
}

Crew::Shipment Crew::ship(Index lane, const Plan& plan,
                          const std::array<const RowSource*, 3>& rows) {
  Shipment shipment;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == nullptr) continue;
    std::unique_lock lock(mutex_);
    const int rank = lanes_[lane].rank;
    if (rank == 0) {
      shipment.lent[i] = {std::shared_ptr<void>(), rows[i]};
      continue;
    }
    std::shared_ptr<Cargo> cargo = cargo_[rows[i]].lock();
    if (!cargo) cargo_[rows[i]] = cargo = std::make_shared<Cargo>(*this, rows[i]);
    lock.unlock();
    shipment.held[i] = cargo->id;
    shipment.cargo.push_back(cargo);

    const std::lock_guard sending(cargo->mutex);
    if (!cargo->ranks.insert(rank).second) continue;
    std::shared_ptr<const std::string> message = cargo->message.lock();
    if (!message) {
      const Letter hold{Letter::Kind::hold, 0, cargo->id,
                        pack(PackedRows(*rows[i], plan, rows[i]->size()))};
      cargo->message = message = std::make_shared<std::string>(pack(hold));
    }
    wire_->send(rank, std::move(message));
  }
  return shipment;
}

void Crew::rehearse(const FitTask& task) {
  std::vector<std::pair<Index, int>> cold;
  std::unique_lock lock(mutex_);
  for (Index lane = 0; lane < std::ssize(lanes_); ++lane) {
    if (lanes_[lane].state != Lane::State::cold) continue;
    lanes_[lane].state = Lane::State::rehearsing;
    cold.emplace_back(lane, lanes_[lane].rank);
  }
  has_cold_lane_ = false;
  lock.unlock();
  if (cold.empty()) return;

  constexpr double kMostBytes = 16e6;
  const double share =
      std::min(1.0, kMostBytes / PackedRows::bytes_needed(task.training, task.plan));
  const auto rows = std::make_shared<PackedRows>(
      task.training, task.plan,
      std::llround(std::ceil(share * static_cast<double>(task.training.size()))));
  Parcel parcel = Parcel::of(task);
  parcel.recipe.epochs = std::max<Index>(1, parcel.recipe.epochs);
  for (const auto& [lane, rank] : cold) {
    Shipment shipment = ship(lane, task.plan, {rows.get()});
    if (rank == 0) shipment.lent[0] = rows;  // It may outlive the job.
    parcel.held = shipment.held;
    ask(lane, {Letter::Kind::rehearse, 0, 0, pack(parcel), shipment.lent},
        [this, lane = lane](const Letter& letter) {
          const std::lock_guard own(mutex_);
          if (letter.kind != Letter::Kind::answer) return;
          lanes_[lane].state = Lane::State::ready;
          lanes_[lane].rehearsed_pace = letter.read<double>();
          ++version_;
        });
  }
}

void Crew::hear(int rank, Wire::Event event, std::string_view message) {
  if (event != Wire::Event::message)
    return lose(rank, event == Wire::Event::left ? "it has left the job" : "it does not answer");
  try {
    std::vector<Letter> letters;
    unpack(message, letters);
    hear(rank, letters);
  } catch (const std::exception& error) {
    lose(rank, error.what());
  }
}

void Crew::hear(int rank, const std::vector<Letter>& letters) {
  for (const Letter& letter : letters) {
    if (letter.kind == Letter::Kind::failed && letter.id == job_)
      return lose(rank, letter.read<std::string>());
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Reply> reply = note(rank, letter);
    lock.unlock();
    if (reply) (*reply)(letter);
  }
  spread_news();
}

std::shared_ptr<Crew::Reply> Crew::note(int rank, const Letter& letter) {
  using enum Letter::Kind;
  if (letter.kind == joined && letter.id == job_) {
    std::vector<LaneInfo> infos;
    bool seeks = false;
    unpack(letter.body, infos, seeks);
    if (seeks) seeks_cards_ = true;
    for (const LaneInfo& info : infos) add_lane(rank, info);
    joined_.notify_all();
  }
  if (lanes_of_[rank].empty()) return nullptr;
  if (letter.kind == lane) add_lane(rank, letter.read<LaneInfo>());
  if (letter.kind == problem)
    control_.meter.notices.add(said_by(rank, "a GPU could not be used: " + letter.body));
  if (letter.kind == pulse)
    lanes_[lanes_of_[rank].at(letter.lane)].account.busy_seconds = letter.read<double>();
  if (letter.kind == stop) control_.meter.stop = true;

  const auto request = requests_.find(letter.id);
  if (request == requests_.end()) return nullptr;
  std::shared_ptr<Reply> reply = request->second.reply;
  if (letter.kind == failed) note_failure(rank, letter, request->second.lane);
  if (letter.kind == failed || letter.kind == answer) requests_.erase(request);
  return reply;
}

void Crew::add_lane(int rank, const LaneInfo& info) {
  lanes_.push_back({info,
                    rank,
                    std::ssize(lanes_of_[rank]),
                    info.is_gpu ? Lane::State::cold : Lane::State::ready,
                    0,
                    {info.name, rank}});
  lanes_of_[rank].push_back(std::ssize(lanes_) - 1);
  own_busy_.push_back(0);
  if (info.is_gpu) has_cold_lane_ = true;
  ++version_;
}

void Crew::note_failure(int rank, const Letter& letter, Index lane) {
  std::string message;
  bool by_device = false;
  unpack(letter.body, message, by_device);
  if (!by_device) return fail_job(std::make_exception_ptr(Error(said_by(rank, message))));
  Lane& own = lanes_[lane];
  if (std::exchange(own.state, Lane::State::failed) == Lane::State::failed) return;
  ++version_;
  if (std::ranges::count(lanes_, Lane::State::failed, &Lane::state) == std::ssize(lanes_))
    return fail_job(std::make_exception_ptr(DeviceError(said_by(rank, message))));
  control_.meter.notices.add(said_by(
      rank, fmt::format("{} failed, and other devices did its work: {}", own.info.name, message)));
}

void Crew::fail_job(std::exception_ptr failure) {
  if (!failure_) failure_ = std::move(failure);
  has_failed_ = true;
  joined_.notify_all();
}

void Crew::lose(int rank, const std::string& message) {
  std::vector<std::shared_ptr<Reply>> replies;
  std::unique_lock lock(mutex_);
  fail_job(std::make_exception_ptr(Error(said_by(rank, message))));
  for (const Index lane : lanes_of_[rank]) lanes_[lane].state = Lane::State::failed;
  ++version_;
  std::erase_if(requests_, [&](const auto& request) {
    const bool is_its = lanes_[request.second.lane].rank == rank;
    if (is_its) replies.push_back(request.second.reply);
    return is_its;
  });
  lock.unlock();
  for (const auto& reply : replies) (*reply)({Letter::Kind::failed});
  spread_news();
}

void Crew::credit(Index lane, double work, Index nets, double busy_seconds) {
  const std::lock_guard lock(mutex_);
  lanes_[lane].account.work += work;
  lanes_[lane].account.nets += nets;
  own_busy_[lane] += busy_seconds;
}

void Crew::credit(Index lane, const Stride& stride) {
  credit(lane, static_cast<double>(stride.work));
  control_.work += stride.work;
  control_.meter.rows += stride.rows;
}

std::vector<LaneAccount> Crew::accounts() const {
  const std::lock_guard lock(mutex_);
  const double seconds = clock_.seconds();
  std::vector<LaneAccount> accounts;
  for (const std::vector<Index>& own : lanes_of_) {
    for (const Index lane : own) {
      LaneAccount& account = accounts.emplace_back(lanes_[lane].account);
      account.busy_seconds = std::min(seconds, account.busy_seconds + own_busy_[lane]);
      account.idle_seconds = seconds - account.busy_seconds;
    }
  }
  return accounts;
}

}  // namespace shoal
