#include "train/dist/launch.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/paths.h"
#include "base/text.h"

namespace shoal {
namespace {

class LaunchVariables {
 public:
  explicit LaunchVariables(const std::function<std::string(const char*)>& text) : text_(text) {}

  [[nodiscard]] Launch launch() const {
    if (text_("SHOAL_CLUSTER") == "off") return {};
    const std::optional<Launch> told = told_for_mpi();
    const int tasks = number("SLURM_STEP_NUM_TASKS").value_or(0);
    const int task = number("SLURM_PROCID").value_or(0);
    // A launcher that runs within a Slurm job leaves Slurm's variables in place.
    if (tasks == 0 || (told && !is_slurms(*told, task, tasks))) return told.value_or(Launch());
    // The other tasks of such a step are shells that have ended, or that run something else.
    if (task == 0 && !is_the_task() && (!told || task_has_terminal())) return {};
    return {task, tasks, tasks, told.has_value()};
  }

 private:
  [[nodiscard]] bool has(const char* name) const { return !text_(name).empty(); }

  [[nodiscard]] std::optional<int> number(const char* name) const {
    const std::optional<double> value = parse_double(text_(name));
    return value >= 0 && value <= 1e9 ? std::optional(static_cast<int>(*value)) : std::nullopt;
  }

  /// By the variables through which MPI libraries find a launcher.
  [[nodiscard]] std::optional<Launch> told_for_mpi() const {
    const auto place = [&](const char* rank, std::optional<int> ranks) {
      const int least =
          std::max({number(rank).value_or(0) + 1, number("MPI_LOCALNRANKS").value_or(1),
                    number("PALS_LOCAL_SIZE").value_or(1)});
      return Launch{number(rank), ranks, ranks.value_or(least)};
    };
    if (const auto ranks = number("OMPI_COMM_WORLD_SIZE"); ranks > 0)
      return place("OMPI_COMM_WORLD_RANK", ranks);
    if (has("PMI_PORT") && (has("MPI_LOCALNRANKS") || !has("PMI_RANK")))
      return place("PMI_ID", std::nullopt);
    if (const auto ranks = number("PMI_SIZE"); ranks > 0) return place("PMI_RANK", ranks);
    for (const char* rank : {"PMIX_RANK", "PALS_RANKID", "PMI_RANK"}) {
      if (number(rank)) return place(rank, std::nullopt);
    }
    return std::nullopt;
  }

  /// Whether srun set those variables, as it does with --mpi=pmix or pmi2.
  [[nodiscard]] bool is_slurms(const Launch& told, int task, int tasks) const {
    // Open MPI's mpirun and MPICH's mpiexec each have one that srun never sets.
    if (has("OMPI_COMM_WORLD_SIZE") || has("MPI_LOCALNRANKS") || has("PMI_PORT")) return false;
    if (has("PMIX_NAMESPACE") && !text_("PMIX_NAMESPACE").starts_with("slurm.pmix.")) return false;
    return told.rank == task && told.ranks.value_or(tasks) == tasks;
  }

  /// Whether srun started this very process, and not a shell or a script that runs it.
  [[nodiscard]] bool is_the_task() const {
    return has("SLURM_TASK_PID") && link_target("/proc/self") == text_("SLURM_TASK_PID");
  }

  /// srun --pty sets SLURM_PTY_PORT, but the steps that are started from its shell inherit that.
  [[nodiscard]] bool task_has_terminal() const {
    const auto input =
        link_target(fmt::format("/proc/{}/fd/0", number("SLURM_TASK_PID").value_or(0)));
    return has("SLURM_PTY_PORT") && (!input || input->starts_with("/dev/pts/"));
  }

  const std::function<std::string(const char*)>& text_;
};

}  // namespace

bool Launch::agrees_with(int mpi_rank, int mpi_ranks) const {
  return rank.value_or(mpi_rank) == mpi_rank && ranks.value_or(mpi_ranks) == mpi_ranks &&
         mpi_ranks >= least_ranks && (rank || mpi_ranks > 1);
}

Launch find_launch(const std::function<std::string(const char*)>& variable) {
  return LaunchVariables(variable).launch();
}

}  // namespace shoal
