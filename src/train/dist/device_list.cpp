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

WorkerSpec gpu_worker(const std::string& id, int threads, Precision precision) {
  // The threads prepare each net's data and score its answers, and sleep while the card works.
  return {threads, true, [id, precision](FiberPool& pool) {
            const std::shared_ptr<Gpu> gpu = open_gpu(id);
            auto device = std::make_unique<GpuDevice>(gpu, GpuLimits(gpu->info(), precision), pool);
            pool.set_width(device->width());
            WorkerSpec::Opened opened{nullptr, static_cast<double>(gpu->info().memory),
                                      device->tensor_cores() == Precision::fast, device->warning()};
            opened.device = std::move(device);
            return opened;
          }};
}

}  // namespace

int DeviceOptions::threads_for(const Transport::RankInfo& place) const {
  return threads ? *threads : place.share ? place.share->cores : usable_cores();
}

DeviceList device_list_of(const DeviceOptions& options, const Transport::RankInfo& place) {
  const int threads = options.threads_for(place);
  const std::vector<std::string>& names = options.names;
  DeviceList device_list;
  if (names.empty() || std::ranges::count(names, "cpu") > 0)
    device_list.workers.push_back(cpu_worker(threads));
  for (const std::string& name : names) {
    if (name != "cpu") device_list.workers.push_back(gpu_worker(name, threads, options.precision));
  }
  if (!names.empty() || !may_have_a_card()) return device_list;
  device_list.find_cards = [threads, precision = options.precision,
                            share = place.share](std::string& problem) {
    const Cards cards = share ? Cards{share->cards, share->card_problem} : usable_cards();
    problem = cards.problem;
    std::vector<WorkerSpec> workers;
    workers.reserve(cards.ids.size());
    for (const std::string& id : cards.ids) workers.push_back(gpu_worker(id, threads, precision));
    return workers;
  };
  return device_list;
}

}  // namespace shoal
