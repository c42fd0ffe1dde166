#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "data/table/columns.h"
#include "data/table/row_errors.h"
#include "data/table/schema.h"

namespace shoal {

/// Whether it ends as the name of a sound file does.
bool names_sound(std::string_view path);

/// Which of some text columns names each row's recording, if any. `named` counts the user's
/// --features. Unless a column is among them or one is `needed`, its files must also exist. The
/// values of one that is named alone may end in any way, if it is needed or its files exist.
std::optional<Index> find_recording_column(const Frame& frame, std::span<const Index> columns,
                                           Index named, bool needed);

/// A table whose one row names this file.
Frame table_of_recording(const std::string& path, const Schema& schema);

/// One of the files that a column names, as far as its start tells.
struct RecordingFile {
  std::string path;
  RecordingInfo info{};
  std::string problem{};  ///< Why it cannot be used, if so.

  /// One more at most.
  [[nodiscard]] double least_frames(const RecordingForm& form) const;
};

/// One for each of the column's texts. Throws if none can be used.
std::vector<RecordingFile> inspect_files(const Frame& frame, const Column& column, ThreadPool& pool,
                                         const Meter& meter);

/// The rows whose files have a problem. Throws if that is all of them.
std::vector<RowError> flawed_files(const Frame& frame, const Column& column,
                                   std::span<const RecordingFile> files);

/// The form that suits the files of a new schema, and any transcripts. `stack` is what the user
/// asked for.
RecordingForm infer_recording_form(Columns& table, const Schema& schema, std::optional<Index> stack,
                                   ThreadPool& pool, const Meter& meter,
                                   std::vector<std::string>& warnings);

}  // namespace shoal
