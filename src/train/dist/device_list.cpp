#include "train/dist/device_list.h"

#include "backend/cpu/cpu_device.h"
#include "backend/gpu/nets/gpu_device.h"
#include "backend/gpu/registry.h"

namespace shoal {
namespace {

WorkerSpec cpu_worker(int threads) {
  return {threads, false,
          [](FiberPool& pool) { return WorkerSpec::Opened{std::make_unique<CpuDevice>(pool)}; }};
}

WorkerSpec gpu_worker(const std::string& id, int threads) {
  // They only put rows in order and keep each net's books.
  constexpr int kMostThreads = 4;
  return {std::min(threads, kMostThreads), true, [id](FiberPool& pool) {
            const std::shared_ptr<Gpu> gpu = open_gpu(id);
            auto device = std::make_unique<GpuDevice>(gpu, GpuLimits(gpu->info()), pool);
            pool.set_width(device->width());
            return WorkerSpec::Opened{std::move(device), static_cast<double>(gpu->info().memory)};
          }};
}

}  // namespace

int DeviceOptions::threads_for(const Transport::RankInfo& place) const {
  if (threads || place.local_ranks == 1) return threads.value_or(usable_cores());
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores / place.local_ranks, 1, usable_cores());
}

DeviceList device_list_of(const DeviceOptions& options, const Transport::RankInfo& place) {
  const int threads = options.threads_for(place);
  const std::vector<std::string>& names = options.names;
  DeviceList device_list;
  if (names.empty() || std::ranges::count(names, "cpu") > 0)
    device_list.workers.push_back(cpu_worker(threads));
  for (const std::string& name : names) {
    if (name != "cpu") device_list.workers.push_back(gpu_worker(name, threads));
  }
  if (!names.empty() || !may_have_a_card()) return device_list;
  device_list.find_cards = [threads, place](std::string& problem) {
    Cards cards = usable_cards();
    if (place.local_rank == 0) problem = std::move(cards.problem);
    std::vector<WorkerSpec> workers;
    for (Index i = place.local_rank; i < std::ssize(cards.ids); i += place.local_ranks)
      workers.push_back(gpu_worker(cards.ids[i], threads));
    return workers;
  };
  return device_list;
}

}  // namespace shoal
