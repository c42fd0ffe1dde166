#pragma once

#include "train/dist/transport.h"
#include "train/dist/worker.h"
#include "train/task.h"

namespace shoal {

/// All that a rank other than 0 does: it runs a Node for each of the coordinator's jobs, until the
/// coordinator leaves. Its own errors go to the coordinator, and it throws only if that is lost.
///
/// `is_stopped` is called every few hundredths of a second. True interrupts the job on all ranks.
void serve_coordinator(Transport& transport, const std::function<DeviceList()>& device_list,
                       const TaskLoader& task_loader, const std::function<bool()>& is_stopped);

}  // namespace shoal
