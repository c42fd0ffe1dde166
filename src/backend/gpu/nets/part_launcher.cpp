#include "backend/gpu/nets/part_launcher.h"

#include <cstring>

#include "backend/gpu/gpu_ops.h"
#include "base/system.h"

namespace shoal {
namespace {

/// Whose part of an evaluation this is.
struct Owner {
  ScoreRequest* request;
  Index net;
  Index first;  ///< Among the request's rows, or among their steps if those have the outputs.
};

void hand_back(const Architecture& arch, const Stores& stores, const LaunchBatch& batch,
               const Tile& outputs, std::span<const Owner> owners) {
  const Index parts = std::ssize(owners);
  const Index width = arch.loss_sums();
  const std::vector<double> cells = stores.sums.download(parts * width);
  std::vector<DownloadPiece> pieces;
  const auto take = [&](Index from, Index floats, float* to) {
    pieces.push_back({4 * from, 4 * floats, to});
  };
  for (Index part = 0; part < parts; ++part) {
    const auto& [request, net, first] = owners[part];
    for (Index i = 0; i < width; ++i) {
      float sum = 0;
      std::memcpy(&sum, &cells[i * parts + part], sizeof(sum));
      request->sums[net * width + i] += sum;
    }
    if (request->outputs.empty()) continue;
    if (arch.labels_steps()) {
      take(part * outputs.net_stride, batch.step_parts[part].route->steps * arch.outputs(),
           &request->outputs[(net * request->steps + first) * arch.outputs()]);
      continue;
    }
    for (Index unit = 0; unit < arch.answers(); ++unit) {
      take(part * outputs.net_stride + unit * outputs.stride, batch.parts[part].rows,
           &request->outputs[(net * arch.answers() + unit) * request->rows.size() + first]);
    }
  }
  if (!pieces.empty()) stores.gpu->scatter(outputs.data, pieces);
}

}  // namespace

LaunchBudget first_budget(const Stores& stores, Index work_per_row) {
  constexpr double kRateOfAUnit = 2e9;
  const double seconds = stores.limits.launch_seconds;
  return {seconds, seconds * kRateOfAUnit * static_cast<double>(stores.gpu->info().units) /
                       static_cast<double>(work_per_row + Architecture::kRowWork)};
}

PartLauncher::PartLauncher(Stores& stores, const Architecture& arch, Runner& runner)
    : stores_(stores),
      arch_(arch),
      runner_(runner),
      score_budget_(first_budget(stores, arch.forward_work())),
      gradient_budget_(first_budget(stores, arch.training_work())) {}

Index PartLauncher::total_floats(const Architecture& arch) {
  return 2 * (arch.padded_weights() + 2);
}

const std::vector<RowSlice>& PartLauncher::split(const Sampler& sampler, Index first, Index rows,
                                                 const Route::Terms* trained) {
  const Route::Terms terms = trained != nullptr ? *trained : Route::Terms{};
  const SplitKey key{sampler.source, first, rows, terms.bptt, terms.serial, terms.carries};
  if (sampler.shuffled || asked_ != key) {
    slices_ = trained != nullptr ? runner_.split(sampler, first, rows, terms)
                                 : runner_.split_scored(sampler, first, rows);
  }
  asked_ = sampler.shuffled ? std::nullopt : std::optional(key);
  return slices_;
}

bool PartLauncher::is_full(const LaunchBudget& budget, const RowSlice& slice, Index results) const {
  if (parts_.empty()) return false;
  const Index parts = std::ssize(parts_);
  const Index length = std::max(slice.length(), length_);
  const Index room = stores_.limits.scratch / (runner_.part_floats(length) + results + 1);
  if (stores_.rows.is_full() || parts >= std::min(room, GpuOps::kMostNets)) return true;
  if (!arch_.has(LayerKind::recurrent)) return parts >= budget.fits(length);
  // A recurrent net has no time budget: fewer parts would not shorten its run along the steps. But
  // all parts are padded to the longest.
  constexpr Index kFreePadding = Index{1} << 16;
  return (parts + 1) * length > 3 * (all_lengths_ + slice.length()) + kFreePadding;
}

void PartLauncher::add(const order::Part& part, const RowSlice& slice, const StepPart& step_part) {
  parts_.push_back(part);
  if (slice.route) step_parts_.push_back(step_part);
  rows_ = std::max(rows_, slice.rows);
  length_ = std::max(length_, slice.length());
  all_lengths_ += slice.length();
}

Index PartLauncher::run(float dropout, const std::function<void(const LaunchBatch&)>& launch) {
  if (parts_.empty()) return 0;
  // Both lists keep their memory, since a swarm's is large enough to come fresh from the system.
  std::swap(parts_, launched_);
  parts_.clear();
  const std::vector<order::Part>& parts = launched_;
  const std::vector<StepPart> step_parts = std::exchange(step_parts_, {});
  const Index length = std::exchange(length_, 0);
  all_lengths_ = 0;
  stores_.rows.send();
  const LaunchBatch batch{parts,
                          std::exchange(rows_, 0),
                          dropout,
                          stores_.parts.upload(parts),
                          stores_.sums.zeros(std::ssize(parts) * arch_.loss_sums()),
                          step_parts};
  launch(batch);
  return std::ssize(parts) * length;
}

void PartLauncher::score(std::span<ScoreRequest* const> requests) {
  const bool wanted =
      std::ranges::any_of(requests, [](const ScoreRequest* own) { return !own->outputs.empty(); });
  std::vector<Owner> owners;
  owners.reserve(launched_.size());
  const auto flush = [&] {
    if (parts_.empty()) return;
    stores_.tallies.begin(1);
    double seconds = 0;
    const Index work = run(0, [&](const LaunchBatch& batch) {
      const Stopwatch watch;
      Tile outputs;
      stores_.gpu->repeatable([&] { outputs = runner_.evaluate(batch, wanted); });
      hand_back(arch_, stores_, batch, wanted ? outputs : Tile{}, owners);
      seconds = watch.seconds();
    });
    score_budget_.measured(work, seconds);
    stores_.stats += stores_.tallies.collect().front();
    owners.clear();
  };
  // Of nets begin .. end-1, which have the same rows. They follow each other, so that those are
  // streamed once and stay in cache.
  const auto add_nets = [&](ScoreRequest* request, Index begin, Index end) {
    const RowRange& range = request->rows;
    const Sampler sampler{&range.source, arch_.fields()};
    const Index first = range.begin + begin * range.net_stride;
    Index steps_before = 0;
    for (const RowSlice& own : split(sampler, first, range.size(), nullptr)) {
      order::Part part{};
      for (Index net = begin; net < end; ++net) {
        if (is_full(score_budget_, own, wanted ? arch_.outputs() * std::max(own.rows, rows_) : 0))
          flush();
        if (net == begin || parts_.empty())
          part = stores_.rows.part(sampler, first + own.first, own.rows);
        part.weights = request->weights.offset() + net * arch_.weights();
        add(part, own, {own.route, range.source.steps()});
        owners.push_back({request, net, arch_.labels_steps() ? steps_before : own.first});
      }
      steps_before += own.length();
    }
  };
  asked_.reset();
  for (ScoreRequest* request : requests) {
    request->sums.assign(request->nets * arch_.loss_sums(), 0);
    if (arch_.labels_steps()) request->steps = request->rows.steps();
    const Index together = request->rows.net_stride == 0 ? request->nets : 1;
    for (Index net = 0; net < request->nets; net += together)
      add_nets(request, net, net + together);
  }
  flush();
}

void PartLauncher::differentiate(std::span<const GradientRequest* const> requests,
                                 const float* movable) {
  differentiate(requests, [&] {
    stores_.gpu->repeatable([&] { queue_gradients(requests, movable); });
    stores_.gpu->wait();
  });
}

void PartLauncher::differentiate(std::span<const GradientRequest* const> requests,
                                 const std::function<void()>& queue_all) {
  stores_.tallies.begin(std::ssize(requests));
  const Stopwatch watch;
  queue_all();
  gradient_budget_.measured(std::exchange(queued_work_, 0), watch.seconds());
  const std::vector<ChunkStats> stats = stores_.tallies.collect();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    stores_.stats += stats[i];
    if (requests[i]->stats != nullptr) *requests[i]->stats += stats[i];
  }
}

