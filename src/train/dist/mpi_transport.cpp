#include "train/dist/mpi_transport.h"

#include <algorithm>
#include <array>
#include <future>

#include "base/archive.h"
#include "base/fail.h"
#include "base/system.h"

namespace shoal {
namespace {

void check_mpi_start(int status) {
  if (status != 0) fail("MPI did not start; check that the launcher can run other MPI programs");
}

/// Those of all `count` ranks of this machine, each of which calls it.
std::vector<RankResources> gather_resources(const ShoalMpi& mpi, const RankResources& own,
                                            int count) {
  std::string bytes = pack(own);
  const auto size = static_cast<int>(bytes.size());
  std::vector<int> sizes(count);
  check_mpi_start(mpi.gather(reinterpret_cast<const char*>(&size), sizeof size,
                             reinterpret_cast<char*>(sizes.data())));
  bytes.resize(std::ranges::max(sizes));
  std::string all(bytes.size() * count, '\0');
  check_mpi_start(mpi.gather(bytes.data(), static_cast<int>(bytes.size()), all.data()));
  std::vector<RankResources> ranks(count);
  for (int i = 0; i < count; ++i) unpack(std::string_view(all).substr(i * bytes.size()), ranks[i]);
  return ranks;
}

}  // namespace

MpiTransport::MpiTransport(const ShoalMpi& mpi, double patience,
                           const std::function<RankResources()>& resources)
    : mpi_(mpi), patience_(patience) {
  std::promise<std::exception_ptr> opening;
  std::future<std::exception_ptr> opened = opening.get_future();
  thread_ = std::thread([&, opening = std::move(opening)]() mutable {
    try {
      open(resources);
    } catch (...) {
      return opening.set_value(std::current_exception());
    }
    opening.set_value(nullptr);
    run();
  });
  const std::exception_ptr failure = opened.get();
  if (!failure) return;
  thread_.join();
  std::rethrow_exception(failure);
}

void MpiTransport::open(const std::function<RankResources()>& resources) {
  std::array<int, 4> found{};
  check_mpi_start(mpi_.open(found.data()));
  const auto [rank, ranks, local_rank, local_ranks] = found;
  place = {rank, ranks};
  for (int other = 0; other < ranks; ++other) {
    if ((other == 0) != (rank == 0)) peers_[other];
  }
  if (resources && local_ranks > 1)
    place.share = share_of_machine(gather_resources(mpi_, resources(), local_ranks), local_rank);
}

MpiTransport::~MpiTransport() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  posted_.notify_one();
  thread_.join();
}

void MpiTransport::send(int rank, std::shared_ptr<const std::string> message) {
  {
    const std::lock_guard lock(mutex_);
    outbox_.emplace_back(rank, std::move(message));
  }
  posted_.notify_one();
}

void MpiTransport::listen(Listener listener) {
  const std::lock_guard lock(listener_mutex_);
  listener_ = std::move(listener);
  listener_is_new_ = true;
}

void MpiTransport::run() {
  ask_for_short_time_slices();
  Stopwatch quiet;
  Stopwatch unhurried;
  for (Stopwatch round; !is_over();) {
    bool is_busy = take_outbox();
    for (std::size_t i = 0; i <= peers_.size() && start_receiving(); ++i) is_busy = true;
    bool is_moving = false;
    for (auto& [rank, peer] : peers_) {
      is_busy = push(rank, peer) || is_busy;
      is_busy = pull(rank, peer) || is_busy;
      is_moving = is_moving || !peer.outgoing.empty() || !peer.incoming.empty();
    }
    keep_time(std::exchange(round, {}).seconds());
    deliver();
    if (is_busy) {
      quiet = {};
      continue;
    }
    // Each waking takes tens of microseconds from training. A long message moves only while MPI is
    // called.
    if (is_hurried_.exchange(false)) unhurried = {};
    const double nap = is_moving                 ? std::clamp(quiet.seconds() / 2, 5e-5, 2e-4)
                       : unhurried.seconds() < 1 ? std::clamp(quiet.seconds() / 2, 5e-5, 1e-3)
                                                 : 4e-3;
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, std::chrono::duration<double>(nap),
                     [&] { return !outbox_.empty() || is_closing_ != has_said_goodbye_; });
  }
  if (is_whole_) mpi_.close();
}

bool MpiTransport::is_over() const {
  return has_said_goodbye_ && std::ranges::all_of(peers_, [](const auto& own) {
           return own.second.is_lost || (own.second.has_left && own.second.outgoing.empty());
         });
}

