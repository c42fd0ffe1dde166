// It takes the place of this folder in a build without OpenCL.

#include "backend/gpu/driver/driver.h"
#include "base/fail.h"

namespace shoal {

std::vector<FoundGpu> find_opencl_gpus() {
  fail_device("this build of shoal has no OpenCL. Build it with -DSHOAL_OPENCL=ON");
}

}  // namespace shoal
