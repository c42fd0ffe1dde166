#pragma once

#include "crew/lane.h"
#include "crew/wire.h"

namespace shoal {

/// All that a rank other than 0 does: it runs a Site for each of the lead's jobs, until the lead
/// leaves. Its own errors go to the lead, and it throws only if that is lost.
///
/// `is_stopped` is called every few hundredths of a second. True interrupts the job on all ranks.
void serve_lead(Wire& wire, const std::function<Roster()>& roster,
                const std::function<bool()>& is_stopped);

}  // namespace shoal
