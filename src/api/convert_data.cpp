#include "api/convert_data.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <nlohmann/json.hpp>

#include "api/internals.h"
#include "api/job.h"
#include "base/file.h"
#include "data/record_columns.h"
#include "io/egb_file.h"

namespace shoal {
namespace {

class DataConversion {
 public:
  DataConversion(const Frame& frame, const RecordColumns& record, DataFormat format)
      : frame_(frame), record_(record), fields_(record.all()), format_(format) {}

  void write(const std::string& path, bool with_names, ThreadPool& pool) const {
    constexpr Index kPieceCells = Index{1} << 15;
    const Index step = ceil_div(kPieceCells, std::ssize(fields_));
    OutputFile file(path);
    file.write(format_ == DataFormat::egb
                   ? egb_header(std::ssize(record_.inputs), std::ssize(record_.ideals))
               : with_names ? names()
                            : "");
    std::vector<std::string> pieces(4 * pool.size());
    for (Index first = 0; first < frame_.rows; first += step * std::ssize(pieces)) {
      pool.for_each(std::ssize(pieces), [&](Index i) {
        std::string piece;
        for (Index row = first + i * step; row < std::min(frame_.rows, first + (i + 1) * step);
             ++row)
          format_ == DataFormat::egb ? append_record(row, piece) : append_line(row, piece);
        pieces[i] = std::move(piece);
      });
      for (const std::string& piece : pieces) file.write(piece);
    }
    file.commit();
  }

 private:
  [[nodiscard]] std::string names() const {
    std::string line;
    for (const Column* column : fields_) line += column->name + ',';
    line.back() = '\n';
    return line;
  }

  void append_line(Index row, std::string& out) const {
    for (const Column* column : fields_) {
      const double value = column->exact_number(row);
      if (!std::isnan(value)) fmt::format_to(std::back_inserter(out), "{}", value);
      // Most readers skip an empty line.
      out += std::isnan(value) && fields_.size() == 1 ? "\"\"," : ",";
    }
    out.back() = '\n';
  }

  void append_record(Index row, std::string& out) const {
    for (const Column* column : fields_) {
      const double value = column->exact_number(row);
      if (std::isnan(value)) {
        fail(
            "{}: there is no value, and Encog needs one; fill it in, remove the row, or put the "
            "column in --ignore",
            frame_.locate(row, *column));
      }
      if (column == record_.significance && value < 0)
        fail("{}: a weight must be a number of at least 0", frame_.locate(row, *column));
      append_egb({&value, 1}, out);
    }
    if (record_.significance == nullptr) append_egb(std::array{1.0}, out);
  }

  const Frame& frame_;
  const RecordColumns& record_;
  std::vector<const Column*> fields_;
  DataFormat format_;
};

std::vector<std::string> names_of(const std::vector<const Column*>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

Report conversion_report(const Frame& frame, const RecordColumns& record, const std::string& out,
                         const std::vector<std::string>& warnings) {
  const auto inputs = names_of(record.inputs);
  const auto ideals = names_of(record.ideals);
  std::string text =
      fmt::format("Read {} from {}\nInputs ({}): {}\nIdeals ({}): {}\n",
                  count_of(frame.rows, "row"), frame.source, inputs.size(), quote_some(inputs),
                  ideals.size(), ideals.empty() ? "none" : quote_some(ideals));
  Json json = {{"source", frame.source}, {"file", out},      {"rows", frame.rows},
               {"inputs", inputs},       {"ideals", ideals}, {"significance", nullptr}};
  if (record.significance != nullptr) {
    text += fmt::format("Significance: {}\n", quote(record.significance->name));
    json["significance"] = record.significance->name;
  }
  text += fmt::format("Saved {}\n", printable(out));
  return Internals::report({[text] { return text; }, [json] { return Json(json); }, warnings});
}

}  // namespace

Report convert_data(const std::string& in, const std::string& out, DataFormat format,
                    const Settings& settings, std::optional<RecordLayout> by_position) {
  check_destination(out, in);
  check_kind(out, format == DataFormat::egb ? FileKind::egb : FileKind::other);
  const Roles roles = settings.roles();
  CsvRequest request = settings.csv_request();
  roles.request_columns(request);
  request.skip_others = false;  // Some are taken for their names.
  request.exact = true;
  request.every_row = by_position.has_value();
  ThreadPool pool(settings.threads());
  Meter meter;
  std::vector<std::string> warnings;
  const auto frame = load_data(in, request, pool, meter, warnings);
  if (format == DataFormat::csv && !frame->layout)
    fail("{} is not an EGB file, which starts with 'ENCOG-00'", frame->source);

  Columns table(*frame, settings.missing());
  const RecordColumns record =
      by_position ? RecordColumns::by_position(table, by_position->inputs, by_position->ideals)
                  : RecordColumns::by_roles(table, roles);
  DataConversion(*frame, record, format).write(out, request.header_line != 0, pool);
  return conversion_report(*frame, record, out, warnings);
}

}  // namespace shoal
