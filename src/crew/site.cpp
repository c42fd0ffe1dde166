#include "crew/site.h"

#include "base/stragglers.h"
#include "crew/packed_rows.h"

namespace shoal {

Site::Site(Roster roster, bool seeks_cards, Index id, double pulse_seconds, Sink sink)
    : roster_(std::move(roster)), sink_(std::move(sink)) {
  std::vector<LaneInfo> infos;
  infos.reserve(roster_.lanes.size());
  for (const LaneSpec& spec : roster_.lanes)
    infos.push_back(shops_.emplace_back(std::make_unique<Workshop>(spec))->info());
  seeks_cards = seeks_cards && roster_.find_cards;
  tell({Letter::Kind::joined, 0, id, pack(infos, seeks_cards)});
  clerk_ = std::thread([this, pulse_seconds] { keep_telling(pulse_seconds); });
  if (!seeks_cards) return;
  ++held_up_;
  seeker_ = std::thread([this] {
    open_cards();
    --held_up_;
  });
}

void Site::Closer::operator()(Site* site) const {
  {
    const std::lock_guard lock(site->outbox_mutex_);
    site->is_closed_ = true;
  }
  site->posted_.notify_one();
  site->clerk_.join();
  {
    const std::lock_guard lock(site->mutex_);
    for (const auto& [id, placement] : site->placements_) placement->recall();
  }
  if (site->held_up_ > 0) return leave_behind([site] { delete site; });
  delete site;
}

Site::~Site() {
  if (seeker_.joinable()) seeker_.join();
  {
    const std::lock_guard lock(mutex_);
    engagements_.clear();  // They must go before their devices.
  }
  shops_.clear();
}

void Site::open_cards() {
  std::string problem;
  std::vector<LaneSpec> cards;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      problem = error.what();
    }
    if (!problem.empty()) tell({Letter::Kind::problem, 0, 0, std::exchange(problem, {})});
  };
  attempt([&] { cards = roster_.find_cards(problem); });
  for (const LaneSpec& card : cards) {
    attempt([&] {
      auto shop = std::make_unique<Workshop>(card);
      const std::lock_guard lock(mutex_);
      tell({Letter::Kind::lane, std::ssize(shops_), 0, pack(shop->info())});
      shops_.push_back(std::move(shop));
    });
  }
}

void Site::tell(Letter letter) {
  {
    const std::lock_guard lock(outbox_mutex_);
    outbox_.push_back(std::move(letter));
  }
  posted_.notify_one();
}

void Site::keep_telling(double pulse_seconds) {
  ask_for_quick_turns();
  for (Stopwatch since_pulse;;) {
    std::unique_lock lock(outbox_mutex_);
    posted_.wait_for(lock, std::chrono::duration<double>(pulse_seconds - since_pulse.seconds()),
                     [&] { return is_closed_ || !outbox_.empty(); });
    if (is_closed_) return;
    if (since_pulse.seconds() >= pulse_seconds) {
      since_pulse = {};
      lock.unlock();
      pulse();
      lock.lock();
    }
    std::vector<Letter> letters = std::exchange(outbox_, {});
    lock.unlock();
    sink_(std::move(letters));
  }
}

void Site::pulse() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, placement] : placements_) placement->report();
  told_busy_.resize(shops_.size());
  for (Index lane = 0; lane < std::ssize(shops_); ++lane) {
    const double busy = shops_[lane]->busy_seconds();
    if (busy != std::exchange(told_busy_[lane], busy))
      tell({Letter::Kind::pulse, lane, 0, pack(busy)});
  }
}

void Site::take(Letter letter) {
  using enum Letter::Kind;
  std::shared_ptr<PackedRows> rows;
  if (letter.kind == hold) unpack(letter.body, *(rows = std::make_shared<PackedRows>()));
  const std::lock_guard lock(mutex_);
  switch (letter.kind) {
    case hold:
      rows_[letter.id] = std::move(rows);
      return;
    case release:
      rows_.erase(letter.id);
      engagements_.erase(letter.id);
      return;
    case rehearse:
    case fit:
      return place(letter);
    case Letter::Kind::engage:
      return Site::engage(letter);
    case score:
    case slice:
    case stint:
      return help(std::move(letter));
    default:
      return nudge(letter);
  }
}

NetRows Site::rows_of(const Letter& letter, const Parcel& parcel) {
  NetRows rows = letter.rows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (parcel.held[i] != 0) rows[i] = rows_.at(parcel.held[i]);
  }
  return rows;
}

void Site::answer(Index lane, Index id, const std::function<std::string()>& errand) {
  const auto refuse = [&](const std::string& message, bool by_device) {
    tell({Letter::Kind::failed, lane, id, pack(message, by_device)});
  };
  try {
    tell({Letter::Kind::answer, lane, id, errand()});
  } catch (const DeviceError& error) {
    refuse(error.what(), true);
  } catch (const std::bad_alloc&) {
    refuse("out of memory; use less data at a time, or a smaller model", false);
  } catch (const std::exception& error) {
    refuse(error.what(), false);
  }
}

void Site::place(const Letter& letter) {
  auto parcel = letter.read<Parcel>();
  const NetRows rows = rows_of(letter, parcel);
  const auto placement =
      std::make_shared<Placement>(letter, [this](Letter own) { tell(std::move(own)); });
  placements_[letter.id] = placement;
  const bool is_real = letter.kind == Letter::Kind::fit;
  held_up_ += is_real ? 0 : 1;
  Workshop& shop = *shops_.at(letter.lane);
  auto errand = [=, this, &shop, id = letter.id, parcel = std::move(parcel)]() mutable {
    if (!placement->claim()) return;
    answer(placement->lane(), id, [&] {
      return is_real ? pack(placement->fit(shop, std::move(parcel), rows))
                     : pack(placement->rehearse(shop, std::move(parcel), rows));
    });
    held_up_ -= is_real ? 0 : 1;
    const std::lock_guard lock(mutex_);
    placements_.erase(id);
  };
  shop.post(std::move(errand), is_real);
}

void Site::nudge(const Letter& letter) {
  const auto found = placements_.find(letter.id);
  if (found == placements_.end()) return;  // It has ended meanwhile.
  Placement& placement = *found->second;
  if (letter.kind == Letter::Kind::save) return placement.ask_for_state();
  if (letter.kind == Letter::Kind::migrant) return placement.welcome(letter.read<Migrant>());
  if (!placement.claim()) return placement.recall();
  tell({Letter::Kind::answer, letter.lane, letter.id, pack(Fit())});
  placements_.erase(found);
}

void Site::engage(const Letter& letter) {
  auto parcel = letter.read<Parcel>();
  const NetRows rows = rows_of(letter, parcel);
  engagements_[letter.id] = nullptr;
  Workshop& shop = *shops_.at(letter.lane);
  auto errand = [this, &shop, rows, lane = letter.lane, id = letter.id,
                 parcel = std::move(parcel)]() mutable {
    answer(lane, id, [&] {
      auto engagement = std::make_shared<Engagement>(shop.device(), std::move(parcel), rows[0]);
      const std::lock_guard lock(mutex_);
      if (engagements_.contains(id)) engagements_[id] = std::move(engagement);
      return std::string();
    });
  };
  shop.post(std::move(errand), false);
}

void Site::help(Letter letter) {
  Workshop& shop = *shops_.at(letter.lane);
  auto engagement = engagements_.at(letter.read<Index>());
  shop.post(
      [this, engagement = std::move(engagement), letter = std::move(letter)] {
        answer(letter.lane, letter.id, [&] { return engagement->answer(letter); });
      },
      true);
}

}  // namespace shoal
