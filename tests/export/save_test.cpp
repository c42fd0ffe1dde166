// The test_*.py files beside this one run what is saved.

#include "shoal/convert.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

using Saving = Jobs;

TEST_F(Saving, AnExportsNameGetsWhatConvertWrites) {
  const std::string csv = kFleetHeader + fleet_rows("p", 40) + fleet_rows("q/r", 40, 2);
  const Model model = train_on(csv, {{"by", "id"}, {"target", "y"}}).model;
  model.save(folder.path("m.shoal"));
  const Folder converted;
  for (const std::string name : {"m.onnx", "m.h"}) {
    model.save(folder.path(name));
    convert(folder.path("m.shoal"), converted.path(name));
  }
  EXPECT_THAT(converted.names(), ElementsAre("m.p.h", "m.p.onnx", "m.q%2Fr.h", "m.q%2Fr.onnx"));
  for (const std::string& name : converted.names())
    EXPECT_EQ(folder.read(name), converted.read(name)) << name;
}

}  // namespace
}  // namespace shoal::test
