#include "shoal/devices.h"

#include <nlohmann/json.hpp>

#include "api/internals.h"
#include "api/report/devices_report.h"
#include "backend/cpu/cpu_ops.h"
#include "backend/gpu/registry.h"
#include "base/system.h"

namespace shoal {

Report devices() {
  const FloatMode mode;
  const GpuInfo cpu{.id = "cpu",
                    .name = std::string(CpuOps::best().instruction_set()),
                    .is_card = false,
                    .has_double = true,
                    .memory = static_cast<Index>(usable_memory()),
                    .units = usable_cores()};
  std::vector<GpuInfo> all = list_gpus();
  all.insert(all.begin(), cpu);
  return Internals::report(
      {[=] { return devices_text(all); }, [=] { return devices_json(all); }, {}});
}

}  // namespace shoal
