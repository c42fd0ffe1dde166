#include "backend/gpu/driver/kernel_cache.h"

#include "base/fail.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/paths.h"
#include "base/system.h"

namespace shoal {
namespace {

/// An entry's first line. It also tells an entry that was copied over another.
std::string seal_of(std::string_view key, std::string_view binary) {
  return fmt::format("shoal kernel {:016x}\n", hash_bytes(binary, hash_bytes(key, 2)));
}

}  // namespace

std::string KernelCache::usual_folder() {
  if (std::string own = environment("SHOAL_CACHE"); !own.empty()) return own;
  const std::string all = cache_folder();
  return all.empty() ? "" : join_paths(all, "shoal");
}

std::string KernelCache::paths_of(std::string_view key) const {
  return join_paths(folder_,
                    fmt::format("{:016x}{:016x}.{}", hash_bytes(key), hash_bytes(key, 1), ending_));
}

std::optional<std::string> KernelCache::find(std::string_view key) const {
  if (!keeps() || is_special_file(paths_of(key))) return std::nullopt;
  try {
    InputFile file(paths_of(key));
    std::string entry(file.size().value_or(0), '\0');
    entry.resize(file.read(entry));
    std::string binary = entry.substr(entry.find('\n') + 1);
    if (entry.starts_with(seal_of(key, binary))) return binary;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void KernelCache::keep(std::string_view key, std::string_view binary) const {
  if (!keeps() || binary.empty() || is_special_file(paths_of(key))) return;
  make_folder(folder_);
  try {
    OutputFile file(paths_of(key));
    file.write(seal_of(key, binary));
    file.write(binary);
    file.commit();
  } catch (const Error&) {
    // The next process compiles it again.
  }
}

}  // namespace shoal
