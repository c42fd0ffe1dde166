// Fleets and lone nets on several workers and ranks, all within this process.

#include <gmock/gmock.h>

#include "base/background.h"
#include "support/files.h"
#include "support/workers.h"
#include "train/dist/async_net.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::deque<TestNet> some_nets(int count, const Choices& options = {{"epochs", "8"}}) {
  std::deque<TestNet> test_nets;
  for (int i = 0; i < count; ++i) test_nets.emplace_back(options, 40 + 7 * i, i);
  return test_nets;
}

Fit fit_plainly(const TestNet& test_net) {
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  return test_net.fit(cpu, pool);
}

void expect_plain_bits(const std::deque<TestNet>& test_nets, const std::vector<Fit>& fits) {
  for (std::size_t i = 0; i < test_nets.size(); ++i)
    EXPECT_EQ(pack(fits[i]), pack(fit_plainly(test_nets[i]))) << "net " << i;
}

void nap() {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

double held_out_loss(const TestNet& test_net, const Fit& fit) {
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  return test_net.held_out_loss(cpu, fit);
}

TEST(Coordinators, AFleetOnManyWorkersAndRanksHasTheBitsOfOneThread) {
  TestCluster cluster({{{test_worker()}}, {{test_worker(), test_worker(true)}}});
  for (const char* optimizer : {"adam", "lbfgs", "pso"}) {
    const auto test_nets = some_nets(20, {{"optimizer", optimizer}, {"epochs", "8"}});
    TestJob job({{test_worker(), test_worker(true)}}, cluster.transport.get());
    expect_plain_bits(test_nets, job.fit_all(test_nets));
    EXPECT_EQ(job.meter.done, 20 * 100);
    Index nets = 0;
    for (const WorkerStats& account : job.coordinator.accounts()) nets += account.nets;
    EXPECT_EQ(nets, 20);
  }
}

TEST(Coordinators, AWorkerThatCrawlsHasItsNetTakenOverHalfway) {
  std::atomic<int> steps{0};
  const auto test_nets = some_nets(2, {{"epochs", "600"}, {"patience", "0"}});
  const auto crawl = [&] {
    ++steps;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  const auto lets_it_begin = [&] {
    if (steps == 0) nap();
  };
  TestJob job({{test_worker(false, lets_it_begin), test_worker(false, crawl)}}, nullptr,
              lets_it_begin);
  expect_plain_bits(test_nets, job.fit_all(test_nets));
  EXPECT_GT(steps, 0);
  EXPECT_EQ(job.coordinator.accounts()[0].nets, 2);
}

TEST(Coordinators, TheNetsOfADeviceThatFailsGoBackOnTheQueue) {
  const auto test_nets = some_nets(12);
  std::atomic<int> steps{0};
  const auto fails = [&] {
    if (++steps > 5) fail_device("it fell off the bus");
  };
  const auto waits_for_that = [&] {
    while (steps <= 5) nap();
  };
  TestJob job({{test_worker(false, fails), test_worker(false, waits_for_that)}});
  expect_plain_bits(test_nets, job.fit_all(test_nets));
  EXPECT_THAT(job.meter.notices.all(), ElementsAre(HasSubstr("did its work: it fell off the bus")));

  TestJob doomed({{test_worker(true, fails), test_worker(true, fails)}});
  EXPECT_THROW(doomed.fit_all(test_nets), DeviceError);
}

TEST(Coordinators, AJobWaitsForNeitherADriverNorAKernelBuild) {
  std::promise<void> end;
  const std::shared_future<void> ended = end.get_future();
  std::thread([&] {
    join_background_at_exit();
    const auto test_nets = some_nets(6);
    {
      TestJob job(
          {{test_worker(), test_worker(true, [ended] { ended.wait(); })}, [ended](std::string&) {
             ended.wait();
             return std::vector{test_worker(true)};
           }});
      expect_plain_bits(test_nets, job.fit_all(test_nets));
    }
    end.set_value();
  }).join();
}

TEST(Coordinators, NetsBeginAtOnceAndACardThatIsFoundLaterTakesSome) {
  const auto test_nets = some_nets(12, {{"epochs", "100"}, {"patience", "0"}});
  std::atomic<int> steps{0};
  const auto find_card = [&](std::string& problem) {
    while (steps == 0) nap();
    problem = "another has no driver";
    return std::vector{test_worker(true)};
  };
  TestJob job({{test_worker(false, nap)}, find_card}, nullptr, [&] {
    ++steps;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  expect_plain_bits(test_nets, job.fit_all(test_nets));
  EXPECT_GT(job.coordinator.accounts().at(1).nets, 0);
  EXPECT_EQ(job.meter.done, 12 * 100);
  EXPECT_THAT(job.meter.notices.all(), ElementsAre(HasSubstr("another has no driver")));
}

TEST(Coordinators, AStoppedJobGetsEachNetsStateAndItsBestSoFar) {
  const auto test_nets = some_nets(6, {{"epochs", "500"}, {"patience", "0"}});
  std::atomic<int> steps{0};
  std::atomic<bool>* stop = nullptr;
  TestCluster cluster({{{test_worker(false, [&] {
    if (++steps == 20) *stop = true;
    nap();
  })}}});
  stop = &cluster.is_stopped;
  std::deque<Interrupter> hooks(test_nets.size(), Interrupter(1 << 30));
  std::vector<Fit> fits(test_nets.size());
  {
    TestJob job({{test_worker(false, nap)}}, cluster.transport.get());
    job.pool.for_each(6,
                      [&](Index i) { fits[i] = job.dispatcher.fit(test_nets[i].task(&hooks[i])); });
  }
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  Index begun = 0;
  for (std::size_t i = 0; i < test_nets.size(); ++i) {
    ASSERT_TRUE(fits[i].outcome.was_stopped());
    EXPECT_EQ(fits[i].outcome.has_weights, hooks[i].stops > 0);
    if (hooks[i].stops == 0) continue;
    ++begun;
    EXPECT_EQ(pack(test_nets[i].fit(cpu, pool, &hooks[i])), pack(fit_plainly(test_nets[i])));
  }
  EXPECT_GT(begun, 0);
}

TEST(Coordinators, AnErrorOnOneRankEndsTheJobAndNamesTheRank) {
  const auto test_nets = some_nets(8, {{"epochs", "100000"}, {"patience", "0"}});
  const auto error_with = [&](const WorkerSpec& worker, const std::string& label = "") {
    TestCluster cluster({{{test_worker()}}, {{worker}}});
    cluster.transport->label = label;
    return error_of(
        [&] { TestJob({{test_worker()}}, cluster.transport.get()).fit_all(test_nets); });
  };
  EXPECT_EQ(error_with(test_worker(false, [] { fail("no luck"); })), "rank 2: no luck");
  EXPECT_EQ(error_with({1, true, [](FiberPool&) -> WorkerSpec::Opened { fail("no driver"); }}),
            "rank 2: no driver");
  EXPECT_THAT(error_with(test_worker(), "-o other"), HasSubstr("SHOAL_CLUSTER=off"));
}

TEST(Coordinators, ARankThatFallsSilentEndsTheJob) {
  const auto test_nets = some_nets(4, {{"epochs", "100000"}, {"patience", "0"}});
  FakeMpi* mpi = nullptr;
  TestCluster cluster({{{test_worker(false, [&] { mpi->cut_off(1); })}}}, 1);
  mpi = &cluster.mpi;
  EXPECT_EQ(
      error_of([&] { TestJob({{test_worker()}}, cluster.transport.get()).fit_all(test_nets); }),
      "rank 1: it does not answer");
  cluster.transport.reset();
  EXPECT_EQ(cluster.mpi.closed(), 0);  // That would wait for the lost one.
}

TEST(Coordinators, AMessageOfManyPiecesArrivesWholeAndInOrder) {
  const FakeMpi mpi(2);
  auto lead = std::make_unique<MpiTransport>(FakeMpi::functions());
  std::promise<std::vector<std::string>> heard;
  std::vector<std::string> messages;
  std::string large(9 << 20, 'a');
  large[5 << 20] = 'b';
  std::thread other([&] {
    MpiTransport transport(FakeMpi::functions());
    transport.listen([&](int /*rank*/, Transport::Event event, std::string message) {
      if (event != Transport::Event::message) return;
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
  TestCluster cluster({{{test_worker()}}});
  for (const Choices& options :
       {Choices{{"batch", "1400"}, {"dropout", "0.2"}, {"net", "64,64"}, {"epochs", "2"}},
        Choices{{"optimizer", "lbfgs"}, {"net", "48,48"}, {"epochs", "3"}}}) {
    const TestNet test_net(options, 3000);
    TestJob job({{test_worker(), test_worker()}}, cluster.transport.get());
    EXPECT_EQ(pack(job.fit_alone(test_net.task(), false)), pack(fit_plainly(test_net)));
    EXPECT_GT(job.share_of(0) + job.share_of(1) + job.share_of(2), 0.99);
  }
}

TEST(LoneNets, ASwarmsParticlesAreSharedAmongTheLocalWorkers) {
  const TestNet test_net({{"optimizer", "pso"}, {"batch", "50"}});
  TestJob job({{test_worker(), test_worker()}});
  EXPECT_EQ(pack(job.fit_alone(test_net.task(), false)), pack(fit_plainly(test_net)));
  EXPECT_GT(job.share_of(0) + job.share_of(1), 0.9);
}

/// Runs an endless swarm until the job's second worker has done much of it.
void expect_help_for_swarm(TestJob& job, Choices choices) {
  choices.merge(Choices{{"optimizer", "pso"}, {"epochs", "100000000"}, {"patience", "0"}});
  const TestNet test_net(choices);
  const std::jthread watcher([&] {
    while (job.coordinator.accounts()[1].work < 1e7 || job.meter.epoch < 30) nap();
    job.meter.stop = true;
  });
  const Fit fit = job.fit_alone(test_net.task());
  EXPECT_EQ(fit.outcome.status, Status::interrupted);
  EXPECT_LT(held_out_loss(test_net, fit), held_out_loss(test_net, {{}, test_net.start}));
}

TEST(LoneNets, ASwarmWithNoBarrierIsDealtToEveryLocalWorker) {
  TestJob job({{test_worker(), test_worker()}});
  expect_help_for_swarm(job, {{"async", "true"}});
}

TEST(LoneNets, IslandsRunOnTheOtherRanksUntilTheLeadsEnds) {
  TestCluster cluster({{{test_worker()}}});
  TestJob job({{test_worker()}}, cluster.transport.get());
  expect_help_for_swarm(job, {});
}

TEST(LoneNets, WithNoBarrierThreadsAndRanksLearnAboutAsWell) {
  Choices options{{"net", "16:tanh"}, {"batch", "128"}, {"epochs", "15"}, {"lr", "0.02"}};
  const TestNet in_step(options, 4000);
  const double bound = 2 * held_out_loss(in_step, fit_plainly(in_step)) + 0.05;
  options["async"] = "true";
  const TestNet test_net(options, 4000);
  TestCluster cluster({{{test_worker()}}});
  TestJob job({{test_worker(), test_worker()}}, cluster.transport.get());
  const Fit on_workers = job.fit_alone(test_net.task(), false);
  EXPECT_EQ(on_workers.outcome.status, Status::completed);
  EXPECT_LT(held_out_loss(test_net, on_workers), 3 * bound);
  EXPECT_GT(job.share_of(0) + job.share_of(1) + job.share_of(2), 0.9);

  job.pool.set_width(0);
  Interrupter hook(4);
  Fit on_threads;
  while (on_threads.outcome.was_stopped())
    on_threads = fit_on_threads(job.cpu, job.pool, test_net.task(&hook), job.control);
  EXPECT_EQ(on_threads.outcome.epochs, 15);
  EXPECT_LT(held_out_loss(test_net, on_threads), bound);
}

TEST(LoneNets, OneMovesToACardThatIsFasterAlone) {
  const TestNet test_net({{"epochs", "150"}, {"patience", "0"}});
  TestJob job({{test_worker(), test_worker(true)}});
  job.control.work_held_back = 0;
  OneStepDevice slow(job.cpu, [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  FitTask task = test_net.task();
  EXPECT_EQ(pack(fit_single_net(job.coordinator, job.dispatcher, {slow, job.pool, true}, task)),
            pack(fit_plainly(test_net)));
  EXPECT_GT(job.share_of(1), 0);
  EXPECT_EQ(job.meter.done, 100);
}

}  // namespace
}  // namespace shoal::test
