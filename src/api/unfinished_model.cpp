#include "api/unfinished_model.h"

#include <algorithm>

#include "base/file.h"
#include "model/file/storage.h"

namespace shoal {
namespace {

struct NetCount {
  explicit NetCount(std::span<const Ensemble> ensembles) {
    for (const Ensemble& ensemble : ensembles) {
      for (const MemberPtr& member : ensemble.members) {
        for (const Outcome& run : member->runs) {
          trained += run.has_weights ? 1 : 0;
          // The nets that a blend had time for are a whole model.
          const bool is_spare = run.status == Status::out_of_time && member->is_trained();
          has_untrained = has_untrained || (run.was_stopped() && !run.has_weights && !is_spare);
        }
      }
    }
  }

  Index trained = 0;
  bool has_untrained = false;  ///< Because the job was stopped.
};

bool has_untrained_nets(const TrainedModel& model) {
  return NetCount(model.shared).has_untrained ||
         (model.mixing && NetCount({&model.mixing->nets, 1}).has_untrained) ||
         std::ranges::any_of(model.groups, [](const GroupModel& group) {
           return NetCount(group.ensembles).has_untrained ||
                  (group.series && std::ranges::count(group.series->targets, Status::not_started,
                                                      &SeriesTarget::status) > 0);
         });
}

bool has_all_nets_of(const TrainedModel& model, const TrainedModel& old) {
  return NetCount(model.shared).trained >= NetCount(old.shared).trained &&
         std::ranges::all_of(old.groups, [&](const GroupModel& group) {
           const GroupModel* own = model.find(group.id);
           return (own != nullptr ? NetCount(own->ensembles).trained : 0) >=
                  NetCount(group.ensembles).trained;
         });
}

}  // namespace

bool may_replace(const TrainedModel& model, const std::string& path) {
  if (!has_untrained_nets(model) || size_of_file(path).value_or(0) == 0) return true;
  try {
    const TrainedModel old = load_model(path);
    return has_untrained_nets(old) && has_all_nets_of(model, old);
  } catch (const Error&) {
    return false;  // It may be a complete model from a later version.
  }
}

}  // namespace shoal
