#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/tables/table_file.h"

struct zip;

namespace shoal {

/// A zip archive, read through libzip, which the first one loads. Copies share the archive, and
/// only one thread at a time may use them.
class ZipArchive {
 public:
  struct Member {
    std::string name;  ///< With its folders, separated by slashes.
    Index index = 0;
    Index size = 0;
    Index stored = 0;
  };

  /// Throws if it is damaged or cut off. `name` is what messages call it.
  ZipArchive(const HeldBytes& bytes, std::string name);

  /// The files, in order of their names.
  [[nodiscard]] const std::vector<Member>& members() const { return *members_; }
  [[nodiscard]] bool is_workbook() const;

  /// Throws if the member is encrypted. Reading throws if it is damaged, or longer than its size.
  [[nodiscard]] ByteSource open(const Member& member) const;

 private:
  std::string name_;
  std::shared_ptr<zip> archive_;
  std::shared_ptr<std::vector<Member>> members_ = std::make_shared<std::vector<Member>>();
};

}  // namespace shoal
