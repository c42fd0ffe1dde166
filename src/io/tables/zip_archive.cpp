#include "io/tables/zip_archive.h"

#include <algorithm>

#include <zip.h>

#include "base/fail.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace shoal {
namespace {

/// The system's is loaded on demand: with OpenSSL, which it needs, it would slow the start of every
/// command.
struct Libzip {
  decltype(&zip_source_buffer_create) source = nullptr;
  decltype(&zip_source_free) free_source = nullptr;
  decltype(&zip_open_from_source) open = nullptr;
  decltype(&zip_discard) discard = nullptr;
  decltype(&zip_get_num_entries) count = nullptr;
  decltype(&zip_stat_index) stat = nullptr;
  decltype(&zip_fopen_index) open_member = nullptr;
  decltype(&zip_fread) read = nullptr;
  decltype(&zip_fclose) close_member = nullptr;
  decltype(&zip_strerror) describe = nullptr;
  decltype(&zip_file_strerror) describe_member = nullptr;
  std::string problem;

  Libzip() {
#ifdef ZIP_STATIC
#define SHOAL_FIND(name, function) function = &name
#else
    const SharedLibrary library(SHOAL_LIBZIP);
    problem = library.problem();
#define SHOAL_FIND(name, function) \
  if (library && !library.find(#name, function)) problem = "a function is missing"
#endif
    SHOAL_FIND(zip_source_buffer_create, source);
    SHOAL_FIND(zip_source_free, free_source);
    SHOAL_FIND(zip_open_from_source, open);
    SHOAL_FIND(zip_discard, discard);
    SHOAL_FIND(zip_get_num_entries, count);
    SHOAL_FIND(zip_stat_index, stat);
    SHOAL_FIND(zip_fopen_index, open_member);
    SHOAL_FIND(zip_fread, read);
    SHOAL_FIND(zip_fclose, close_member);
    SHOAL_FIND(zip_strerror, describe);
    SHOAL_FIND(zip_file_strerror, describe_member);
#undef SHOAL_FIND
  }
};

const Libzip& libzip() {
  static const Libzip library;
  return library;
}

[[noreturn]] void refuse_damaged_zip(const std::string& name, std::string_view cause) {
  fail("{} is damaged or cut off ({}); copy or save it again", name, cause);
}

}  // namespace

ZipArchive::ZipArchive(const HeldBytes& bytes, std::string name) : name_(std::move(name)) {
  const Libzip& calls = libzip();
  if (!calls.problem.empty())
    fail("{} is a zip archive or a workbook, which needs libzip ({}); install it", name_,
         calls.problem);
  zip_source_t* source = calls.source(bytes.bytes.data(), bytes.bytes.size(), 0, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  zip_t* archive = calls.open(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    calls.free_source(source);
    refuse_damaged_zip(name_, "its zip directory cannot be read");
  }
  archive_.reset(archive, [owner = bytes.owner](zip_t* own) { libzip().discard(own); });

  constexpr zip_uint64_t kLargest = zip_uint64_t{1} << 62;
  for (Index i = 0; i < calls.count(archive, 0); ++i) {
    zip_stat_t about{};
    if (calls.stat(archive, i, 0, &about) != 0) refuse_damaged_zip(name_, calls.describe(archive));
    std::string path = about.name;
    std::ranges::replace(path, '\\', '/');  // As some programs on Windows write them.
    if (path.empty() || path.ends_with('/')) continue;
    members_->push_back(
        {std::move(path), i, static_cast<Index>(std::min(about.size, kLargest)),
         static_cast<Index>(std::min<zip_uint64_t>(about.comp_size, bytes.bytes.size()))});
  }
  std::ranges::sort(*members_, {}, &Member::name);
}

bool ZipArchive::is_workbook() const {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(*members_, name, &Member::name) > 0;
  };
  return has("[Content_Types].xml") || (has("mimetype") && has("content.xml"));
}

ByteSource ZipArchive::open(const Member& member) const {
  const std::string name = fmt::format("{} in {}", printable(member.name), name_);
  zip_file_t* opened = libzip().open_member(archive_.get(), member.index, 0);
  if (opened == nullptr) {
    zip_stat_t about{};
    libzip().stat(archive_.get(), member.index, 0, &about);
    if (about.encryption_method != ZIP_EM_NONE)
      fail("{} is encrypted; unpack it with its password, and give the file itself", name);
    fail("cannot read {} ({}); unpack it with another program, and give the file itself", name,
         libzip().describe(archive_.get()));
  }
  const std::shared_ptr<zip_file_t> file(
      opened, [archive = archive_](zip_file_t* own) { libzip().close_member(own); });
  const auto read = [file, name,
                     left = std::make_shared<Index>(member.size)](std::span<char> room) {
    const Index count = libzip().read(file.get(), room.data(), room.size());
    if (count < 0) refuse_damaged_zip(name, libzip().describe_member(file.get()));
    *left -= count;
    if (*left < 0) refuse_damaged_zip(name, "it is longer than it says, as a zip bomb is");
    return static_cast<std::size_t>(count);
  };
  return {.name = name, .read = read, .size = member.size, .packaging = "zip"};
}

}  // namespace shoal
