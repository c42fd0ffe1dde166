#include "api/job_checkpoint.h"

#include <filesystem>
#include <numeric>

#include "api/options/option_table.h"
#include "base/hash.h"

namespace shoal {
namespace {

/// Of the cells that were read, wherever and in whatever dialect their file was.
std::uint64_t hash_cells(const Frame& frame, std::uint64_t hash) {
  for (const auto& file : {frame.file, frame.labels.file}) {
    if (file) hash = hash_bytes(file->bytes(), hash);
  }
  for (const Column& column : frame.columns) {
    if (column.kind == Column::Kind::skipped) continue;
    hash = hash_values(column.codes, hash_values(column.numbers, hash_bytes(column.name, hash)));
    hash = hash_values(column.tails, hash);
    if (column.mapped.count > 0 && !frame.file && !frame.labels.has(column.name)) {
      std::vector<double> borrowed(frame.rows);
      for (Index row = 0; row < frame.rows; ++row) borrowed[row] = column.number(row);
      hash = hash_values(borrowed, hash);
    }
    for (Index code = 0; code < column.texts.size(); ++code)
      hash = hash_bytes(column.texts[code], hash);
  }
  return hash;
}

std::uint64_t hash_recordings(const Dataset& data) {
  const Recordings* recordings = data.encoder.recordings();
  if (recordings == nullptr) return 0;
  std::vector<Index> rows(data.frame->rows);
  std::iota(rows.begin(), rows.end(), 0);
  return recordings->hash(rows, 0);
}

std::uint64_t hash_file(const std::optional<std::string>& path) {
  if (!path || *path == "-" || is_special_file(*path)) return 0;
  return hash_bytes(MappedFile(InputFile(*path)).bytes());
}

}  // namespace

JobCheckpoint::JobCheckpoint(const Settings& settings, const std::optional<std::string>& output,
                             Engine& engine)
    : settings_(settings), engine_(engine) {
  const bool never = settings.checkpoint_seconds == HUGE_VAL;
  if (output && !is_special_file(*output)) {
    if (settings.resume || !never) path_ = *output + ".checkpoint";
  } else if (settings.resume || (settings.checkpoint_seconds && !never)) {
    fail_usage("a checkpoint lies beside the job's result, so {} needs -o with a file's name",
               settings.resume ? "--resume" : "--checkpoint-every");
  }
}

void JobCheckpoint::open(const Dataset& data, const Model* start, Meter& meter) {
  if (path_.empty()) return;
  Checkpoint::Job job{
      .options = {},
      .data = [frame = data.frame,
               seed = hash_recordings(data)] { return hash_cells(*frame, seed); },
      .init = start != nullptr ? hash_bytes(start->bytes()) : hash_file(settings_.init)};
  for (const auto& [name, values] : settings_.values()) {
    if (!find_option(name).has(OptionSpec::kOfRun))
      job.options.emplace(name, fmt::to_string(fmt::join(values, ", ")));
  }
  job.options["seed"] = fmt::to_string(settings_.training.seed);
  engine_.checkpoint.emplace(path_, std::move(job), settings_.checkpoint_seconds.value_or(60),
                             settings_.resume, meter.notices);
}

void JobCheckpoint::close(const JobControl& control, TrainingRecord& record) {
  if (!engine_.checkpoint) return;
  const bool cut_short = control.halt().has_value();
  const Checkpoint::Account account = engine_.checkpoint->close(cut_short);
  engine_.checkpoint.reset();
  record.resumed_finished = account.finished;
  record.resumed_under_way = account.under_way;
  if (account.exists && cut_short) record.checkpoint = path_;
  exists_ = account.exists;
}

void JobCheckpoint::save_result(TrainingRecord& record, const std::function<void()>& save) const {
  // A job cannot resume once it has replaced the model that it began from.
  if (same_file(record.file, settings_.init.value_or(""))) record.checkpoint.clear();
  try {
    save();
  } catch (const Error& error) {
    if (!exists_) throw;
    fail("{}. The training is kept in {}, for --resume", error.what(), printable(path_));
  }
  if (std::error_code error; exists_ && record.checkpoint.empty())
    std::filesystem::remove(path_, error);
}

}  // namespace shoal
