#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_device.h"
#include "base/archive.h"
#include "support/every_target.h"
#include "support/problem.h"
#include "train/dist/packed_rows.h"

namespace shoal::test {
namespace {

/// Random rows in compact form, and a problem whose rows have the inputs that those stand for.
class RandomBins final : public RowSource {
 public:
  RandomBins(Bins bins, bool is_centred, std::string_view hidden, Index count)
      : problem(bins.inputs(), hidden, {Head{}}, count), bins_(std::move(bins)) {
    problem.arch.binned_work = bins_.work();
    RandomStream random(count, Draw::synthetic);
    const auto draw = [&](double low, double high) {
      return static_cast<float>(std::lerp(low, high, random.uniform()));
    };
    for (Index i = 0; i < bins_.inputs() && is_centred; ++i) {
      bins_.centers.push_back(draw(0, 1));
      bins_.gains.push_back(draw(0.1, 2));
    }
    for (Row& row : problem.rows) {
      row.inputs.resize(bins_.dense);
      records_.insert(records_.end(), row.inputs.begin(), row.inputs.end());
      for (Index column = 0; column < std::ssize(bins_.columns); ++column) {
        const auto inputs = static_cast<int>(bins_.columns[column]);
        const bool is_one_hot = column < bins_.one_hot_columns;
        const float drawn = draw(-1, inputs + (is_one_hot ? -0.01 : 1));
        const double position = is_one_hot || random.uniform() < 0.3 ? std::floor(drawn) : drawn;
        records_.push_back(static_cast<float>(position));
        for (int j = 0; j < inputs; ++j) {
          const double ramp =
              std::clamp(position - j, j == 0 ? -9.0 : 0.0, j + 1 == inputs ? 9.0 : 1.0);
          row.inputs.push_back(is_one_hot ? static_cast<double>(position == j) : ramp);
        }
      }
      for (std::size_t i = 0; i < bins_.centers.size(); ++i)
        row.inputs[i] = (row.inputs[i] - bins_.centers[i]) * bins_.gains[i];
      records_.insert(records_.end(),
                      {static_cast<float>(row.targets[0]), static_cast<float>(row.weight)});
    }
    records_.resize(records_.size() + Records::kSlack);
  }

  [[nodiscard]] Index size() const override { return std::ssize(problem.rows); }
  [[nodiscard]] const Bins* bins() const override { return &bins_; }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    fill_expanded(ops, rows, tile);
  }
  void fill_binned(const Ops& ops, std::span<const Index> rows, const Tile& inputs,
                   const Tile& truths) const override {
    const Index fields = bins_.fields();
    ops.gather({records_.data(), fields + 2, fields}, rows, inputs);
    ops.gather({&records_[fields], fields + 2, 2}, rows, truths);
  }

  Problem problem;

 private:
  Bins bins_;
  std::vector<float> records_;
};

using BinnedProducts = EveryTarget;
SHOAL_ON_EVERY_TARGET(BinnedProducts);

TEST_P(BinnedProducts, GiveTheReferencesLossAndGradient) {
  ThreadPool pool(1);
  CpuDevice device(pool);
  const Bins mixed{3, {1, 5, 2, 1, 32, 7}, 2};
  const Bins many{0, std::vector<Index>(21, 2), 18};
  const Bins none{5, {}, 0};
  // A layer of 4 units takes the expanded inputs. 300 rows are more than a tile.
  for (const auto& [bins, hidden, count] : {std::tuple{mixed, "8:tanh", 300},
                                            {mixed, "141:tanh", 37},
                                            {mixed, "4:tanh", 20},
                                            {many, "45:tanh,9:tanh", 17},
                                            {none, "13:tanh", 1}}) {
    for (const bool is_centred : {false, true}) {
      const RandomBins rows(bins, is_centred, hidden, count);
      const Problem& problem = rows.problem;
      Vector expected;
      const double loss = reference_loss(problem.arch, problem.weights, problem.rows, &expected);
      std::vector<float> gradient(expected.size());
      EXPECT_NEAR(device.gradient(problem.arch, problem.floats(), rows, gradient), loss,
                  1e-5 * (1 + loss))
          << hidden;
      EXPECT_TRUE(near(gradient, expected, 2e-5)) << hidden;
      EXPECT_NEAR(device.evaluate(problem.arch, problem.floats(), rows, {}).front(), loss,
                  1e-5 * (1 + loss))
          << hidden;
    }
  }
}

TEST_P(BinnedProducts, ASessionThatTransposesItsFirstMatrixGivesTheSameBits) {
  ThreadPool pool(1);
  CpuDevice device(pool);
  // Batches of one tile, of several, and of several parts.
  for (const auto& [hidden, batch, optimizer] : {std::tuple{"16:tanh", 32, Optimizer::adam},
                                                 {"48:tanh,5:tanh", 300, Optimizer::sgd},
                                                 {"144:tanh", 1100, Optimizer::rprop}}) {
    for (const bool is_centred : {false, true}) {
      const RandomBins rows({3, {1, 5, 2, 32, 7}, 2}, is_centred, hidden, 1100);
      const Architecture& arch = rows.problem.arch;
      const std::vector<float> start = rows.problem.floats();
      const auto train = [&, batch = batch, optimizer = optimizer](float clip) {
        OptimizerConfig optim;
        optim.optimizer = optimizer;
        optim.batch = batch;
        optim.epochs = 3;
        optim.rate = 0.01F;
        optim.first_l1 = optim.last_l1 = 0.1F;
        optim.clip = clip;
        const auto first = device.session(arch, optim, rows, {optim, start, 1});
        first->advance(1);
        const auto second = device.session(arch, optim, rows, first->state());
        second->advance(1);
        return std::pair(second->weights()->read(), second->state().slots);
      };
      // A net that might be clipped keeps the usual order.
      const auto usual = train(1e30F);
      EXPECT_NE(usual.first, start);
      EXPECT_EQ(train(0), usual) << hidden;
    }
  }
}

TEST_P(BinnedProducts, RowsTravelInCompactFormAndGiveTheSameBits) {
  ThreadPool pool(1);
  CpuDevice device(pool);
  const RandomBins rows({2, {3, 20, 20}, 1}, true, "16", 70);
  const Architecture& arch = rows.problem.arch;
  const std::string bytes = pack(PackedRows(rows, arch, rows.size()));
  EXPECT_LT(bytes.size(), rows.size() * arch.inputs());
  PackedRows copy;
  unpack(bytes, copy);
  std::vector<float> expected(arch.weights());
  std::vector<float> found(arch.weights());
  device.gradient(arch, rows.problem.floats(), rows, expected);
  device.gradient(arch, rows.problem.floats(), copy, found);
  EXPECT_EQ(found, expected);
}

}  // namespace
}  // namespace shoal::test
