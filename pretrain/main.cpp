// Trains the mixing net that shoal ships, on synthetic series alone, and writes its weights.

#include <cmath>
#include <numeric>

#include "backend/cpu/cpu_device.h"
#include "base/file.h"
#include "model/members/mixing_net.h"
#include "synthetic_series.h"

namespace shoal {
namespace {

constexpr Index kBatch = 512;
constexpr Index kStepsPerRound = 200;
constexpr Index kRowsPerSeries = 4;
constexpr Index kSeriesPerTask = 256;

Index draw_season(Sampler& draw) {
  const std::array<std::pair<Index, double>, 7> shares{
      {{1, 0.27}, {4, 0.17}, {12, 0.26}, {7, 0.12}, {24, 0.05}, {52, 0.06}, {168, 0.01}}};
  double rest = draw.uniform();
  for (const auto& [season, share] : shares) {
    if ((rest -= share) < 0) return season;
  }
  return draw.whole(2, 31);
}

void add_series(Sampler& draw, MixingExamples& examples) {
  const Index season = draw_season(draw);
  const auto context = static_cast<double>(PlainForecasts::context(season));
  const double usual = std::min(
      context, draw.scale_between(std::max(12.0, 2 * static_cast<double>(season)), 2 * context));
  const Index history = draw.chance(0.06)
                            ? draw.whole(1, 12)
                            : static_cast<Index>(std::min(context, usual * draw.between(0.6, 1.3)));
  const Index origin = std::max(history, round_up(static_cast<Index>(usual), season));
  const Index horizon =
      draw.chance(0.75) ? std::clamp<Index>(2 * season, 6, 24) : std::max<Index>(60, season);
  const std::vector<double> series = synthetic_series(draw, origin + horizon, season, origin);
  examples.begin_origin(examples.add_history(std::span(series).first(origin).last(history), season),
                        history);
  for (Index row = 0; row < kRowsPerSeries; ++row) {
    const Index ahead = draw.whole(0, horizon - 1) / (row == 0 ? 4 : 1);
    examples.add_row(ahead, {}, series[origin + ahead]);
  }
}

void draw_rows(Index round, ThreadPool& pool, MixingRows& rows) {
  std::vector<MixingExamples> parts(kStepsPerRound * kBatch / kRowsPerSeries / kSeriesPerTask);
  pool.for_each(std::ssize(parts), [&](Index part) {
    Sampler draw(member_seed(round, part));
    for (Index series = 0; series < kSeriesPerTask; ++series) add_series(draw, parts[part]);
  });
  rows = {MixingExamples::joined(parts), MixingRows::Purpose::training};
}

/// Each round has new series.
std::vector<float> pretrain(Index rounds) {
  ThreadPool pool(usable_cores());
  CpuDevice device(pool);
  MixingRows rows;
  draw_rows(0, pool, rows);
  const MixingNet net(MixingNet::Training::fresh, 0);
  const Architecture arch = net.arch();
  const OptimizerConfig optim =
      MixingNet::optimizer(0.003F, kBatch, rounds * kStepsPerRound, rows.size());
  const auto session =
      device.session(arch, optim, rows, {optim, net.random_weights(0).values(), 0});
  for (Index round = 0, step = 0; round < rounds; ++round) {
    if (round > 0) draw_rows(round, pool, rows);
    const TrainClock* clock = nullptr;
    for (const Index end = step + kStepsPerRound; step < end; step = clock->step) {
      clock = &session->advance(end - step);
      if (!std::isfinite(clock->step_loss)) fail("training diverged");
    }
    if (clock != nullptr)
      fmt::print("round {} of {}: loss {:.4f}\n", round + 1, rounds, clock->epoch_loss);
  }
  const Floats weights = session->state().weights;
  return {weights.begin(), weights.begin() + arch.weights()};
}

}  // namespace
}  // namespace shoal

int main(int count, char** words) {
  try {
    if (count != 3 || std::stol(words[1]) < 1) shoal::fail("usage: shoal_pretrain ROUNDS FILE");
    const std::vector<float> weights = shoal::pretrain(std::stol(words[1]));
    shoal::OutputFile file(words[2]);
    file.write({reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(float)});
    file.commit();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
