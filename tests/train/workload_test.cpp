#include "bench/workload.h"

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
      const Plan plan = workload.plan();
      const auto rows = workload.rows_of(0);
      Meter meter;
      JobControl control{meter};
      const Fit fit = fit_workload(device, pool, plan, workload.method().recipe_for(plan, 40),
                                   *rows, 0, control);
      EXPECT_LT(device.evaluate(plan, fit.weights, *rows, {}).front(),
                device.evaluate(plan, Workload::start(plan, 0), *rows, {}).front());
    }
  }
}

}  // namespace
}  // namespace shoal::test
