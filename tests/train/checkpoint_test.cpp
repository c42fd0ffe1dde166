#include "train/checkpoint.h"

#include <gmock/gmock.h>

#include "backend/cpu/cpu_device.h"
#include "support/checkpoint_hooks.h"
#include "support/files.h"

namespace shoal::test {
namespace {

using testing::HasSubstr;

class Checkpoints : public testing::Test {
 protected:
  static Checkpoint::Job job() {
    return {{{"lr", "0.1"}}, [] { return 7; }};
  }

  /// Trains that many nets, and returns how many of them it had to.
  int run(bool resume, int nets, double interval = 60) {
    Checkpoint checkpoint(path, job(), interval, resume, meter.notices);
    std::atomic<int> trained{0};
    pool.for_each(nets, [&](Index net) {
      const TestNet test_net({{"epochs", "20"}}, 60, net);
      const Fit fit = checkpoint.fit(net, test_net.task(), control, [&](const FitTask& task) {
        ++trained;
        return shoal::fit(cpu, pool, task, control);
      });
      EXPECT_EQ(pack(fit), pack(test_net.fit(cpu, pool)));
    });
    account = checkpoint.close(true);
    return trained;
  }

  Folder folder;
  std::string path = folder.path("c");
  Meter meter;
  JobControl control{meter};
  ThreadPool pool{2};
  CpuDevice cpu{pool};
  Checkpoint::Account account;
};

TEST_F(Checkpoints, FinishedNetsAreNotTrainedAgain) {
  EXPECT_EQ(run(false, 5, 0), 5);
  EXPECT_EQ(run(true, 8), 3);
  EXPECT_EQ(account.finished, 5);
  EXPECT_EQ(run(true, 8), 0);
}

TEST_F(Checkpoints, AFileThatIsCutOrSpoiltAnywhereGivesWhatIsWhole) {
  run(false, 3);
  const std::string whole = folder.read("c");
  int usable = 0;
  for (std::size_t place = 0; place < whole.size(); place += 61) {
    std::string spoilt = whole;
    spoilt[place] ^= 1;
    for (const std::string& bytes : {whole.substr(0, place), spoilt}) {
      folder.write("c", bytes);
      const int trained = run(true, 3);
      EXPECT_GT(trained, 0);
      usable += trained < 3 ? 1 : 0;
      EXPECT_EQ(run(true, 3), 0);
    }
  }
  EXPECT_GT(usable, 10);
}

TEST_F(Checkpoints, AFileThatCannotBeReadIsSetAside) {
  run(false, 1);
  int count = 0;
  for (const std::string& bytes :
       {std::string(), std::string(4096, '\0'), std::string("id,y\n1,2\n"),
        std::string("shoal checkpoint 1"), "shoal checkpoint " + std::string(99, '\0'),
        folder.read("c").substr(0, 40)}) {
    folder.write("c", bytes);
    EXPECT_EQ(run(true, 1), 1);
    const std::string aside = ++count == 1 ? "c.unreadable" : fmt::format("c.unreadable-{}", count);
    EXPECT_THAT(folder.names(), testing::Contains(aside));
    EXPECT_EQ(folder.read(aside), bytes);
    EXPECT_THAT(meter.notices.all().back(), testing::EndsWith(aside));
  }
}

TEST_F(Checkpoints, ItsAccountSaysWhatTheDiskHas) {
  run(false, 1);
  EXPECT_TRUE(account.exists && account.is_whole);
  run(true, 2, HUGE_VAL);
  EXPECT_TRUE(account.exists && !account.is_whole);
  Checkpoint checkpoint(path, job(), 60, true, meter.notices);
  std::filesystem::remove(path);
  EXPECT_FALSE(checkpoint.close(true).exists);
}

TEST_F(Checkpoints, StatesDoNotPileUp) {
  Checkpoint checkpoint(path, job(), 0, false, meter.notices);
  const TestNet test_net(Choices{});
  Index most = 0;
  checkpoint.fit(1, test_net.task(), control, [&](const FitTask& task) {
    for (char mark = 'a'; mark <= 'l'; ++mark) {
      task.hook->keep(std::string(300'000, mark));
      while (!first_bytes(path, size_of_file(path).value_or(0)).ends_with(std::string(99, mark)))
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      most = std::max(most, size_of_file(path).value_or(0));
    }
    return Fit();
  });
  checkpoint.close(true);
  EXPECT_LT(most, 2'000'000);
  Checkpoint(path, job(), 60, true, meter.notices)
      .fit(1, test_net.task(), control, [](const FitTask& task) {
        EXPECT_TRUE(task.state() == std::string(300'000, 'l'));
        return Fit();
      });
}

TEST_F(Checkpoints, AnotherJobsOrALaterVersionsIsRefused) {
  run(false, 1);
  const auto refusal = [&](const Checkpoint::Job& other) {
    return error_of([&] { Checkpoint(path, other, 60, true, meter.notices); });
  };
  EXPECT_THAT(refusal({{{"lr", "0.2"}}, job().data}), HasSubstr("--lr was 0.1 and is now 0.2"));
  EXPECT_THAT(refusal({{}, job().data}), HasSubstr("--lr was 0.1 and is now not given"));
  EXPECT_THAT(refusal({job().options, [] { return 8; }}), HasSubstr("the data has changed"));
  EXPECT_THAT(refusal({job().options, job().data, 1}), HasSubstr("--init has changed"));
  folder.write("c", "shoal checkpoint 2\n");
  EXPECT_THAT(refusal(job()), HasSubstr("a later version"));
  EXPECT_THAT(folder.names(), testing::ElementsAre("c"));
}

TEST_F(Checkpoints, AJobThatDoesNotResumeSetsTheOldOneAside) {
  run(false, 2);
  const std::string old = folder.read("c");
  EXPECT_EQ(run(false, 1), 1);
  EXPECT_EQ(folder.read("c.old"), old);
  EXPECT_EQ(run(false, 1), 1);
  EXPECT_EQ(folder.read("c.old"), old);
  EXPECT_THAT(meter.notices.all(), testing::ElementsAre(HasSubstr("c.old"), HasSubstr("c.old-2")));
}

}  // namespace
}  // namespace shoal::test