bool MpiTransport::take_outbox() {
  // Each piece that arrives is a sign of life, and its size fits an int.
  constexpr std::size_t kPieceBytes = 4 << 20;
  std::unique_lock lock(mutex_);
  const auto outbox = std::exchange(outbox_, {});
  const bool is_closing = is_closing_;
  lock.unlock();
  for (const auto& [rank, message] : outbox) {
    Peer& peer = peers_.at(rank);
    if (peer.is_lost) continue;
    std::string_view rest = *message;
    for (; rest.size() > kPieceBytes; rest.remove_prefix(kPieceBytes))
      peer.outgoing.push_back({kPiece, message, rest.substr(0, kPieceBytes)});
    peer.outgoing.push_back({kLastPiece, message, rest});
  }
  if (is_closing && !std::exchange(has_said_goodbye_, true)) {
    for (auto& [rank, peer] : peers_) {
      if (!peer.is_lost) peer.outgoing.push_back({is_whole_ ? kGoodbye : kGiveUp});
    }
  }
  return !outbox.empty();
}

bool MpiTransport::push(int rank, Peer& peer) {
  constexpr std::size_t kMostUnderWay = 16;
  if (peer.is_lost) return false;
  for (std::size_t i = 0; i < std::min(kMostUnderWay, peer.outgoing.size()); ++i) {
    Outgoing& piece = peer.outgoing[i];
    if (piece.request != nullptr) continue;
    piece.request =
        mpi_.send(rank, piece.tag, piece.bytes.data(), static_cast<int>(piece.bytes.size()));
    if (piece.request != nullptr) continue;
    lose(rank, peer);
    return true;
  }
  bool has_sent = false;
  while (!peer.outgoing.empty() && peer.outgoing.front().request != nullptr) {
    const int state = mpi_.test(peer.outgoing.front().request);
    if (state < 0) lose(rank, peer);
    if (state <= 0) break;
    peer.outgoing.pop_front();
    has_sent = true;
  }
  return has_sent;
}

bool MpiTransport::start_receiving() {
  int rank = 0;
  int tag = 0;
  int size = 0;
  const int found = mpi_.probe(&rank, &tag, &size);
  if (found < 0) {
    for (auto& [other, peer] : peers_) lose(other, peer);
  }
  if (found <= 0) return false;
  auto bytes = std::make_unique<std::string>(size, '\0');
  void* request = mpi_.receive(rank, tag, bytes->data(), size);
  Peer& peer = peers_[rank];
  peer.incoming.push_back({static_cast<Tag>(tag), std::move(bytes), request});
  if (request == nullptr) lose(rank, peer);
  return true;
}

bool MpiTransport::pull(int rank, Peer& peer) {
  bool has_received = false;
  while (!peer.is_lost && !peer.incoming.empty()) {
    Incoming& piece = peer.incoming.front();
    const int state = mpi_.test(piece.request);
    if (state < 0) lose(rank, peer);
    if (state <= 0) break;
    if (peer.message.empty()) peer.message.swap(*piece.bytes);
    peer.message += *piece.bytes;
    if (piece.tag == kLastPiece)
      news_.push_back({rank, Event::message, std::exchange(peer.message, {})});
    if (piece.tag >= kGoodbye) {
      peer.has_left = true;
      is_whole_ = is_whole_ && piece.tag == kGoodbye;
      news_.push_back({rank, Event::left, {}});
    }
    peer.silence = 0;
    peer.incoming.pop_front();
    has_received = true;
  }
  return has_received;
}

void MpiTransport::keep_time(double seconds) {
  // A job that is suspended as a whole has lost nobody.
  seconds = std::min(seconds, patience_ / 10);
  const bool beats = (since_heartbeat_ += seconds) >= patience_ / 30;
  if (beats) since_heartbeat_ = 0;
  for (auto& [rank, peer] : peers_) {
    if (peer.is_lost) continue;
    if (beats && !has_said_goodbye_ && peer.outgoing.empty()) peer.outgoing.push_back({kHeartbeat});
    const bool is_due = !peer.has_left || has_said_goodbye_;
    if (is_due && (peer.silence += seconds) > patience_) lose(rank, peer);
  }
}

void MpiTransport::lose(int rank, Peer& peer) {
  // Its buffers stay, since MPI may still use them.
  if (!std::exchange(peer.is_lost, true)) news_.push_back({rank, Event::lost, {}});
  is_whole_ = false;
}

void MpiTransport::deliver() {
  const std::lock_guard lock(listener_mutex_);
  if (!listener_) return;
  for (News& news : std::exchange(news_, {}))
    listener_(news.rank, news.event, std::move(news.message));
  if (!std::exchange(listener_is_new_, false)) return;
  for (const auto& [rank, peer] : peers_) {
    if (peer.is_lost || peer.has_left)
      listener_(rank, peer.is_lost ? Event::lost : Event::left, {});
  }
}

}  // namespace shoal
