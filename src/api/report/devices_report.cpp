#include "api/report/devices_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "api/report/text_table.h"
#include "base/text.h"

namespace shoal {
namespace {

std::string device_notes(const GpuInfo& device, std::span<const GpuInfo> all) {
  std::vector<std::string> notes;
  for (const GpuInfo& other : all) {
    if (other.same_as == device.id && other.problem.empty()) notes.push_back("also " + other.id);
  }
  if (!device.is_card && device.id != "cpu") notes.emplace_back("no card, so auto leaves it out");
  if (!device.has_double) notes.emplace_back("no double");
  return fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace

std::string devices_text(std::span<const GpuInfo> devices) {
  TextTable table("llrrl");
  table.add({"device", "name", "units", "memory", ""});
  std::string problems;
  for (const GpuInfo& device : devices) {
    if (!device.problem.empty()) {
      problems += printable(fmt::format(
          "  {}{}: {}.{}", device.id, device.name.empty() ? "" : " (" + device.name + ")",
          device.problem, device.same_as.empty() ? "" : " It works as " + device.same_as + "."));
      problems += '\n';
    } else if (device.same_as.empty()) {
      table.add({device.id, device.name, fmt::to_string(device.units), size_in_words(device.memory),
                 device_notes(device, devices)});
    }
  }
  return table.str() + (problems.empty() ? "" : "\nNot usable\n" + problems);
}

Json devices_json(std::span<const GpuInfo> devices) {
  Json list = Json::array();
  for (const GpuInfo& device : devices) {
    Json& entry = list.emplace_back(
        Json{{"id", device.id}, {"name", device.name}, {"usable", device.problem.empty()}});
    if (!device.same_as.empty()) entry["same_as"] = device.same_as;
    if (!device.problem.empty()) {
      entry["problem"] = device.problem;
      continue;
    }
    entry["kind"] = device.id == "cpu" ? "cpu" : device.is_card ? "card" : "other";
    entry["memory"] = device.memory;
    entry["units"] = device.units;
    entry["double"] = device.has_double;
    if (device.local_memory > 0) entry["local_memory"] = device.local_memory;
    if (device.peak_rate > 0) entry["peak_gflops"] = device.peak_rate / 1e9;
  }
  return {{"devices", list}};
}

}  // namespace shoal
