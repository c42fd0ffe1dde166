#include "api/report/workers_report.h"

#include <nlohmann/json.hpp>

#include "api/report/text_table.h"

namespace shoal {
namespace {

double total_work(std::span<const WorkerStats> workers) {
  double total = 1e-300;
  for (const WorkerStats& worker : workers) total += worker.work;
  return total;
}

}  // namespace

std::string workers_text(std::span<const WorkerStats> workers) {
  constexpr std::size_t kMostShown = 16;
  if (workers.empty()) return "";
  const double total = total_work(workers);
  TextTable table("llr");
  table.add({"", "device", "share", "nets", "idle"});
  for (const WorkerStats& worker : workers.first(std::min(kMostShown, workers.size()))) {
    table.add({"",
               workers.back().rank > 0 ? fmt::format("rank {}: {}", worker.rank, worker.name)
                                       : worker.name,
               fmt::format("{:.1f}%", 100 * worker.work / total), fmt::to_string(worker.nets),
               fmt::format("{:.2f} s", worker.idle_seconds)});
  }
  if (workers.size() <= kMostShown) return table.str();
  return fmt::format("{}  and {} more, which --json lists\n", table.str(),
                     workers.size() - kMostShown);
}

bool is_one_sided(std::span<const WorkerStats> workers) {
  return !workers.empty() && workers.front().work > 0.95 * total_work(workers);
}

Json workers_json(std::span<const WorkerStats> workers) {
  const double total = total_work(workers);
  Json json = Json::array();
  for (const WorkerStats& worker : workers) {
    json.push_back({{"device", worker.name},
                    {"rank", worker.rank},
                    {"share", worker.work / total},
                    {"nets", worker.nets},
                    {"busy_seconds", worker.busy_seconds},
                    {"idle_seconds", worker.idle_seconds}});
  }
  return json;
}

}  // namespace shoal
