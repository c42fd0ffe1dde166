#include "api/job_checkpoint.h"

#include <numeric>

#include "api/options/option_table.h"
#include "api/output.h"
#include "base/hash.h"
#include "base/paths.h"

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
  if (settings.resume) defaults_ = Checkpoint::defaults_in(path_).value_or(defaults_);
}

void JobCheckpoint::open(const Dataset& data, const Model* start, Meter& meter) {
  if (path_.empty()) return;
  std::uint64_t seed = hash_recordings(data);
  for (const std::string& path : settings_.events) seed ^= hash_file(path);
  Checkpoint::Job job{
      .options = {},
      .data = [frame = data.frame, seed] { return hash_cells(*frame, seed); },
      .init = start != nullptr ? hash_bytes(start->bytes()) : hash_file(settings_.init),
      .defaults = defaults_};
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
  was_cut_short_ = control.halt().has_value();
  account_ = engine_.checkpoint->close(was_cut_short_);
  record.resumed_finished = account_.finished;
  record.resumed_under_way = account_.under_way;
  if (account_.exists && was_cut_short_) record.checkpoint = path_;
  for (const Checkpoint::Draft& draft : engine_.checkpoint->drafts()) {
    std::string path = join_paths(folder_of(path_), file_name_of(draft.name));
    if (!first_bytes(path, 1).empty() && hash_file(path) == draft.hash)
      drafts_.push_back(std::move(path));
  }
}

void JobCheckpoint::save_result(TrainingRecord& record, const std::function<void()>& save) const {
  // A job cannot resume once it has replaced the model that it began from.
  if (same_file(record.file, settings_.init.value_or(""))) record.checkpoint.clear();
  try {
    save();
  } catch (const Error& error) {
    if (!account_.exists) fail("{}. There is no checkpoint to resume from", error.what());
    if (account_.is_whole)
      fail("{}. The training is kept in {}, for --resume", error.what(), printable(path_));
    fail("{}. Only the training up to the last checkpoint is kept, in {}, for --resume",
         error.what(), printable(path_));
  }
  for (const std::string& draft : drafts_) {
    if (!same_file(draft, record.file)) remove_file(draft);
  }
  if (account_.exists && record.checkpoint.empty()) remove_file(path_);
  if (engine_.checkpoint && !was_cut_short_) engine_.checkpoint->remove_set_aside();
}

bool JobCheckpoint::is_own_draft(const std::string& path) const {
  return std::ranges::any_of(drafts_,
                             [&](const std::string& draft) { return same_file(draft, path); });
}

void JobCheckpoint::add_draft(const std::string& path) const {
  if (account_.exists) engine_.checkpoint->add_draft({file_name_of(path), hash_file(path)});
}

void save_page(std::string_view page, const std::string& path, TrainingRecord& record) {
  try {
    write_text(page, path);
  } catch (const Error& error) {
    if (record.file.empty()) throw;
    fail("{}. Only the report is missing: the result is saved in {}", error.what(),
         record.files.size() > 1
             ? count_of(std::ssize(record.files), "file")
             : printable(record.files.empty() ? record.file : record.files.front()));
  }
  record.page = path;
}

}  // namespace shoal
