#include "api/input.h"

#include "api/internals.h"
#include "api/labels.h"
#include "base/append.h"
#include "base/file.h"
#include "data/audio/recording_files.h"
#include "io/arrow/memory_columns.h"
#include "io/csv/csv_reader.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"

namespace shoal {
namespace {

Frame read_file_rows(const std::string& path, const CsvRequest& request, const Schema* model,
                     ThreadPool& pool, Meter& meter) {
  if (model != nullptr && model->recording && (names_sound(path) || is_npy_file(path)))
    return table_of_recording(path, *model);
  if (is_eg_file(path))
    fail_usage("{} is a network, not data; to train it, give it to --init", printable(path));
  if (is_npy_file(path)) return read_npy(path, request.missing, pool, meter);
  if (is_egb_file(path)) return read_egb(path, request.missing, pool, meter);
  if (names_sound(path))
    fail_usage("{} is sound, not a table; give a CSV file with a column that names it",
               printable(path));
  Frame frame = read_csv(path, request, pool, meter);
  // A pipe lies in no folder of its writer's, and nor does a file that comes as /dev/stdin.
  if (!is_special_file(path) && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/"))
    frame.folder = std::filesystem::path(path).parent_path();
  return frame;
}

}  // namespace

std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings) {
  if (model != nullptr) settings.columns.shape.check_against(*model);
  const auto* table = std::get_if<Table>(&data);
  auto frame = table != nullptr ? Internals::frame(*table) : nullptr;
  const bool has_marks = table != nullptr && request.missing.has_sentinels();
  if (table == nullptr || settings.labels || has_marks || (model != nullptr && frame->array)) {
    Frame own =
        table != nullptr ? *frame : read_file_rows(path_of(data), request, model, pool, meter);
    if (has_marks) mask_marked_numbers(own, request.missing, pool, meter);
    if (settings.labels) join_labels(own, settings, model, pool);
    if (model != nullptr && own.array) suit_array(own, *model);
    frame = std::make_shared<const Frame>(std::move(own));
  }
  if (frame->rows == 0) fail("{} has no rows", frame->source);
  append(warnings, frame->warnings);
  return frame;
}

void request_roles(const Settings& settings, const Data& data, CsvRequest& request) {
  if (settings.columns.targets.empty() && !settings.labels && !is_egb_file(path_of(data)))
    refuse_no_target();
  settings.roles().request_columns(request);
}

std::string path_of(const Data& data) {
  const auto* path = std::get_if<std::filesystem::path>(&data);
  return path != nullptr ? path->string() : "";
}

}  // namespace shoal
