#include "backend/cpu/cpu_device.h"
#include "support/checkpoint_hooks.h"

namespace shoal::test {
namespace {

TEST(Migrants, EveryMethodSearchesOnFromABetterIslandsBest) {
  struct Port final : CheckpointHook {
    [[nodiscard]] std::string_view state() const override { return ""; }
    bool wants_state() override { return false; }
    void keep(std::string /*state*/) override {}
    [[nodiscard]] bool trades() const override { return true; }
    Migrant trade(Migrant own) override {
      least = own.loss;
      return ++trades_made == 5 ? gift : own;
    }
    Migrant gift;
    double least = 0;
    int trades_made = 0;
  };
  ThreadPool pool(2);
  CpuDevice cpu(pool);
  const TestNet teacher({{"optimizer", "lbfgs"}, {"epochs", "15"}});
  Port port;
  port.gift.weights = teacher.fit(cpu, pool).weights;
  port.gift.loss = cpu.evaluate(teacher.arch, port.gift.weights, teacher.training, {}).front();
  for (const char* optimizer : {"pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"}) {
    port.trades_made = 0;
    TestNet({{"optimizer", optimizer}, {"epochs", "150"}, {"patience", "0"}}).fit(cpu, pool, &port);
    EXPECT_LT(port.least, port.gift.loss) << optimizer;
  }
}

}  // namespace
}  // namespace shoal::test
