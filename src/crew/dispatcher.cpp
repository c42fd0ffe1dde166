#include "crew/dispatcher.h"

#include "crew/recaller.h"
#include "crew/work.h"

namespace shoal {

/// One net, on its fiber's stack. As a Minder it only hands on its latest state.
struct Dispatcher::Ticket final : Minder {
  Ticket(const FitTask& task, FiberPool& pool) : task(task), saved(task.state()), bell(pool) {}

  [[nodiscard]] std::string_view state() const override { return saved; }
  bool wants_state() override { return false; }
  void keep(std::string /*state*/) override {}

  /// Brings the job's meter up to that share of the net.
  void show(double share, Meter& meter) {
    const auto done = static_cast<Index>(share * static_cast<double>(task.meter_share));
    if (done > shown) meter.done += done - std::exchange(shown, done);
  }

  const FitTask& task;
  std::string saved;
  FiberPool::Bell bell;
  Index number = 0;
  Index shown = 0;

  // While it has a lane:
  std::optional<Index> lane;
  Index request = 0;  ///< 0 until it is sent.
  bool is_recalled = false;
  std::optional<Letter> last_letter;
};

/// Minds a net that is trained in place.
class Dispatcher::Stopgap final : public Recaller {
 public:
  Stopgap(Dispatcher& dispatcher, Ticket& ticket)
      : Recaller(ticket.task.minder, ticket.saved), dispatcher_(dispatcher), ticket_(ticket) {}

  bool recalls() override {
    if (dispatcher_.crew_.has_cold_lane()) dispatcher_.crew_.rehearse(ticket_.task);
    return is_recalled = !dispatcher_.is_alone_;
  }

