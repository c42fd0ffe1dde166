#pragma once

#include <string>
#include <vector>

#include "api/options/settings.h"
#include "data/table/dataset.h"

// The files of --events, and what to tell the user about them.

namespace shoal {

/// The schema's events, updated by those of those files.
EventCalendar read_events(const Settings& settings, const Schema& schema,
                          std::vector<std::string>& warnings);

/// Of those that events are for, and that neither those rows have nor `ids`.
void warn_of_unknown_ids(const EventCalendar& events, const Dataset& rows,
                         std::vector<std::string> ids, std::vector<std::string>& warnings);

/// Gives `schema`, which is that of `rows`, the events to train with. Throws if the events
/// given miss all of those rows, unless they are only a fold's.
void set_training_events(const Settings& settings, const Dataset& rows, bool is_fold,
                         Schema& schema, std::vector<std::string>& warnings);

/// Warnings for a forecast of those times: of events that training never saw, and of those whose
/// next date seems to be lacking.
std::vector<std::string> doubts_of_events(const Schema& schema, const Times& times, Tick first,
                                          Tick last);

}  // namespace shoal
