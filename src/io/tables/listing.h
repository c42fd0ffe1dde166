#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Which files of a folder or an archive hold data.

namespace shoal {

enum class Content {
  table,
  other,    ///< Left out, with a warning.
  no_data,  ///< Hidden, a note such as README.txt, or one of shoal's own models and reports.
};

/// What a path within a folder or an archive says about its file.
Content content_by_name(std::string_view path);

/// The files that some paths stand for. Listing reads nothing from a pipe.
struct Listing {
  struct File {
    std::string path;
    std::size_t given = 0;  ///< How much of `path` the user gave.
  };

  /// A folder gives its tables and those of its subfolders, in order of their paths. Any other path
  /// stands for itself, whether or not it exists.
  explicit Listing(std::span<const std::string> paths);

  std::vector<File> tables;
  std::vector<std::string> others;
};

}  // namespace shoal
