#include "backend/matrix/backend.h"

#include <map>
#include <mutex>

#include "backend/gpu/registry.h"
#include "backend/matrix/gpu_backend.h"

namespace shoal::detail {

const Backend& find_backend(std::string_view device, Element element) {
  if (device == "cpu") return cpu_backend(element);

  struct Known {
    std::mutex mutex;
    std::map<std::pair<const Gpu*, Element>, std::unique_ptr<Backend>> backends;
  };
  // Never destroyed, since a static Mat may be made before it and so go after it.
  static Known& known = *new Known;
  const std::shared_ptr<Gpu> gpu = open_gpu(device);
  const std::lock_guard lock(known.mutex);
  std::unique_ptr<Backend>& backend = known.backends[{gpu.get(), element}];
  if (!backend) backend = make_gpu_backend(gpu, element);
  return *backend;
}

}  // namespace shoal::detail
