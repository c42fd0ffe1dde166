// Fleets and lone nets on several lanes and ranks, all within this process.

#include <gmock/gmock.h>

#include "base/stragglers.h"
#include "crew/async_net.h"
#include "support/crews.h"
#include "support/files.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::deque<Errand> some_errands(int count, const Choices& options = {{"epochs", "8"}}) {
  std::deque<Errand> errands;
  for (int i = 0; i < count; ++i) errands.emplace_back(options, 40 + 7 * i, i);
  return errands;
}

Fit fit_plainly(const Errand& errand) {
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  return errand.fit(cpu, pool);
}

void expect_plain_bits(const std::deque<Errand>& errands, const std::vector<Fit>& fits) {
  for (std::size_t i = 0; i < errands.size(); ++i)
    EXPECT_EQ(pack(fits[i]), pack(fit_plainly(errands[i]))) << "net " << i;
}

void nap() {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

double held_out_loss(const Errand& errand, const Fit& fit) {
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  return errand.held_out_loss(cpu, fit);
}

TEST(Crews, AFleetOnManyLanesAndRanksHasTheBitsOfOneThread) {
  TestCluster cluster({{{test_lane()}}, {{test_lane(), test_lane(true)}}});
  for (const char* optimizer : {"adam", "lbfgs", "pso"}) {
    const auto errands = some_errands(20, {{"optimizer", optimizer}, {"epochs", "8"}});
    TestJob job({{test_lane(), test_lane(true)}}, cluster.wire.get());
    expect_plain_bits(errands, job.fit_all(errands));
    EXPECT_EQ(job.meter.done, 20 * 100);
    Index nets = 0;
    for (const LaneAccount& account : job.crew.accounts()) nets += account.nets;
    EXPECT_EQ(nets, 20);
  }
}

TEST(Crews, ALaneThatCrawlsHasItsNetTakenOverHalfway) {
  std::atomic<int> steps{0};
  const auto errands = some_errands(2, {{"epochs", "600"}, {"patience", "0"}});
  const auto crawl = [&] {
    ++steps;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  const auto lets_it_begin = [&] {
    if (steps == 0) nap();
  };
  TestJob job({{test_lane(false, lets_it_begin), test_lane(false, crawl)}}, nullptr, lets_it_begin);
  expect_plain_bits(errands, job.fit_all(errands));
  EXPECT_GT(steps, 0);
  EXPECT_EQ(job.crew.accounts()[0].nets, 2);
}

TEST(Crews, TheNetsOfADeviceThatFailsGoBackOnTheQueue) {
  const auto errands = some_errands(12);
  std::atomic<int> steps{0};
  const auto fails = [&] {
    if (++steps > 5) fail_device("it fell off the bus");
  };
  const auto waits_for_that = [&] {
    while (steps <= 5) nap();
  };
  TestJob job({{test_lane(false, fails), test_lane(false, waits_for_that)}});
  expect_plain_bits(errands, job.fit_all(errands));
  EXPECT_THAT(job.meter.notices.all(), ElementsAre(HasSubstr("did its work: it fell off the bus")));

  TestJob doomed({{test_lane(true, fails), test_lane(true, fails)}});
  EXPECT_THROW(doomed.fit_all(errands), DeviceError);
}

TEST(Crews, AJobWaitsForNeitherADriverNorAKernelBuild) {
  std::promise<void> end;
  const std::shared_future<void> ended = end.get_future();
  std::thread([&] {
    outlive_stragglers();
    const auto errands = some_errands(6);
    {
      TestJob job(
          {{test_lane(), test_lane(true, [ended] { ended.wait(); })}, [ended](std::string&) {
             ended.wait();
             return std::vector{test_lane(true)};
           }});
      expect_plain_bits(errands, job.fit_all(errands));
    }
    end.set_value();
  }).join();
}

TEST(Crews, NetsBeginAtOnceAndACardThatIsFoundLaterTakesSome) {
  const auto errands = some_errands(12, {{"epochs", "100"}, {"patience", "0"}});
  std::atomic<int> steps{0};
  const auto find_card = [&](std::string& problem) {
    while (steps == 0) nap();
    problem = "another has no driver";
    return std::vector{test_lane(true)};
  };
  TestJob job({{test_lane(false, nap)}, find_card}, nullptr, [&] {
    ++steps;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  expect_plain_bits(errands, job.fit_all(errands));
  EXPECT_GT(job.crew.accounts().at(1).nets, 0);
  EXPECT_EQ(job.meter.done, 12 * 100);
  EXPECT_THAT(job.meter.notices.all(), ElementsAre(HasSubstr("another has no driver")));
}

TEST(Crews, AStoppedJobGetsEachNetsStateAndItsBestSoFar) {
  const auto errands = some_errands(6, {{"epochs", "500"}, {"patience", "0"}});
  std::atomic<int> steps{0};
  std::atomic<bool>* stop = nullptr;
  TestCluster cluster({{{test_lane(false, [&] {
    if (++steps == 20) *stop = true;
    nap();
  })}}});
  stop = &cluster.is_stopped;
  std::deque<Interrupter> minders(errands.size(), Interrupter(1 << 30));
  std::vector<Fit> fits(errands.size());
  {
    TestJob job({{test_lane(false, nap)}}, cluster.wire.get());
    job.pool.for_each(6,
                      [&](Index i) { fits[i] = job.dispatcher.fit(errands[i].task(&minders[i])); });
  }
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  Index begun = 0;
  for (std::size_t i = 0; i < errands.size(); ++i) {
    ASSERT_TRUE(fits[i].outcome.was_stopped());
    EXPECT_EQ(fits[i].outcome.has_weights, minders[i].stops > 0);
    if (minders[i].stops == 0) continue;
    ++begun;
    EXPECT_EQ(pack(errands[i].fit(cpu, pool, &minders[i])), pack(fit_plainly(errands[i])));
  }
  EXPECT_GT(begun, 0);
}

TEST(Crews, AnErrorOnOneRankEndsTheJobAndNamesTheRank) {
  const auto errands = some_errands(8, {{"epochs", "100000"}, {"patience", "0"}});
  const auto error_with = [&](const LaneSpec& lane, const std::string& label = "") {
    TestCluster cluster({{{test_lane()}}, {{lane}}});
    cluster.wire->label = label;
    return error_of([&] { TestJob({{test_lane()}}, cluster.wire.get()).fit_all(errands); });
  };
  EXPECT_EQ(error_with(test_lane(false, [] { fail("no luck"); })), "rank 2: no luck");
  EXPECT_EQ(error_with({1, true, [](FiberPool&) -> LaneSpec::Opened { fail("no driver"); }}),
            "rank 2: no driver");
  EXPECT_THAT(error_with(test_lane(), "-o other"), HasSubstr("SHOAL_CLUSTER=off"));
}

TEST(Crews, ARankThatFallsSilentEndsTheJob) {
  const auto errands = some_errands(4, {{"epochs", "100000"}, {"patience", "0"}});
  FakeMpi* mpi = nullptr;
  TestCluster cluster({{{test_lane(false, [&] { mpi->cut_off(1); })}}}, 1);
  mpi = &cluster.mpi;
  EXPECT_EQ(error_of([&] { TestJob({{test_lane()}}, cluster.wire.get()).fit_all(errands); }),
            "rank 1: it does not answer");
  cluster.wire.reset();
  EXPECT_EQ(cluster.mpi.closed(), 0);  // That would wait for the lost one.
}

TEST(Crews, AMessageOfManyPiecesArrivesWholeAndInOrder) {
  const FakeMpi mpi(2);
  auto lead = std::make_unique<MpiWire>(FakeMpi::functions());
  std::promise<std::vector<std::string>> heard;
  std::vector<std::string> messages;
  std::string large(9 << 20, 'a');
  large[5 << 20] = 'b';
  std::thread other([&] {
    MpiWire wire(FakeMpi::functions());
    wire.listen([&](int /*rank*/, Wire::Event event, std::string message) {
      if (event != Wire::Event::message) return;
      messages.push_back(std::move(message));
      if (messages.size() == 3) heard.set_value(messages);
    });
  });
  for (const std::string& message : {std::string("x"), large, std::string()})
    lead->send(1, std::make_shared<std::string>(message));
  EXPECT_TRUE(heard.get_future().get() == (std::vector<std::string>{"x", large, ""}));
  lead.reset();
  other.join();
  EXPECT_EQ(mpi.closed(), 2);
}

TEST(LoneNets, SharedBatchesGiveTheBitsOfOneThread) {
  TestCluster cluster({{{test_lane()}}});
  for (const Choices& options :
       {Choices{{"batch", "1400"}, {"dropout", "0.2"}, {"net", "64,64"}, {"epochs", "2"}},
        Choices{{"optimizer", "lbfgs"}, {"net", "48,48"}, {"epochs", "3"}}}) {
    const Errand errand(options, 3000);
    TestJob job({{test_lane(), test_lane()}}, cluster.wire.get());
    EXPECT_EQ(pack(job.fit_alone(errand.task(), false)), pack(fit_plainly(errand)));
    EXPECT_GT(job.share_of(0) + job.share_of(1) + job.share_of(2), 0.99);
  }
}

TEST(LoneNets, ASwarmsParticlesAreSharedAmongTheLocalLanes) {
  const Errand errand({{"optimizer", "pso"}, {"batch", "50"}});
  TestJob job({{test_lane(), test_lane()}});
  EXPECT_EQ(pack(job.fit_alone(errand.task(), false)), pack(fit_plainly(errand)));
  EXPECT_GT(job.share_of(0) + job.share_of(1), 0.9);
}

/// Runs an endless swarm until the job's second lane has done much of it.
void expect_help_for_swarm(TestJob& job, Choices choices) {
  choices.merge(Choices{{"optimizer", "pso"}, {"epochs", "100000000"}, {"patience", "0"}});
  const Errand errand(choices);
  const std::jthread watcher([&] {
    while (job.crew.accounts()[1].work < 1e7 || job.meter.epoch < 30) nap();
    job.meter.stop = true;
  });
  const Fit fit = job.fit_alone(errand.task());
  EXPECT_EQ(fit.outcome.status, Status::interrupted);
  EXPECT_LT(held_out_loss(errand, fit), held_out_loss(errand, {{}, errand.start}));
}

TEST(LoneNets, ASwarmWithNoBarrierIsDealtToEveryLocalLane) {
  TestJob job({{test_lane(), test_lane()}});
  expect_help_for_swarm(job, {{"async", "true"}});
}

TEST(LoneNets, IslandsRunOnTheOtherRanksUntilTheLeadsEnds) {
  TestCluster cluster({{{test_lane()}}});
  TestJob job({{test_lane()}}, cluster.wire.get());
  expect_help_for_swarm(job, {});
}

TEST(LoneNets, WithNoBarrierThreadsAndRanksLearnAboutAsWell) {
  Choices options{{"net", "16:tanh"}, {"batch", "128"}, {"epochs", "15"}, {"lr", "0.02"}};
  const Errand in_step(options, 4000);
  const double bound = 2 * held_out_loss(in_step, fit_plainly(in_step)) + 0.05;
  options["async"] = "true";
  const Errand errand(options, 4000);
  TestCluster cluster({{{test_lane()}}});
  TestJob job({{test_lane(), test_lane()}}, cluster.wire.get());
  const Fit on_lanes = job.fit_alone(errand.task(), false);
  EXPECT_EQ(on_lanes.outcome.status, Status::completed);
  EXPECT_LT(held_out_loss(errand, on_lanes), 3 * bound);
  EXPECT_GT(job.share_of(0) + job.share_of(1) + job.share_of(2), 0.9);

  job.pool.set_width(0);
  Interrupter minder(4);
  Fit on_threads;
  while (on_threads.outcome.was_stopped())
    on_threads = fit_on_threads(job.cpu, job.pool, errand.task(&minder), job.control);
  EXPECT_EQ(on_threads.outcome.epochs, 15);
  EXPECT_LT(held_out_loss(errand, on_threads), bound);
}

TEST(LoneNets, OneMovesToACardThatIsFasterAlone) {
  const Errand errand({{"epochs", "150"}, {"patience", "0"}});
  TestJob job({{test_lane(), test_lane(true)}});
  job.control.work_held_back = 0;
  OneStepDevice slow(job.cpu, [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  FitTask task = errand.task();
  EXPECT_EQ(pack(fit_solo(job.crew, job.dispatcher, {slow, job.pool, true}, task)),
            pack(fit_plainly(errand)));
  EXPECT_GT(job.share_of(1), 0);
  EXPECT_EQ(job.meter.done, 100);
}

}  // namespace
}  // namespace shoal::test
