#include "crew/solo.h"

#include "crew/async_net.h"
#include "crew/dealer.h"
#include "crew/gang.h"
#include "crew/islands.h"
#include "crew/recaller.h"

namespace shoal {
namespace {

using LaneState = Crew::Lane::State;

/// Trains in spells. One ends when the net should go on in another way, from its state.
class Solo final : public Recaller {
 public:
  Solo(Crew& crew, Dispatcher& dispatcher, const Home& home, const FitTask& task,
       std::string& state)
      : Recaller(task.minder, state),
        crew_(crew),
        dispatcher_(dispatcher),
        home_(home),
        control_(crew.control()),
        task_(task),
        is_swarm_(is_population(task.recipe.optimizer)),
        width_(home.pool.width()) {
    task_.minder = this;
    const auto is_remote = [](const Crew::Lane& lane) { return lane.rank != 0; };
    if (is_swarm_ && std::ranges::any_of(crew.lanes(), is_remote)) islands_.emplace(crew, task_);
  }
  ~Solo() override { home_.pool.set_width(width_); }

  Fit run() {
    const bool can_share = is_swarm_ || AsyncNet::suits(task_) || Gang::splits_rows(task_);
    while (!faster_ && (can_share || home_.is_lane)) {
      is_recalled = false;
      Fit result = accounted_spell();
      if (!is_recalled) return result;
    }
    home_.pool.set_width(width_);
    return dispatcher_.fit(task_, faster_);
  }

 private:
  /// Credits home with all that no other lane did meanwhile.
  Fit accounted_spell() {
    const auto uncredited = [&] {
      auto work = static_cast<double>(control_.work);
      for (const LaneAccount& account : crew_.accounts()) work -= account.work;
      return work;
    };
    const double before = uncredited();
    const Stopwatch watch;
    double waited = 0;
    Fit result = spell(waited);
    if (home_.is_lane)
      crew_.credit(0, std::max(0.0, uncredited() - before), result.outcome.was_stopped() ? 0 : 1,
                   deals_ ? 0 : watch.seconds() - waited);
    return result;
  }

  Fit spell(double& waited) {
    const std::vector<Crew::Lane> lanes = crew_.lanes();
    const bool home_is_gpu = home_.is_lane && lanes.front().info.is_gpu;
    if (!home_is_gpu) home_.pool.set_width(home_.pool.size());
    follow_lanes();
    const auto fit_on = [&](Device& device, Partners& partners) {
      if (!home_.is_lane) partners.await_one();
      return fit(device, home_.pool, task_, control_);
    };
    const auto is_other = [&](Index number, const Crew::Lane& /*lane*/) {
      return number > 0 || !home_.is_lane;
    };

    if (AsyncNet::suits(task_)) {
      std::vector<Index> threads;
      for (const Crew::Lane& lane : lanes) {
        if (!lane.info.is_gpu) threads.push_back(lane.info.slots);
      }
      const AsyncNet::Shifts shifts(task_, std::ssize(lanes), threads);
      Partners partners(crew_, task_, shifts.recipe, is_other);
      AsyncNet net(home_.device, home_.pool,
                   home_.is_lane ? shifts.of(home_.pool.size(), home_is_gpu) : 0, shifts,
                   &partners);
      return fit_on(net, partners);
    }
    // A GPU that is this process's only device moves a swarm itself.
    const bool can_share = is_swarm_ ? !home_is_gpu : Gang::splits_rows(task_);
    awaits_help_ = can_share && !has_help_ && home_.is_lane;
    if (!can_share || awaits_help_) return fit(home_.device, home_.pool, task_, control_);
    if (is_swarm_ && task_.recipe.async) {
      deals_ = true;
      Index room = 0;
      for (const Crew::Lane& lane : lanes)
        room += lane.rank == 0 ? Dealer::room_of(lane.info.slots, lane.info.is_gpu) : 0;
      home_.pool.set_width(static_cast<int>(std::max<Index>(room, home_.pool.size() + 1)));
      Partners partners(crew_, task_, task_.recipe,
                        [](Index /*number*/, const Crew::Lane& lane) { return lane.rank == 0; });
      Dealer dealer(home_.device, home_.pool, task_, partners);
      return fit_on(dealer, partners);
    }
    Partners partners(crew_, task_, task_.recipe, [&](Index number, const Crew::Lane& lane) {
      return is_other(number, lane) && (!is_swarm_ || lane.rank == 0);
    });
    Gang gang(home_.device, home_.is_lane, home_.pool, task_, partners);
    Fit result = fit_on(gang, partners);
    waited = gang.waited_seconds();
    return result;
  }

  void follow_lanes() {
    version_ = crew_.version();
    crew_.rehearse(task_);
    if (islands_) islands_->settle_new_lanes();
    fastest_.reset();
    const std::vector<Crew::Lane> lanes = crew_.lanes();
    for (Index number = home_.is_lane ? 1 : 0; number < std::ssize(lanes); ++number) {
      const Crew::Lane& lane = lanes[number];
      if (lane.state != LaneState::ready) continue;
      has_help_ = has_help_ || lane.rank == 0 || !is_swarm_;
      const bool may_go = !islands_ && (lane.rank == 0 || crew_.can_travel(task_));
      if (may_go && lane.rehearsed_pace > (fastest_ ? fastest_->second : 0))
        fastest_ = {number, lane.rehearsed_pace};
    }
    measure_anew();
  }

  void measure_anew() {
    window_ = {};
    work_before_ = control_.work;
  }

  bool recalls() override {
    constexpr double kWindowSeconds = 0.3;
    constexpr double kLeastGain = 1.25;
    crew_.check();
    if (version_ != crew_.version()) follow_lanes();
    if (fastest_ && window_.seconds() > kWindowSeconds && control_.work > work_before_) {
      const double pace = static_cast<double>(control_.work - work_before_) / window_.seconds();
      if (fastest_->second > kLeastGain * pace) faster_ = fastest_->first;
      measure_anew();
    }
    return is_recalled = faster_ || (awaits_help_ && has_help_);
  }

  [[nodiscard]] bool trades() const override { return islands_.has_value(); }
  Migrant trade(Migrant own) override { return islands_->trade(std::move(own)); }

  Crew& crew_;
  Dispatcher& dispatcher_;
  const Home& home_;
  JobControl& control_;
  FitTask task_;
  bool is_swarm_;
  int width_;
  std::optional<Islands> islands_;

  Index version_ = 0;  ///< Of the lanes.
  bool has_help_ = false;
  bool awaits_help_ = false;
  bool deals_ = false;
  std::optional<std::pair<Index, double>> fastest_;  ///< A lane, and its pace alone.
  std::optional<Index> faster_;                      ///< That lane, once it beats all together.
  Stopwatch window_;
  Index work_before_ = 0;
};

}  // namespace

Fit fit_solo(Crew& crew, Dispatcher& dispatcher, const Home& home, const FitTask& task) {
  std::string state(task.state());
  return Solo(crew, dispatcher, home, task, state).run();
}

}  // namespace shoal
