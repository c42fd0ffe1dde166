#include "train/dist/data_parallel.h"

#include "backend/cpu/cpu_device.h"
#include "backend/cpu/host_session.h"
#include "base/append.h"
#include "train/dist/work.h"

namespace shoal {

class DataParallel::SplitSession final : public HostSession {
 public:
  SplitSession(DataParallel& parallel, const OptimizerConfig& optim, TrainState state)
      : HostSession(parallel.local_, parallel.task_.arch, optim, parallel.task_.training,
                    std::move(state)),
        parallel_(parallel) {}

 private:
  double differentiate(const Batch& batch, Floats& gradient) override {
    ChunkStats stats;
    const double sum =
        parallel_.backprop(std::span(state_.weights).first(arch_.weights()),
                           BatchSlice::of_step(arch_, optim_, steps_, state_), gradient, stats);
    CpuDevice::record(state_, stats);
    return sum / static_cast<double>(batch.rows * arch_.targets());
  }

  DataParallel& parallel_;
};

bool DataParallel::splits_rows(const FitTask& task) {
  constexpr double kLeastWork = 1 << 24;
  constexpr Index kMostFloats = Index{1} << 27;
  const Optimizer optimizer = task.optim.optimizer;
  if (!(is_update_rule(optimizer) || optimizer == Optimizer::lbfgs) ||
      task.arch.reach == Reach::series || step_work_of(task) < kLeastWork)
    return false;
  const auto batch = BatchSlice::of_all(task.arch, task.optim.batch_rows(task.training.size()));
  const Index parts = std::ssize(CpuDevice::part_ends(task.arch, task.training, batch));
  return parts > 1 && parts * task.arch.weights() <= kMostFloats;
}

template <class Result>
std::vector<Result> DataParallel::share(const Work<Result>& work) {
  constexpr Index kLocal = -1;
  std::vector<Replicas::ReplicaState> replicas = replicas_.present();
  if (local_works_ && partitioner_.goes_alone(clock_.seconds())) replicas.clear();
  std::vector<Index> workers;
  workers.reserve(replicas.size() + 1);
  for (const Replicas::ReplicaState& replica : replicas) workers.push_back(replica.worker);
  if (local_works_ || replicas.empty()) workers.push_back(kLocal);
  const std::vector<Index> counts = partitioner_.split(work.items, workers, clock_.seconds());

  struct Share {
    Index first = 0;
    std::optional<Result> answer;
    double seconds = 0;
  };
  std::vector<Share> shares(workers.size());
  std::vector<Result> results(workers.size());
  const Stopwatch watch;
  for (std::size_t i = 1; i < shares.size(); ++i)
    shares[i].first = shares[i - 1].first + counts[i - 1];
  const auto do_locally = [&](std::size_t i) {
    if (counts[i] > 0) results[i] = work.run_locally(shares[i].first, counts[i]);
  };
  try {
    for (std::size_t i = 0; i < replicas.size(); ++i) {
      if (counts[i] == 0) continue;
      replicas_.ask(
          replicas[i], work.kind, work.request(shares[i].first, counts[i]),
          static_cast<double>(counts[i]) * work.item_work,
          [&watch, &own = shares[i]](const Message* message) {
            if (message != nullptr) own.answer = message->read<Result>();
            own.seconds = watch.seconds();
          },
          work.rows);
    }
    if (workers.back() == kLocal) do_locally(replicas.size());
  } catch (...) {
    replicas_.settle();
    throw;
  }
  const double local_seconds = watch.seconds();
  replicas_.settle();
  waited_ += watch.seconds() - local_seconds;

  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (counts[i] == 0) continue;
    const bool is_local = workers[i] == kLocal;
    partitioner_.note(workers[i], counts[i], is_local ? local_seconds : shares[i].seconds,
                      clock_.seconds());
    if (shares[i].answer) results[i] = std::move(*shares[i].answer);
    if (!is_local && !shares[i].answer) do_locally(i);
  }
  partitioner_.note_step(replicas.empty(), work.items, watch.seconds(), clock_.seconds());
  return results;
}

std::vector<double> DataParallel::evaluate(const Architecture& arch, std::span<const float> weights,
                                           RowRange rows, std::span<float> outputs) {
  const Index size = arch.weights();
  const Index nets = std::ssize(weights) / size;
  if (nets < 2) return local_.evaluate(arch, weights, rows, outputs);
  const auto some = [&](Index first, Index count) {
    return weights.subspan(first * size, count * size);
  };
  std::vector<double> losses;
  for (const std::vector<double>&own : share<std::vector<double>>(
           {nets, step_work_of(task_), Message::Kind::score,
            [&](Index first, Index count) { return pack(some(first, count)); },
            [&](Index first, Index count) {
              return local_.evaluate(arch, some(first, count), rows, {});
            },
            &rows.source}))
    append(losses, own);
  return losses;
}

double DataParallel::backprop(std::span<const float> weights, const BatchSlice& whole,
                              std::span<float> gradient, ChunkStats& stats) {
  const Architecture& arch = task_.arch;
  const std::vector<Index> ends = CpuDevice::part_ends(arch, task_.training, whole);
  const auto slice_of = [&](Index first, Index count) {
    BatchSlice slice = whole;
    slice.from = first == 0 ? 0 : ends[first - 1];
    slice.to = ends[first + count - 1];
    return slice;
  };
  const double work = static_cast<double>(whole.batch.rows * task_.training.steps_per_row()) *
                      static_cast<double>(arch.training_work());
  const std::vector<PartialGradients> found = share<PartialGradients>(
      {std::ssize(ends), work / static_cast<double>(ends.size()), Message::Kind::slice,
       [&](Index first, Index count) { return pack(weights, slice_of(first, count)); },
       [&](Index first, Index count) {
         return local_.part_gradients(arch, weights, task_.training, slice_of(first, count));
       }});

  std::vector<const float*> parts;
  double loss = 0;
  for (const PartialGradients& partial : found) {
    stats += partial.stats;
    for (Index part = 0; part < std::ssize(partial.losses); ++part) {
      parts.push_back(&partial.gradients[part * arch.weights()]);
      loss += partial.losses[part];
    }
  }
  sums_.add(pool_, parts, arch.weights());
  sums_.write(gradient);
  return loss;
}

double DataParallel::gradient(const Architecture& arch, std::span<const float> weights,
                              const RowSource& rows, std::span<float> gradient) {
  const auto whole = BatchSlice::of_all(arch, rows.size());
  ChunkStats stats;
  const double loss = backprop(weights, whole, gradient, stats);
  for (const Index weight : arch.held) gradient[weight] = 0;
  return loss * whole.scale;
}

std::unique_ptr<TrainSession> DataParallel::session(const Architecture& /*arch*/,
                                                    const OptimizerConfig& optim,
                                                    const RowSource& /*rows*/, TrainStart start) {
  return std::make_unique<SplitSession>(*this, optim, std::move(start).state());
}

}  // namespace shoal
