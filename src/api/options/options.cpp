#include "shoal/options.h"

#include "api/options/option_table.h"
#include "base/fail.h"
#include "base/text.h"
#include "io/csv/csv_cursor.h"

namespace shoal {
namespace {

/// Checks a value and takes a list apart. A list is a line of CSV, so quotes protect a comma.
std::vector<std::string> items_of(const OptionSpec& spec, std::string_view value) {
  std::vector<std::string> items{std::string(value)};
  try {
    if (spec.has(OptionSpec::kCommaList)) {
      const std::string line = canonical(value) + '\n';
      CsvCursor cursor(line, ',');
      if (cursor.read_record(items) != CsvCursor::Then::record || !cursor.done()) {
        fail_usage("cannot read the list {}; close each quote, and quote a line break",
                   quote(value));
      }
    }
    for (const std::string& item : items) spec.check(item);
  } catch (const UsageError& error) {
    fail_usage("--{}: {}", spec.info.name, error.what());
  }
  return items;
}

}  // namespace

Options::Options(std::initializer_list<std::pair<std::string_view, std::string_view>> options) {
  for (const auto& [name, value] : options) add(name, value);
}

Options& Options::set(std::string_view name, std::string_view value) {
  values_.insert_or_assign(std::string(name), items_of(find_option(name), value));
  return *this;
}

Options& Options::set(std::string_view name, double value) {
  return set(name, fmt::format("{}", value));
}

Options& Options::add(std::string_view name, std::string_view value) {
  const OptionSpec& spec = find_option(name);
  if (!spec.info.repeats) return set(name, value);
  for (std::string& item : items_of(spec, value))
    values_[std::string(name)].push_back(std::move(item));
  return *this;
}

}  // namespace shoal
