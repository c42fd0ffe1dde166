#include "data/audio/recording_files.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/file.h"
#include "base/paths.h"
#include "data/audio/transcripts.h"

namespace shoal {
namespace {

/// Whether most of its values end as the name of a sound or a matrix does.
bool names_recordings(const Column& column) {
  Index balance = 0;
  for (Index code = 0; code < column.texts.size(); ++code) {
    const std::string_view text = column.texts[code];
    if (!text.empty()) balance += names_sound(text) || has_extension(text, ".npy") ? 1 : -1;
  }
  return balance > 0;
}

/// Whether some of its first values name files that exist.
bool finds_recordings(const Frame& frame, const Column& column) {
  constexpr Index kMostTried = 20;
  for (Index code = 0; code < std::min(column.texts.size(), kMostTried); ++code) {
    if (size_of_file(join_paths(frame.folder, column.texts[code]))) return true;
  }
  return false;
}

/// Sound's frames are stacked so far that all but one in a hundred of the transcripts still fit.
/// Those that never could have no say.
Index usual_stack(Columns& table, const Schema& schema, const RecordingForm& form,
                  std::span<const RecordingFile> files) {
  constexpr Index kUsual = 3;
  const Target& target = schema.targets.front();
  if (!target.alphabet) return kUsual;
  const Column& paths = table.text(schema.features.front().name);
  const Column& texts = table.text(target.name);
  const Transcripts transcripts(texts, *target.alphabet);
  const auto count_fits = [&](Index stack) {
    Index count = 0;
    for (Index row = 0; row < table.frame().rows; ++row) {
      const RecordingFile& file = files[paths.codes[row]];
      if (!file.problem.empty() || file.info.is_matrix) continue;
      const double steps = std::ceil(file.least_frames(form) / static_cast<double>(stack));
      if (static_cast<double>(least_steps(transcripts.labels(texts.codes[row]))) <= steps) ++count;
    }
    return count;
  };
  const Index possible = count_fits(1);
  Index stack = kUsual;
  while (stack > 1 && 100 * count_fits(stack) < 99 * possible) --stack;
  return stack;
}

/// The settings for the lowest rate, so that every band is filled in every file.
MelSettings usual_mel(const Frame& frame, std::span<const RecordingFile> files,
                      std::vector<std::string>& warnings) {
  std::vector<const RecordingFile*> sounds;
  for (const RecordingFile& file : files) {
    if (file.problem.empty() && !file.info.is_matrix) sounds.push_back(&file);
  }
  std::ranges::stable_sort(sounds, {}, [](const RecordingFile* file) { return file->info.rate; });
  const MelSettings lowest = MelSettings::for_rate(sounds.front()->info.rate);
  if (const Index usual = sounds[sounds.size() / 2]->info.rate;
      MelSettings::for_rate(usual) != lowest) {
    warnings.push_back(fmt::format(
        "{}: all sound is resampled to {} Hz, the rate of {}, although at least half of the files "
        "have {} Hz or more; to use the higher frequencies, leave out the files with a lower rate",
        frame.source, lowest.rate, quote(sounds.front()->path), usual));
  }
  return lowest;
}

/// Features x frames, as librosa gives them, have one length and many widths. `alike` have the
/// commonest width.
void check_not_transposed(const Frame& frame, std::span<const RecordingFile> files, Index alike) {
  std::map<Index, Index> lengths;
  for (const RecordingFile& file : files) {
    if (file.problem.empty() && file.info.is_matrix) ++lengths[file.info.length];
  }
  if (lengths.size() > 1 || lengths.begin()->second < 2 * alike) return;
  fail(
      "{}: its matrices all have {} but different numbers of columns; save them transposed, as "
      "frames x features",
      frame.source, count_of(lengths.begin()->first, "row"));
}

}  // namespace

bool names_sound(std::string_view path) {
  constexpr std::array kExtensions{".wav",  ".flac", ".ogg",  ".opus", ".mp3", ".aif",
                                   ".aiff", ".aifc", ".au",   ".caf",  ".oga", ".rf64",
                                   ".sph",  ".w64",  ".wave", ".m4a",  ".webm"};
  return std::ranges::any_of(kExtensions,
                             [&](const char* end) { return has_extension(path, end); });
}

std::optional<Index> find_recording_column(const Frame& frame, std::span<const Index> columns,
                                           Index named, bool needed) {
  std::optional<Index> found;
  for (const Index i : columns) {
    const Column& column = frame.columns[i];
    const bool fits = names_recordings(column)
                          ? needed || named > 0 || finds_recordings(frame, column)
                          : named == 1 && (needed || finds_recordings(frame, column));
    if (!fits) continue;
    if (found) {
      fail_usage("the columns {} and {} both name recordings; choose one with --features",
                 quote(frame.columns[*found].name), quote(column.name));
    }
    found = i;
  }
  return found;
}

Frame table_of_recording(const std::string& path, const Schema& schema) {
  Frame frame;
  frame.source = printable(path);
  frame.rows = 1;
  Column& column = frame.columns.emplace_back(
      Column{.name = schema.features.front().name, .kind = Column::Kind::text});
  column.codes.push_back(column.texts.add(path));
  return frame;
}

double RecordingFile::least_frames(const RecordingForm& form) const {
  const auto length = static_cast<double>(info.length);
  if (info.is_matrix) return length;
  const double samples =
      std::floor(length * static_cast<double>(form.sound->rate) / static_cast<double>(info.rate));
  return std::ceil(samples / static_cast<double>(form.sound->hop));
}

std::vector<RecordingFile> inspect_files(const Frame& frame, const Column& column, ThreadPool& pool,
                                         const Meter& meter) {
  std::vector<RecordingFile> files(column.texts.size());
  pool.for_each(std::ssize(files), [&](Index code) {
    if (meter.stop) fail("interrupted while reading the files of {}", frame.source);
    RecordingFile& file = files[code];
    const std::string_view name = column.texts[code];
    file.path = join_paths(frame.folder, name);
    try {
      if (name.empty()) fail("column {} names no file", quote(column.name));
      if (is_special_file(file.path))
        fail("{} is a folder, pipe or device, not a recording", quote(file.path));
      file.info = inspect_recording(file.path);
    } catch (const Error& error) {
      file.problem = error.what();
    }
  });
  flawed_files(frame, column, files);
  return files;
}

std::vector<RowError> flawed_files(const Frame& frame, const Column& column,
                                   std::span<const RecordingFile> files) {
  std::vector<RowError> row_errors;
  for (Index row = 0; row < frame.rows; ++row) {
    const std::string& problem = files[column.codes[row]].problem;
    if (!problem.empty()) row_errors.push_back({row, problem});
  }
  if (std::ssize(row_errors) < frame.rows) return row_errors;
  const std::string hint =
      std::ranges::any_of(files, path_exists, &RecordingFile::path)
          ? ""
          : fmt::format(" (a relative path starts from {})",
                        frame.folder.empty() ? "the working folder" : quote(frame.folder));
  fail("{}: no file of column {} can be used{}{}", frame.source, quote(column.name), hint,
       list_row_errors(frame, row_errors));
}

RecordingForm infer_recording_form(Columns& table, const Schema& schema, std::optional<Index> stack,
                                   ThreadPool& pool, const Meter& meter,
                                   std::vector<std::string>& warnings) {
  const auto files =
      inspect_files(table.frame(), table.text(schema.features.front().name), pool, meter);
  std::map<Index, Index> widths;  // How many files have each; sound has 0.
  for (const RecordingFile& file : files) {
    if (file.problem.empty()) ++widths[file.info.is_matrix ? file.info.features : 0];
  }
  const Index width =
      std::ranges::max_element(widths, {}, [](const auto& own) { return own.second; })->first;
  if (width > 0) check_not_transposed(table.frame(), files, widths[width]);
  if (width > 0) return {.width = width, .stack = stack.value_or(1)};
  RecordingForm form{usual_mel(table.frame(), files, warnings)};
  form.width = form.sound->bands;
  form.stack = stack ? *stack : usual_stack(table, schema, form, files);
  return form;
}

}  // namespace shoal
