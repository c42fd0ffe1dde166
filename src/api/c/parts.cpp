// Merging, and the steps of a job that is divided over processes.

#include "api/c/handles.h"
#include "api/c/json_options.h"
#include "api/internals.h"
#include "api/part_jobs.h"
#include "shoal/merge.h"

namespace shoal::c {
namespace {

Table table_in_memory(const shoal_table* table, std::string_view name) {
  if (!given(table, name).frame) fail_usage("'{}' must be a table in memory, not a file", name);
  return Internals::table(table->frame);
}

std::vector<Model> models_of(const shoal_model* const* models, Index count) {
  std::vector<Model> all;
  for (const shoal_model* model : given_array(models, count, "models"))
    all.push_back(model_of(model));
  return all;
}

/// Those of train, but for the ones that need the whole job in one process.
Options part_options(const char* json) {
  const Data in_memory = Table();
  Options options = parse_options(json, "train", {&in_memory});
  for (const char* name :
       {"init", "labels", "max-time", "resume", "checkpoint-every", "output", "report"}) {
    if (options.values().contains(name))
      fail_usage("a job that is divided over processes takes no --{}; leave it out", name);
  }
  return options;
}

const Model* model_or_null(const shoal_model* model) {
  return model != nullptr ? &model->model : nullptr;
}

template <class Job>
shoal_status give_model(shoal_model** model, shoal_report** report, const Job& job) {
  clear(report);
  return give(model, "model", [&] {
    const auto result = job();
    give_report(result.report, report);
    return new shoal_model{result.model};
  });
}

}  // namespace
}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_merge(const shoal_model* const* models, int64_t count, const char* options,
                         shoal_model** model, shoal_report** report) {
  return give_model(model, report, [&] {
    return merge(models_of(models, count), parse_options(options, "merge"));
  });
}

shoal_status shoal_part_roles(const shoal_table* data, const shoal_model* model,
                              const char* options, char** json) {
  return give(json, "json", [&] {
    return copy_text(
        part_roles(table_in_memory(data, "data"), model_or_null(model), part_options(options)));
  });
}

shoal_status shoal_part_ids(const shoal_table* data, const shoal_model* model, const char* options,
                            shoal_table** ids) {
  return give(ids, "ids", [&] {
    return new_table(
        part_ids(table_in_memory(data, "data"), model_or_null(model), part_options(options)));
  });
}

shoal_status shoal_part_place(shoal_table* part, const int64_t* places, int64_t rows,
                              const shoal_table* outline, int64_t sampled_rows) {
  return guard([&] {
    if (const Index own = table_in_memory(part, "part").rows(); rows != own)
      fail_usage("the table has {}, not {}", count_of(own, "row"), rows);
    std::vector<LineRun> lines;
    for (Index row = 0; const Index place : given_array(places, rows, "places")) {
      if (row == 0 || place - lines.back().line != row - lines.back().row)
        lines.push_back({row, place});
      ++row;
    }
    Whole whole{.sampled_rows = sampled_rows};
    if (outline != nullptr) {
      whole.outline = Internals::frame(table_in_memory(outline, "outline"));
      if (whole.outline->rows == 0 || sampled_rows < 0 || sampled_rows > whole.outline->rows)
        fail_usage("an outline of {} cannot have {} sampled", count_of(whole.outline->rows, "row"),
                   sampled_rows);
    }
    // A report or an Arrow stream may share it.
    if (part->frame.use_count() > 1) part->frame = std::make_shared<Frame>(*part->frame);
    Frame& frame = *part->frame;
    frame.lines = std::move(lines);
    frame.parts = {{0, frame.source, "row"}};
    frame.whole = std::make_shared<const Whole>(std::move(whole));
  });
}

shoal_status shoal_part_plan(const shoal_table* sample, const shoal_table* const* tallies,
                             int64_t count, const char* options, shoal_report** report, void** plan,
                             int64_t* size) {
  clear(report, size);
  return give(plan, "plan", [&] {
    int64_t& out = given(size, "size");
    std::vector<Table> all;
    for (const shoal_table* tally : given_array(tallies, count, "tallies"))
      all.push_back(table_in_memory(tally, "tallies"));
    const PartPlan made = plan_parts(table_in_memory(sample, "sample"), all, part_options(options));
    give_report(made.report, report);
    out = std::ssize(made.bytes);
    return copy_text(made.bytes);
  });
}

shoal_status shoal_part_train(const shoal_table* part, const void* plan, int64_t size,
                              const char* options, shoal_model** model, shoal_report** report) {
  return give_model(model, report, [&] {
    const auto bytes = given_array(static_cast<const char*>(plan), size, "plan");
    return train_part(table_in_memory(part, "part"), {bytes.data(), bytes.size()},
                      part_options(options));
  });
}

shoal_status shoal_part_join(const shoal_model* const* models, int64_t count, shoal_model** model,
                             shoal_report** report) {
  return give_model(model, report, [&] { return join_parts(models_of(models, count)); });
}

}  // extern "C"
