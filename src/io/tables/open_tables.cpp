#include "io/tables/open_tables.h"

#include <algorithm>

#include "base/fail.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "io/tables/zip_archive.h"

namespace shoal {
namespace {

void open_stream(const std::string& path, bool reread, TableFile& file) {
  ByteSource source = open_bytes(path);
  const HeldBytes start = HeldBytes::of(read_some(source, TableFile::kTellingBytes));
  file.name = source.name;
  file.format = TableFile::format_of(start.bytes);
  source.read = [first = start.open("").read, rest = source.read](std::span<char> room) {
    const std::size_t count = first(room);
    return count > 0 ? count : rest(room);
  };
  if (file.format == TableFile::Format::text && !reread) {
    file.open = [source] { return source; };
    return;
  }
  const HeldBytes all = HeldBytes::drain(source);
  file.limit = SizeLimit::of(std::ssize(all.bytes));
  file.open = [all, name = file.name] { return all.open(name); };
}

std::vector<ZipArchive::Member> table_members(const ZipArchive& archive, const std::string& name,
                                              std::vector<std::string>& left_out) {
  std::vector<ZipArchive::Member> tables;
  std::vector<ZipArchive::Member> others;
  for (const ZipArchive::Member& member : archive.members()) {
    const Content content = content_by_name(member.name);
    if (content != Content::no_data)
      (content == Content::table ? tables : others).push_back(member);
  }
  if (tables.empty() && others.size() == 1) return others;
  std::vector<std::string> names;
  for (const ZipArchive::Member& member : others) {
    names.push_back(member.name);
    left_out.push_back(fmt::format("{} in {}", member.name, name));
  }
  if (tables.empty()) {
    fail("{} holds no table{}; give an archive of CSV, Parquet or Excel files", name,
         names.empty() ? "" : ", only " + quote_some(names, 5));
  }
  return tables;
}

std::vector<TableFile> open_archive(const ZipArchive& archive, const TableFile& outer,
                                    std::vector<std::string>& left_out) {
  const auto members = table_members(archive, outer.name, left_out);
  double size = 0;
  for (const ZipArchive::Member& member : members) size += static_cast<double>(member.size);
  outer.limit.check(size, outer.name);

  std::vector<TableFile> files;
  for (const ZipArchive::Member& member : members) {
    const ByteSource source = archive.open(member);
    SizeLimit::of(member.stored).check(static_cast<double>(member.size), source.name);
    TableFile& file = files.emplace_back(outer);
    file.name = source.name;
    file.path.clear();
    file.was_found = true;
    file.open = [archive, member] { return archive.open(member); };
    file.format = TableFile::format_of(read_some(source, TableFile::kTellingBytes));
    file.limit = SizeLimit::of(member.stored, std::ssize(members));
    file.found_folders += "/" + folder_of(member.name);
    if (file.format != TableFile::Format::zip) continue;
    if (!ZipArchive(file.hold(), file.name).is_workbook())
      fail("{} is a zip archive inside another; unpack the outer one", file.name);
    file.format = TableFile::Format::workbook;
  }
  return files;
}

}  // namespace

bool is_stream(const std::string& path) {
  return path == "-" || is_special_file(path) || path.starts_with("/dev/std") ||
         path.starts_with("/dev/fd/") || path.starts_with("/proc/self/");
}

std::vector<TableFile> open_tables(const Listing::File& listed, bool reread,
                                   std::vector<std::string>& left_out) {
  const std::string& path = listed.path;
  const std::string above = folder_of(path);
  const std::size_t given = std::min(listed.given, above.size());
  TableFile file{.name = printable(path),
                 .given_folders = above.substr(0, given),
                 .found_folders = above.substr(given),
                 .was_found = listed.given < path.size()};
  if (const bool is_npy = is_npy_file(path); is_npy || is_egb_file(path)) {
    file.path = path;
    file.format = is_npy ? TableFile::Format::npy : TableFile::Format::egb;
  } else if (is_stream(path)) {
    open_stream(path, reread, file);  // It lies in no folder of its writer's.
  } else {
    file.limit = SizeLimit::of(InputFile(path).size().value_or(0));
    file.path = path;
    file.open = [path] { return open_bytes(path); };
    file.format = TableFile::format_of(first_bytes(path, TableFile::kTellingBytes));
    file.folder = above;
  }
  if (file.format != TableFile::Format::zip) return {file};
  const ZipArchive archive(file.hold(), file.name);
  if (!archive.is_workbook()) return open_archive(archive, file, left_out);
  file.format = TableFile::Format::workbook;
  return {file};
}

}  // namespace shoal