 private:
  Dispatcher& dispatcher_;
  Ticket& ticket_;
};

Dispatcher::Dispatcher(Crew& crew, FiberPool& pool, Device& home)
    : crew_(crew),
      pool_(pool),
      home_(home),
      control_(crew.control()),
      home_is_first_lane_(!crew.lanes().front().info.is_gpu) {
  const auto news = [this] {
    const std::lock_guard lock(mutex_);
    review();
  };
  news();
  crew.on_news(news);
}

Dispatcher::~Dispatcher() {
  crew_.on_news(nullptr);
}

int Dispatcher::width() const {
  // Each fiber takes two of a process's 65,530 mappings.
  constexpr Index kMost = 16'384;
  Index width = crew_.seeks_cards() ? 4096 : 0;
  for (const Crew::Lane& lane : crew_.lanes())
    width += lane.info.slots * (lane.info.is_gpu ? 2 : 64);
  return static_cast<int>(std::min(width, kMost));
}

void Dispatcher::set_net_bytes(double bytes) {
  const std::lock_guard lock(mutex_);
  net_bytes_ = bytes;  // No GPU is ready yet.
}

Fit Dispatcher::fit(const FitTask& task, std::optional<Index> prefers) {
  Ticket ticket(task, pool_);
  if (is_alone_ && !prefers) {
    if (std::optional<Fit> result = fit_in_place(ticket)) return std::move(*result);
  }
  std::unique_lock lock(mutex_);
  ticket.number = ++last_ticket_;
  tickets_[ticket.number] = &ticket;
  follow_lanes();
  allotter_.add(ticket.number, work_of(task), !crew_.can_travel(task), prefers);
  const auto leave = [&] {
    if (!lock) lock.lock();
    allotter_.remove(ticket.number, clock_.seconds());
    tickets_.erase(ticket.number);
    review();
    lock.unlock();
  };

  std::optional<Fit> result;
  try {
    for (review(); !result && !is_draining_; review()) {
      if (!ticket.lane) {
        lock.unlock();
        ticket.bell.wait();
        lock.lock();
        continue;
      }
      const Letter letter = travel(ticket, lock);
      Fit reached = letter.kind == Letter::Kind::answer ? letter.read<Fit>() : Fit();
      const auto halted = control_.halt();
      if (!reached.outcome.was_stopped()) {
        crew_.credit(*ticket.lane, 0, 1);
        result = std::move(reached);
        break;
      }
      if (halted && reached.outcome.status != Status::not_started) {
        reached.outcome.status = *halted;
        result = std::move(reached);
        break;
      }
      ticket.lane.reset();
      ticket.is_recalled = false;
      allotter_.requeue(ticket.number, clock_.seconds());
    }
  } catch (...) {
    leave();
    throw;
  }
  leave();
  crew_.check();
  if (!result) result = finish_at_home(ticket);
  ticket.show(1, control_.meter);
  return std::move(*result);
}

std::optional<Fit> Dispatcher::fit_in_place(Ticket& ticket) {
  // It will not sleep, so any other fibers of its thread go first.
  ticket.bell.ring();
  ticket.bell.wait();
  Stopgap stopgap(*this, ticket);
  FitTask task = ticket.task;
  task.minder = &stopgap;
  const Stopwatch watch;
  Fit result = shoal::fit(home_, pool_, task, control_);
  const double share = static_cast<double>(result.outcome.epochs) /
                       static_cast<double>(std::max<Index>(1, task.recipe.epochs));
  crew_.credit(0, share * work_of(task), result.outcome.was_stopped() ? 0 : 1,
               watch.seconds() / pool_.size());
  return stopgap.is_recalled ? std::nullopt : std::optional(std::move(result));
}

Letter Dispatcher::travel(Ticket& ticket, std::unique_lock<std::mutex>& lock) {
  const FitTask& task = ticket.task;
  const Index lane = *ticket.lane;
  lock.unlock();
  Crew::Shipment shipment =
      crew_.ship(lane, task.plan, {&task.training, task.validation, task.watched});
  Parcel parcel = Parcel::of(task);
  parcel.state = ticket.saved;
  parcel.held = shipment.held;
  Letter request{Letter::Kind::fit, 0, 0, pack(std::exchange(parcel, {})), shipment.lent};
  lock.lock();
  if (ticket.is_recalled) return {Letter::Kind::failed};
  ticket.request = crew_.ask(lane, std::move(request),
                             [this, &ticket](const Letter& letter) { hear(ticket, letter); });
  while (ticket.request != 0) {
    lock.unlock();
    ticket.bell.wait();
    lock.lock();
  }
  return std::exchange(ticket.last_letter, {}).value_or(Letter{Letter::Kind::failed});
}

void Dispatcher::hear(Ticket& ticket, const Letter& letter) {
  const std::lock_guard lock(mutex_);
  if (letter.kind == Letter::Kind::progress) {
    const auto stride = letter.read<Stride>();
    allotter_.report(ticket.number, static_cast<double>(stride.work), stride.share,
                     clock_.seconds());
    crew_.credit(*ticket.lane, stride);
    ticket.show(stride.share, control_.meter);
    if (stride.epoch == 0) return;
    control_.meter.epoch = stride.epoch;
    control_.meter.loss = stride.loss;
  } else if (letter.kind == Letter::Kind::state) {
    ticket.saved = letter.body;
    if (ticket.task.minder != nullptr) ticket.task.minder->keep(letter.body);
  } else {
    ticket.last_letter = letter;
    ticket.request = 0;
    ticket.bell.ring();
  }
}

Fit Dispatcher::finish_at_home(Ticket& ticket) {
  FitTask task = ticket.task;
  task.minder = &ticket;
  task.meter_share = 0;
  return shoal::fit(home_, pool_, task, control_);
}

void Dispatcher::recall(Ticket& ticket) {
  if (!std::exchange(ticket.is_recalled, true) && ticket.request != 0)
    crew_.tell(*ticket.lane, Letter::Kind::recall, ticket.request);
}

void Dispatcher::follow_lanes() {
  if (version_ == crew_.version()) return;
  version_ = crew_.version();
  bool has_local = false;
  Index number = 0;
  for (const Crew::Lane& lane : crew_.lanes()) {
    using enum Crew::Lane::State;
    auto slots = static_cast<double>(lane.info.slots);
    if (lane.info.memory > 0 && net_bytes_ > 0)
      slots = std::clamp(lane.info.memory / 8 / net_bytes_, 1.0, slots);
    if (lane.state == ready)
      allotter_.open_lane(
          number, {std::llround(slots), lane.rank == 0, lane.info.is_gpu, lane.rehearsed_pace});
    if (lane.state == failed) allotter_.close_lane(number);
    has_local = has_local || (lane.rank == 0 && lane.state != failed);
    ++number;
  }
  if (!has_local) allotter_.let_all_travel();
}

void Dispatcher::review() {
  follow_lanes();
  is_alone_ = home_is_first_lane_ && allotter_.has_only_first_lane(clock_.seconds());
  if (is_draining_ || tickets_.empty()) return;
  if (control_.halt() || crew_.has_failed()) {
    is_draining_ = true;
    for (const auto& [number, ticket] : tickets_) {
      recall(*ticket);
      ticket->bell.ring();
    }
    return;
  }
  if (crew_.has_cold_lane()) crew_.rehearse(tickets_.begin()->second->task);

  const double now = clock_.seconds();
  for (const Allotter::Order& order : allotter_.allot(now)) {
    Ticket& ticket = *tickets_.at(order.net);
    if (order.recalls) {
      recall(ticket);
      continue;
    }
    ticket.lane = order.lane;
    ticket.bell.ring();
  }

  constexpr double kPollSeconds = 0.02;
  if (now - polled_at_ < kPollSeconds) return;
  polled_at_ = now;
  for (const auto& [number, ticket] : tickets_) {
    if (ticket->request != 0 && ticket->task.minder != nullptr &&
        ticket->task.minder->wants_state())
      crew_.tell(*ticket->lane, Letter::Kind::save, ticket->request);
  }
}

}  // namespace shoal
