#include "api/job.h"

#include "api/internals.h"
#include "base/file.h"
#include "io/csv_reader.h"

namespace shoal {

std::shared_ptr<const Frame> load_data(const Data& data, const CsvRequest& request,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings) {
  const auto* table = std::get_if<Table>(&data);
  auto frame = table != nullptr
                   ? Internals::frame(*table)
                   : std::make_shared<const Frame>(read_csv(path_of(data), request, pool, meter));
  if (frame->rows == 0) fail("{} has no rows", frame->source);
  warnings.insert(warnings.end(), frame->warnings.begin(), frame->warnings.end());
  return frame;
}

std::string path_of(const Data& data) {
  const auto* path = std::get_if<std::filesystem::path>(&data);
  return path != nullptr ? path->string() : "";
}

std::optional<std::string> checked_output(const Settings& settings,
                                          std::initializer_list<std::string> inputs) {
  auto output = settings.text("output");
  if (!output || output == "-") return std::nullopt;
  for (const std::string& input : inputs) {
    if (same_file(*output, input))
      fail_usage("-o {} would overwrite this job's own input; choose another name",
                 printable(*output));
  }
  check_writable(*output);
  return output;
}

std::optional<std::string> checked_result(const Settings& settings,
                                          std::initializer_list<std::string> inputs) {
  auto output = checked_output(settings, inputs);
  if (output && output->ends_with(".shoal"))
    fail_usage("-o {} names a model, which this result is not; choose another name",
               printable(*output));
  return output;
}

Report deliver(Report report, const Settings& settings, const std::optional<std::string>& output) {
  if (output) {
    OutputFile file(*output);
    file.write(settings.flag("json") ? report.json() : report.text());
    file.commit();
  }
  return report;
}

}  // namespace shoal
