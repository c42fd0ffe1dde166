#include "train/dist/launch.h"

#include <array>
#include <csignal>
#include <map>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "support/child.h"

namespace shoal::test {
namespace {

/// From words such as "A=1 B=2", of which a later one overrides.
Launch launch_with(const std::string& settings) {
  std::map<std::string, std::string> variables;
  for (const std::string& word : split(settings, ' '))
    variables[split(word, '=').front()] = split(word, '=').back();
  return find_launch([&](const char* name) { return variables[name]; });
}

/// Such as "1 of 4", with ? for what only MPI knows.
std::string place_with(const std::string& settings) {
  const Launch launch = launch_with(settings);
  const auto text = [](std::optional<int> number) {
    return number ? fmt::to_string(*number) : "?";
  };
  if (launch.is_alone()) return "alone";
  return fmt::format("{} of {}{}", text(launch.rank), text(launch.ranks),
                     launch.can_join ? "" : ", apart");
}

/// A process that stands for a task which srun has started: a shell on a terminal, or a script.
class SlurmTask {
 public:
  explicit SlurmTask(bool on_terminal) {
    std::array<int, 2> ends{};
    EXPECT_EQ(
        on_terminal ? openpty(&ends[1], ends.data(), nullptr, nullptr, nullptr) : pipe(ends.data()),
        0);
    pid_ = fork_child();
    if (pid_ == 0) {
      dup2(ends[0], STDIN_FILENO);
      raise(SIGSTOP);
      _exit(0);
    }
    waitpid(pid_, nullptr, WUNTRACED);
    for (const int end : ends) close(end);
  }
  ~SlurmTask() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  SlurmTask(const SlurmTask&) = delete;
  SlurmTask& operator=(const SlurmTask&) = delete;

  [[nodiscard]] std::string step() const { return step_of(pid_); }
  static std::string step_of(pid_t task) {
    return fmt::format(
        "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=4000 SLURM_TASK_PID={} ", task);
  }

 private:
  pid_t pid_;
};

constexpr const char* kSlurmPmix = "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0";

TEST(Launch, EachLaunchersVariablesAreRead) {
  EXPECT_EQ(place_with("HOME=/"), "alone");
  EXPECT_EQ(place_with("OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 PMIX_RANK=2"), "2 of 3");
  EXPECT_EQ(place_with("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0"), "alone");
  EXPECT_EQ(place_with("PMI_RANK=1 PMI_SIZE=2 PMI_FD=9"), "1 of 2");
  EXPECT_EQ(place_with("PMIX_RANK=0"), "0 of ?");
  EXPECT_EQ(place_with("PALS_RANKID=5 PALS_LOCAL_SIZE=2"), "5 of ?");
  EXPECT_EQ(place_with("PMI_PORT=localhost:4000 PMI_ID=1"), "1 of ?");
  EXPECT_EQ(place_with("PMI_PORT=localhost:4000"), "? of ?");
  EXPECT_EQ(place_with("PMIX_RANK=3 SHOAL_CLUSTER=off"), "alone");
  EXPECT_EQ(place_with("PMIX_RANK=x"), "alone");
}

TEST(Launch, AnMpiThatTakesEachProcessForAJobIsNoticed) {
  EXPECT_TRUE(launch_with("PMIX_RANK=0").agrees_with(0, 1));
  EXPECT_TRUE(launch_with("PMIX_RANK=2").agrees_with(2, 8));
  EXPECT_FALSE(launch_with("PMIX_RANK=2").agrees_with(0, 1));
  EXPECT_FALSE(launch_with("PALS_RANKID=0 PALS_LOCAL_SIZE=2").agrees_with(0, 1));
  EXPECT_FALSE(launch_with("PMI_PORT=localhost:4000 PMI_ID=0 MPI_LOCALNRANKS=2").agrees_with(0, 1));
  EXPECT_FALSE(launch_with("PMI_PORT=localhost:4000").agrees_with(0, 1));
  EXPECT_TRUE(launch_with("PMI_PORT=localhost:4000").agrees_with(1, 2));
  EXPECT_FALSE(launch_with("PMI_RANK=0 PMI_SIZE=2").agrees_with(0, 1));
}

TEST(Launch, ACommandInAnInteractiveSlurmShellIsAloneUnlessALauncherStartsIt) {
  const SlurmTask shell(true);
  for (const char* plugin : {"", kSlurmPmix, "PMI_RANK=0 PMI_SIZE=4 PMI_FD=9"})
    EXPECT_EQ(place_with(shell.step() + plugin), "alone") << plugin;
  EXPECT_EQ(place_with(shell.step() + "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4"), "0 of 4");
  EXPECT_EQ(place_with(shell.step() + "PMI_RANK=0 PMI_SIZE=4 MPI_LOCALNRANKS=4"), "0 of 4");
  EXPECT_EQ(place_with(shell.step() + "PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-7@1"), "0 of ?");
  EXPECT_EQ(place_with(shell.step() +
                       "PMI_RANK=0 PMI_SIZE=4 PMI_PORT=localhost:4000 PMI_ID=2 MPI_LOCALNRANKS=4"),
            "2 of ?");
}

TEST(Launch, AStepStartedFromThatShellIsOneJob) {
  const std::string direct = SlurmTask::step_of(getpid());
  const SlurmTask script(false);
  EXPECT_EQ(place_with(direct + kSlurmPmix), "0 of 4");
  EXPECT_EQ(place_with(script.step() + kSlurmPmix), "0 of 4");
  EXPECT_EQ(place_with(script.step() + kSlurmPmix + " SLURM_PROCID=3 PMIX_RANK=3"), "3 of 4");
  EXPECT_EQ(place_with(direct + kSlurmPmix + " SLURM_STEP_NUM_TASKS=1"), "alone");
  // With no plug-in of Slurm's for MPI, at most one process trains.
  EXPECT_EQ(place_with(direct), "0 of 4, apart");
  EXPECT_EQ(place_with(script.step()), "alone");
  EXPECT_EQ(place_with(script.step() + "SLURM_PROCID=1"), "1 of 4, apart");
}

}  // namespace
}  // namespace shoal::test
