#include "io/tables/listing.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/file.h"
#include "base/file_names.h"
#include "base/paths.h"
#include "base/text.h"
#include "io/tables/table_file.h"

namespace shoal {
namespace {

/// Spark and Hadoop mark their own files, such as _SUCCESS and _temporary, with an underscore.
bool is_hidden(std::string_view name, bool may_be_marked) {
  return name.starts_with('.') || name.starts_with("~$") ||
         (may_be_marked && name.starts_with('_') && name.find('=') == name.npos);
}

/// Adds the paths of the files below `root` / `below`, from `root`.
void find_files(const std::string& root, const std::string& below, std::set<std::string>& visited,
                std::vector<std::string>& found) {
  const std::string folder = join_paths(root, below);
  if (!visited.insert(real_path(join_paths(folder, "."))).second) return;  // By a link.
  std::error_code error;
  const std::vector<std::string> names = names_in(folder, error);
  if (error) fail("cannot read {}: {}", printable(folder), error.message());
  for (const std::string& name : names) {
    if (name == "_delta_log") {
      fail("{} is a Delta table, whose files also hold its deleted rows; export it to Parquet",
           printable(folder));
    }
    if (const std::string path = join_paths(folder, name); !is_folder(path)) {
      if (!is_special_file(path)) found.push_back(join_paths(below, name));
    } else if (!is_hidden(name, true)) {
      find_files(root, join_paths(below, name), visited, found);
    }
  }
}

/// The shells of Windows leave wildcards to the program, and no name there can hold one.
std::vector<std::string> expanded(std::span<const std::string> paths) {
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    if (!kOnWindows || !has_wildcards(path)) {
      all.push_back(path);
      continue;
    }
    const auto found =
        paths_fitting(path, [](std::string_view name) { return is_hidden(name, false); });
    if (found.empty()) fail("no file matches {}", printable(path));
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

}  // namespace

Content content_by_name(std::string_view path) {
  std::vector<std::string> names = split(path, '/');
  std::string name = names.back();
  names.pop_back();
  std::ranges::transform(name, name.begin(), ascii_lower);
  const auto is_among = [](std::string_view word, std::initializer_list<std::string_view> all) {
    return std::ranges::count(all, word) > 0;
  };
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  const std::string_view extension = std::string_view(name).substr(dot);
  const bool is_table =
      is_among(extension, {".csv", ".tsv", ".tab", ".psv", ".zip", ".parquet", ".parq", ".pq",
                           ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".npy", ".egb"});
  const auto hides = [](const std::string& folder) {
    return folder != "." && is_hidden(folder, true);
  };
  if (is_hidden(name, !is_table) || std::ranges::any_of(names, hides)) return Content::no_data;
  if (is_table) return Content::table;
  if (is_among(extension, {".shoal", ".checkpoint", ".eg", ".onnx", ".h", ".html", ".md"}) ||
      name.find(".checkpoint.") != name.npos || name.ends_with('~') ||
      is_among(name.substr(0, dot), {"readme", "license", "licence", "copying", "notice", "notes",
                                     "citation", "changelog", "thumbs", "desktop"}))
    return Content::no_data;
  return is_among(extension, {"", ".txt", ".dat", ".data"}) ? Content::table : Content::other;
}

Listing::Listing(std::span<const std::string> paths) {
  for (const std::string& path : expanded(paths)) {
    if (path == "-" || !is_folder(path)) {
      tables.push_back({path, path.size()});
      continue;
    }
    std::vector<std::string> found;
    std::set<std::string> visited;
    find_files(path, "", visited, found);
    std::ranges::sort(found);
    for (const std::string& below : found) {
      const std::string whole = join_paths(path, below);
      const Content content = content_by_name(below);
      if (content == Content::no_data) continue;
      if (content == Content::table ||
          TableFile::format_of(first_bytes(whole, TableFile::kTellingBytes)) ==
              TableFile::Format::parquet) {
        tables.push_back({whole, path.size()});
      } else {
        others.push_back(whole);
      }
    }
  }
}

}  // namespace shoal
