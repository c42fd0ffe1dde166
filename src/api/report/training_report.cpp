#include "api/report/training_report.h"

#include <algorithm>
#include <span>

#include <nlohmann/json.hpp>

#include "api/report/encog_report.h"
#include "api/report/model_report.h"
#include "api/report/series_report.h"
#include "api/report/text_table.h"

namespace shoal {
namespace {

double total_work(std::span<const WorkerStats> workers) {
  double total = 1e-300;
  for (const WorkerStats& worker : workers) total += worker.work;
  return total;
}

/// Each device's share of a job's work, and its idle time.
std::string workers_text(std::span<const WorkerStats> workers) {
  constexpr std::size_t kMostShown = 16;
  if (workers.empty()) return "";
  const double total = total_work(workers);
  TextTable table("llr");
  table.add({"", "device", "share", "nets", "idle"});
  for (const WorkerStats& worker : workers.first(std::min(kMostShown, workers.size()))) {
    table.add({"",
               workers.back().rank > 0 ? fmt::format("rank {}: {}", worker.rank, worker.name)
                                       : worker.name,
               fmt::format("{:.1f}%", 100 * worker.work / total), fmt::to_string(worker.nets),
               fmt::format("{:.2f} s", worker.idle_seconds)});
  }
  if (workers.size() <= kMostShown) return table.str();
  return fmt::format("{}  and {} more, which --json lists\n", table.str(),
                     workers.size() - kMostShown);
}

/// Whether there were several, and the first did nearly all.
bool is_one_sided(std::span<const WorkerStats> workers) {
  return !workers.empty() && workers.front().work > 0.95 * total_work(workers);
}

Json workers_json(std::span<const WorkerStats> workers) {
  const double total = total_work(workers);
  Json json = Json::array();
  for (const WorkerStats& worker : workers) {
    json.push_back({{"device", worker.name},
                    {"rank", worker.rank},
                    {"share", worker.work / total},
                    {"nets", worker.nets},
                    {"busy_seconds", worker.busy_seconds},
                    {"idle_seconds", worker.idle_seconds}});
  }
  return json;
}

double gflops(const TrainingRecord& record) {
  return record.operations / record.train_seconds / 1e9;
}

}  // namespace

void TrainingRecord::add_training(const JobControl& control, const Device& own, int thread_count,
                                  std::vector<WorkerStats> accounts) {
  train_seconds = control.clock.seconds();
  operations = 2 * static_cast<double>(control.work);
  workers = std::move(accounts);
  device = workers.empty() ? own.name() : std::ranges::max(workers, {}, &WorkerStats::work).name;
  sweeps = own.chunk_stats();
  threads = thread_count;
  interrupted = control.meter.stop;
}

std::string reading_text(const Schema& schema, const TrainingRecord& record) {
  std::vector<std::string> notes = record.notes;
  if (schema.decimal == ',') notes.emplace_back("decimal commas");
  std::string text = fmt::format("Read {} from {}", count_of(record.rows, "row"), record.source);
  if (!notes.empty()) text += fmt::format(" ({})", fmt::join(notes, ", "));
  return text + fmt::format(" in {:.2f} s\n", record.read_seconds);
}

std::string ending_text(const std::string& trained, const TrainingRecord& record) {
  const std::string where = record.workers.empty() ? fmt::format("{}, {},", record.device,
                                                                 count_of(record.threads, "thread"))
                                                   : count_of(std::ssize(record.workers), "device");
  std::string text =
      fmt::format("{} {} in {:.2f} s on {} at {:.3g} GFLOP/s\n{}",
                  record.interrupted ? "Interrupted training" : "Trained", trained,
                  record.train_seconds, where, gflops(record), workers_text(record.workers));
  if (record.nets == 1 && record.train_seconds > 2 && is_one_sided(record.workers))
    text += "One net is shared only if its steps are large; try a larger --batch, or --async\n";
  if (const ChunkStats& chunks = record.sweeps; chunks.passes > 0) {
    text +=
        fmt::format("Chunks over time took {:.1f} sweeps a pass; {} of {} had to finish in order\n",
                    static_cast<double>(chunks.iterations) / static_cast<double>(chunks.passes),
                    chunks.fallbacks, count_of(chunks.passes, "pass"));
  }
  if (record.resumed_finished + record.resumed_under_way > 0) {
    text += fmt::format("Resumed with {} finished and {} under way\n",
                        count_of(record.resumed_finished, "net"), record.resumed_under_way);
  }
  const auto one = [](const std::string& file) { return std::span(&file, file.empty() ? 0 : 1); };
  text += saved_text(record.files.empty() ? one(record.file) : record.files) +
          saved_text(one(record.page));
  if (!record.checkpoint.empty())
    text += fmt::format("Kept {} for --resume\n", printable(record.checkpoint));
  return text;
}

Json job_json(const TrainingRecord& record) {
  Json json{{"data",
             {{"source", record.source},
              {"rows", record.rows},
              {"notes", record.notes},
              {"seconds", record.read_seconds}}},
            {"seconds", record.train_seconds},
            {"gflops", gflops(record)},
            {"device", record.device},
            {"threads", record.threads},
            {"devices", workers_json(record.workers)},
            {"checkpoint", record.checkpoint.empty() ? Json() : Json(record.checkpoint)},
            {"resumed",
             {{"finished", record.resumed_finished}, {"under_way", record.resumed_under_way}}}};
  if (const ChunkStats& chunks = record.sweeps; chunks.passes > 0) {
    json["chunks"] = {
        {"passes", chunks.passes}, {"sweeps", chunks.iterations}, {"fallbacks", chunks.fallbacks}};
  }
  return json;
}

std::string training_text(const TrainedModel& model, const TrainingRecord& record) {
  const ReportType& type = report_type(model);
  return fmt::format("{}\n{}\n{}", reading_text(model.schema, record),
                     type.summary(model, model.groups),
                     ending_text(type.trained(model, record.nets), record));
}

Json training_json(const TrainedModel& model, const TrainingRecord& record) {
  Json json{{"model", record.file.empty() ? Json() : Json(record.file)},
            {"files", record.files},
            {"interrupted", record.interrupted}};
  json.update(job_json(record));
  for (Json json_of_model = report_type(model).json(model, model.groups, false);
       const auto& item : json_of_model.items()) {
    json[item.key()] = std::move(item.value());
  }
  return json;
}

}  // namespace shoal
