#include "api/bench/workload.h"

#include <gmock/gmock.h>

namespace shoal::test {
namespace {

TEST(Workloads, EveryKindOfRowsTrainsByStepsAndByAPopulation) {
  ThreadPool pool(2);
  CpuDevice device(pool);
  for (const char* optimizer : {"adam", "pso"}) {
    const Options options{{"net", "lstm:3"}, {"optimizer", optimizer}, {"epochs", "30"}};
    for (const Workload& workload : {Workload{1, 40, {2, 1, 6, 1, true}, 1, options},
                                     Workload{1, 40, {2}, 1, options, 0, Reach::series}}) {
      const Architecture arch = workload.arch();
      const auto rows = workload.rows_of(0);
      Meter meter;
      JobControl control{meter};
      const Fit fit = fit_workload(device, pool, arch, workload.config().optimizer_for(arch, 40),
                                   *rows, 0, control);
      EXPECT_LT(device.evaluate(arch, fit.weights, *rows, {}).front(),
                device.evaluate(arch, Workload::start(arch, 0), *rows, {}).front());
    }
  }
}

}  // namespace
}  // namespace shoal::test
