#include "crew/partners.h"

namespace shoal {

Partners::Partners(Crew& crew, const FitTask& task, const Recipe& recipe, Suits suits)
    : crew_(crew), task_(task), recipe_(recipe), suits_(std::move(suits)) {}

Partners::~Partners() {
  settle();
  for (const auto& [lane, invitation] : invited_)
    crew_.tell(lane, Letter::Kind::release, invitation.first);
}

void Partners::invite() {
  const std::lock_guard inviting(inviting_);
  if (version_ == crew_.version()) return;
  version_ = crew_.version();
  crew_.rehearse(task_);
  const std::vector<Crew::Lane> lanes = crew_.lanes();
  for (Index number = 0; number < std::ssize(lanes); ++number) {
    const Crew::Lane& lane = lanes[number];
    if (lane.state == Crew::Lane::State::failed) {
      const std::lock_guard lock(books_->mutex);
      std::erase_if(books_->present, [&](const Partner& own) { return own.lane == number; });
    }
    if (lane.state != Crew::Lane::State::ready || invited_.contains(number) ||
        !suits_(number, lane) || (lane.rank != 0 && !crew_.can_travel(task_)))
      continue;
    Crew::Shipment shipment = crew_.ship(number, task_.plan, {&task_.training});
    Parcel parcel = Parcel::of(task_);
    parcel.recipe = recipe_;
    parcel.held = shipment.held;
    // Only a lane that borrows the rows must be waited for.
    const Index borrows = lane.rank == 0 ? 1 : 0;
    const std::lock_guard lock(books_->mutex);
    const Index id =
        crew_.ask(number, {Letter::Kind::engage, 0, 0, pack(parcel), shipment.lent},
                  [books = books_, number, info = lane.info, borrows](const Letter& letter) {
                    const std::lock_guard own(books->mutex);
                    if (letter.kind == Letter::Kind::answer)
                      books->present.push_back({number, info.slots, info.is_gpu, letter.id});
                    books->open -= borrows;
                    books->settled.notify_all();
                  });
    if (id != 0) books_->open += borrows;
    invited_[number] = {id, std::move(shipment)};
  }
}

std::vector<Partners::Partner> Partners::present() {
  crew_.check();
  invite();
  const std::lock_guard lock(books_->mutex);
  return books_->present;
}

void Partners::await_one() {
  const auto may_come = [&](const Crew::Lane& lane) {
    return lane.rank == 0 && lane.state != Crew::Lane::State::failed;
  };
  while (present().empty() && !crew_.control().halt() &&
         std::ranges::any_of(crew_.lanes(), may_come))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool Partners::ask(const Partner& partner, Letter::Kind kind, const std::string& body, double work,
                   std::function<void(const Letter*)> then, const RowSource* rows) {
  Letter request{kind, 0, 0, pack(partner.engagement) + body};
  request.rows[0] = {std::shared_ptr<void>(), rows};
  const std::lock_guard lock(books_->mutex);
  const auto reply = [&crew = crew_, books = books_, lane = partner.lane, work,
                      then = std::move(then)](const Letter& letter) {
    const bool is_done = letter.kind == Letter::Kind::answer;
    if (is_done) crew.credit(lane, work);
    then(is_done ? &letter : nullptr);
    const std::lock_guard own(books->mutex);
    --books->open;
    books->settled.notify_all();
  };
  if (crew_.ask(partner.lane, std::move(request), reply) == 0) return false;
  ++books_->open;
  return true;
}

void Partners::settle() {
  std::unique_lock lock(books_->mutex);
  books_->settled.wait(lock, [&] { return books_->open == 0; });
}

}  // namespace shoal
