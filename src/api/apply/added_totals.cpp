#include "api/apply/added_totals.h"

#include "data/totals/hierarchy.h"
#include "data/totals/total_rows.h"

namespace shoal {
namespace {

/// With --by store,region, each store's total is that store.
void warn_of_column_order(const Dataset& all, std::vector<std::string>& warnings) {
  const std::vector<std::string>& by = all.schema().by;
  std::vector<Index> counts(by.size() + 1);
  for (Index group = 0; group < all.groups.size(); ++group)
    ++counts[summed_columns(std::string(all.groups.id(group)), by.size())];
  for (std::size_t summed = 1; summed < by.size(); ++summed) {
    if (counts[summed] == 1 || counts[summed] < counts[summed - 1]) continue;
    warnings.push_back(fmt::format(
        "each {} has only one {}, so those totals repeat their parts. --totals sums from the last "
        "column of --by to the first, so name the widest first",
        quote(by[by.size() - summed - 1]), quote(by[by.size() - summed])));
    return;
  }
}

void warn_of_absent_ids(const Dataset& rows, const TrainedModel& model,
                        std::vector<std::string>& warnings) {
  std::vector<std::string> absent;
  for (const GroupModel& group : model.groups) {
    if (!rows.groups.find(group.id) && summed_columns(group.id, model.schema.by.size()) == 0)
      absent.push_back(group.id);
  }
  if (absent.empty()) return;
  warnings.push_back(fmt::format("{} lacks {} that the model has ({}), so the totals do too",
                                 rows.frame->source, count_of(std::ssize(absent), "id"),
                                 quote_some(absent, 5)));
}

}  // namespace

std::unique_ptr<Dataset> add_totals(const Dataset& rows, const TrainedModel& model,
                                    const Settings& settings, Use use, ThreadPool& pool,
                                    std::vector<std::string>& warnings) {
  if (model.schema.by.empty())
    fail_usage("--totals adds up several series; train with --by, such as --by region,store");
  if (model.is_merged() || rows.frame->whole)
    fail_usage(
        "--totals needs all series in one job, and so neither Dask nor a merged model of several "
        "parts; train one model on all of them");
  auto all = with_totals(rows, settings.reading(), use, settings.training.gaps, pool);
  warn_of_column_order(*all, warnings);
  warn_of_absent_ids(rows, model, warnings);
  return all;
}

}  // namespace shoal
