#include "report/lanes_report.h"

#include <nlohmann/json.hpp>

#include "report/text_table.h"

namespace shoal {
namespace {

double total_work(std::span<const LaneAccount> lanes) {
  double total = 1e-300;
  for (const LaneAccount& lane : lanes) total += lane.work;
  return total;
}

}  // namespace

std::string lanes_text(std::span<const LaneAccount> lanes) {
  constexpr std::size_t kMostShown = 16;
  if (lanes.empty()) return "";
  const double total = total_work(lanes);
  TextTable table("llr");
  table.add({"", "device", "share", "nets", "idle"});
  for (const LaneAccount& lane : lanes.first(std::min(kMostShown, lanes.size()))) {
    table.add({"",
               lanes.back().rank > 0 ? fmt::format("rank {}: {}", lane.rank, lane.name) : lane.name,
               fmt::format("{:.1f}%", 100 * lane.work / total), fmt::to_string(lane.nets),
               fmt::format("{:.2f} s", lane.idle_seconds)});
  }
  if (lanes.size() <= kMostShown) return table.str();
  return fmt::format("{}  and {} more, which --json lists\n", table.str(),
                     lanes.size() - kMostShown);
}

bool is_one_sided(std::span<const LaneAccount> lanes) {
  return !lanes.empty() && lanes.front().work > 0.95 * total_work(lanes);
}

Json lanes_json(std::span<const LaneAccount> lanes) {
  const double total = total_work(lanes);
  Json json = Json::array();
  for (const LaneAccount& lane : lanes) {
    json.push_back({{"device", lane.name},
                    {"rank", lane.rank},
                    {"share", lane.work / total},
                    {"nets", lane.nets},
                    {"busy_seconds", lane.busy_seconds},
                    {"idle_seconds", lane.idle_seconds}});
  }
  return json;
}

}  // namespace shoal
