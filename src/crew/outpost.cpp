#include "crew/outpost.h"

#include "crew/site.h"

namespace shoal {
namespace {

class Outpost {
 public:
  Outpost(Wire& wire, const std::function<Roster()>& roster) : wire_(wire), roster_(roster) {
    wire.listen([this](int /*rank*/, Wire::Event event, std::string message) {
      {
        const std::lock_guard lock(mutex_);
        inbox_.emplace_back(event, std::move(message));
      }
      arrived_.notify_one();
    });
  }
  ~Outpost() { wire_.listen(nullptr); }

  void run(const std::function<bool()>& is_stopped) {
    while (true) {
      std::unique_lock lock(mutex_);
      arrived_.wait_for(lock, std::chrono::milliseconds(20), [&] { return !inbox_.empty(); });
      auto inbox = std::exchange(inbox_, {});
      lock.unlock();
      for (auto& [event, message] : inbox) {
        if (event == Wire::Event::left) return;
        if (event == Wire::Event::lost) fail("rank 0, which leads the job, does not answer");
        take(std::move(message));
      }
      if (site_ && !has_stopped_ && is_stopped()) {
        has_stopped_ = true;
        tell({{Letter::Kind::stop}});
      }
    }
  }

 private:
  void take(std::string message) {
    try {
      Letter letter;
      unpack(std::exchange(message, {}), letter);
      if (letter.is_awaited()) wire_.hurry();
      if (letter.kind == Letter::Kind::begin) return begin(letter);
      if (letter.kind == Letter::Kind::finish) site_.reset();
      if (site_) site_->take(std::move(letter));
    } catch (const std::exception& error) {
      site_.reset();
      tell({{Letter::Kind::failed, 0, job_, pack(std::string(error.what()), false)}});
    }
  }

  void begin(const Letter& letter) {
    job_ = letter.id;
    has_stopped_ = false;
    std::string label;
    double pulse_seconds = 0;
    bool seeks_cards = false;
    unpack(letter.body, label, pulse_seconds, seeks_cards);
    if (label != wire_.label) {
      fail(
          "it runs {}, and rank 0 {}. All ranks work on one job; to give each a job of its own, "
          "set SHOAL_CLUSTER=off",
          wire_.label, label);
    }
    site_ = Site::open(roster_(), seeks_cards, job_, pulse_seconds,
                       [this](const std::vector<Letter>& letters) { tell(letters); });
  }

  void tell(const std::vector<Letter>& letters) {
    if (!letters.empty()) wire_.send(0, std::make_shared<std::string>(pack(letters)));
  }

  Wire& wire_;
  const std::function<Roster()>& roster_;
  Index job_ = 0;
  bool has_stopped_ = false;
  Site::Owner site_;

  std::mutex mutex_;  ///< For the rest.
  std::condition_variable arrived_;
  std::vector<std::pair<Wire::Event, std::string>> inbox_;
};

}  // namespace

void serve_lead(Wire& wire, const std::function<Roster()>& roster,
                const std::function<bool()>& is_stopped) {
  Outpost(wire, roster).run(is_stopped);
}

}  // namespace shoal