void PartLauncher::queue_gradients(std::span<const GradientRequest* const> requests,
                                   const float* movable) {
  const Index size = arch_.padded_weights();
  std::vector<order::Summing> summings;
  const auto flush = [&] {
    queued_work_ += run(requests.front()->dropout, [&](const LaunchBatch& batch) {
      float* gradients = stores_.gradients.reserve(std::ssize(batch.parts) * size);
      const order::Summing* orders = stores_.summings.upload(summings);
      runner_.differentiate(batch, gradients);
      stores_.weights.program().run("sum_parts", {std::ssize(summings), groups_along(size + 1)},
                                    orders, gradients, batch.sums, arch_.weights(), size, movable,
                                    stores_.weights.data());
    });
    summings.clear();
  };
  asked_.reset();
  for (int tally = 0; tally < std::ssize(requests); ++tally) {
    const GradientRequest* request = requests[tally];
    const Sampler& sampler = request->sampler;
    for (const RowSlice& own : split(sampler, request->first, request->rows, &request->terms)) {
      if (is_full(gradient_budget_, own, size)) flush();
      if (own.first == 0 || summings.empty())
        summings.push_back(
            {request->total.offset(), static_cast<int>(parts_.size()), 0, own.first == 0 ? 1 : 0});
      ++summings.back().parts;
      order::Part part = stores_.rows.part(sampler, request->first + own.first, own.rows);
      part.weights = request->weights.offset();
      part.dropout_key = request->dropout_key;
      add(part, own, {own.route, sampler.source->steps(), request->carry, tally});
    }
  }
  flush();
}

}  // namespace shoal
