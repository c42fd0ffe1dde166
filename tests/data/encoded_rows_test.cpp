#include "data/table/encoded_rows.h"

#include <cstring>
#include <numeric>

#include <gmock/gmock.h>

#include "backend/cpu/cpu_ops.h"
#include "base/random.h"
#include "data/table/dataset.h"
#include "data/table/infer_schema.h"
#include "io/encog/egb_file.h"
#include "support/encog.h"
#include "support/files.h"

namespace shoal::test {
namespace {

TEST(EncodedRows, OnDemandTheyHaveTheBitsOfHeldOnes) {
  // Enough records to be measured in several pieces. The values are exact in a Packed too.
  constexpr Index kRows = 100'001;
  RandomStream random(1, Draw::bench);
  const auto draw = [&](int count) { return static_cast<double>(random.bits() % count); };
  std::vector<double> values;
  for (Index row = 0; row < kRows; ++row) {
    values.insert(values.end(),
                  {row < 70'000 ? NAN : draw(1000), 7, draw(3), row == kRows - 1 ? 1.0 : 0.0,
                   draw(1000) / 8, draw(9) == 0 ? NAN : draw(50), draw(4)});
  }
  const Folder folder;
  ThreadPool pool(2);
  Meter meter;
  const auto frame = std::make_shared<const Frame>(
      read_egb(folder.write("a.egb", egb_bytes(4, 2, values)), {}, pool, meter));
  std::vector<std::string> warnings;
  Columns columns(*frame, {});
  Roles roles;
  roles.categorical = {"x2"};
  const Schema schema = infer_schema(columns, roles, warnings);
  const Dataset data(schema, frame, {}, Use::train, warnings);
  std::vector<Index> rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  const Dataset copy(schema, std::make_shared<const Frame>(frame->select(rows)), {}, Use::train,
                     warnings);

  rows.erase(rows.begin() + 3);
  const EncodedRows lazy(data.encoder, rows, data.encoder.measure(rows, false, pool), pool, 0);
  const TableRows held = copy.encoder.encode(rows, copy.encoder.measure(rows, false, pool), pool);
  EXPECT_EQ(lazy.size(), held.size());
  EXPECT_EQ(lazy.live_inputs(), held.live_inputs());
  EXPECT_THAT(lazy.live_inputs(), testing::Contains(false).Times(1));

  const Ops& ops = CpuOps::best();
  constexpr Index kStride = 64;
  const Index floats = kStride * (schema.inputs() + 3);
  std::vector<Index> chosen(50);
  std::ranges::generate(chosen, [&] { return random.bits() % rows.size(); });
  const Buffer a = ops.allocate(floats);
  const Buffer b = ops.allocate(floats);
  lazy.prefetch(chosen);
  lazy.fill(ops, chosen, {a.get(), kStride});
  held.fill(ops, chosen, {b.get(), kStride});
  EXPECT_EQ(std::memcmp(a.get(), b.get(), floats * sizeof(float)), 0);

  EXPECT_LT(EncodedRows::bytes_needed(data.encoder, 1'000'000'000), 2e8);
  EXPECT_GT(EncodedRows::bytes_needed(copy.encoder, 1'000'000'000), 2e10);
}

}  // namespace
}  // namespace shoal::test
