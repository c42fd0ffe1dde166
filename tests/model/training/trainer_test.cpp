#include "model/training/trainer.h"

#include <gtest/gtest.h>

#include "api/input.h"
#include "api/training_data.h"
#include "support/files.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// Of an ensemble of 50 for each of so many ids.
Index nets_of_a_task(int ids) {
  std::string rows = kFleetHeader;
  for (int id = 0; id < ids; ++id) rows += fleet_rows(std::to_string(id), 40);
  const Folder folder;
  const Settings settings(
      Options{{"by", "id"}, {"target", "y"}, {"net", "4"}, {"ensemble", "50"}}.values());
  Engine engine({.names = {"cpu"}, .threads = 1});
  Meter meter;
  std::vector<std::string> warnings;
  const auto frame = load_rows(folder.write("rows.csv", rows), settings.csv_request(), settings,
                               nullptr, engine.pool, meter, warnings);
  TrainedModel model;
  const TrainingData data(settings, settings, frame, model, engine.pool, meter, warnings);
  return Trainer(model, *data.rows, data.options, engine).demand().task_nets;
}

TEST(Trainer, ACardKeepsRoomForAWholeEnsembleOnlyIfThatTravelsAsOneTask) {
  EXPECT_EQ(nets_of_a_task(1), 1);
  EXPECT_EQ(nets_of_a_task(3), 1);
  EXPECT_EQ(nets_of_a_task(10), 50);
}

}  // namespace
}  // namespace shoal::test
