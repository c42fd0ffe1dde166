#include "model/forecast/wild_report.h"

#include "io/cell.h"

namespace shoal {

std::string describe_wild(const Schema& schema, const TargetHistory& past, const Times& times) {
  if (past.wild().empty()) return "";
  const Index step = past.wild().front();
  return fmt::format(
      "{}{} at {}{}", format_number(past.series().targets[past.target()][step]),
      schema.targets.size() > 1 ? " in " + quote(schema.targets[past.target()].name) : "",
      times.text(past.series().ticks[step]),
      past.wild().size() > 1 ? fmt::format(", and {} more", past.wild().size() - 1) : "");
}

std::string wild_warning(const Examples& series, bool has_ids) {
  return fmt::format(
      "targets that lie far from all the others were taken as missing{}; correct them, or name a "
      "mark for no value with --missing",
      series.text(has_ids));
}

}  // namespace shoal
