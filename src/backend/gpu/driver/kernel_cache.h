#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shoal {

/// Compiled kernels on disk, one a file, under a hash of all that they were made from. Nothing
/// here fails: a damaged entry is absent, and one that cannot be written is not kept.
class KernelCache {
 public:
  /// $SHOAL_CACHE, else `shoal` in the user's cache_folder(); empty if there is none.
  static std::string usual_folder();

  /// An empty path keeps nothing.
  explicit KernelCache(std::string folder) : folder_(std::move(folder)) {}

  /// The same folder's cache for what was found out about this machine.
  [[nodiscard]] KernelCache notes() const {
    KernelCache own = *this;
    own.ending_ = "note";
    return own;
  }

  [[nodiscard]] bool keeps() const { return !folder_.empty(); }
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void keep(std::string_view key, std::string_view binary) const;

 private:
  [[nodiscard]] std::string paths_of(std::string_view key) const;

  std::string folder_;
  std::string_view ending_ = "kernel";
};

}  // namespace shoal
