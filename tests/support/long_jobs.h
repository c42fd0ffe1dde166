#pragma once

#include "support/forecasts.h"
#include "support/shell.h"

namespace shoal::test {

/// The program, on jobs that are long enough to be stopped halfway.
class LongJobs : public Shell {
 protected:
  LongJobs() {
    std::string fleet = kFleetHeader;
    std::string series = kSeriesHeader;
    for (int id = 0; id < 12; ++id) {
      fleet += fleet_rows(std::to_string(id), 100 + 10 * id, id, id);
      if (id < 4) series += wave_rows(std::to_string(id), 70 + id);
    }
    folder.write("d.csv", fleet);
    folder.write("s.csv", series);
  }

  /// The file that the command writes, as `-o out`.
  std::string result_of(const std::string& command) {
    const Result result = run(command + " -o out --quiet");
    EXPECT_EQ(result.status, 0) << command << '\n' << result.err;
    return folder.read("out");
  }

  /// Starts it, waits for a checkpoint and then `delay` seconds, and runs `kill`, in which $job is
  /// its process. It may have ended by then.
  Result stop(const std::string& command, double delay, const std::string& kill) {
    return run(
        fmt::format("{{ {} -o out --quiet --checkpoint-every 0.01 & }}; job=$!; "
                    "until [ -e out.checkpoint ] || ! kill -0 $job; do sleep 0.005; done; sleep "
                    "{}; {}; wait $job",
                    command, delay, kill));
  }

  const std::string fleet = "shoal train d.csv --target y --by id --patience 0 ";
  const std::string single = "shoal train d.csv --target y --patience 0 ";
  const std::string series = " s.csv --by id --time t --target y --horizon 2 ";
};

}  // namespace shoal::test
