#include "data/totals/hierarchy.h"

#include <algorithm>

#include "data/table/groups.h"
#include "io/csv/csv_writer.h"

namespace shoal {

Hierarchy::Hierarchy(std::vector<std::string> ids, std::size_t columns) : series_(std::ssize(ids)) {
  std::ranges::sort(ids);
  for (const std::string& id : ids) ids_.add(id);
  for (Index summed = 1; summed <= static_cast<Index>(columns); ++summed) {
    for (Index node = std::ssize(parents_), end = size(); node < end; ++node)
      parents_.push_back(ids_.add(total_id(split_id(std::string(id(node)), columns), summed)));
  }
  part_counts_.resize(size());
  for (const Index parent : parents_) ++part_counts_[parent];
  parents_.resize(size(), kNoParent);
}

Index summed_columns(const std::string& id, std::size_t columns) {
  if (!id.ends_with(kSummed)) return 0;
  const std::vector<std::string> parts = split_id(id, columns);
  return std::find_if(parts.rbegin(), parts.rend(),
                      [](const std::string& part) { return part != kSummed; }) -
         parts.rbegin();
}

std::string total_id(std::span<const std::string> parts, Index summed) {
  std::string id;
  for (Index i = 0; i < std::ssize(parts); ++i) {
    if (i > 0) id += ',';
    append_csv_field(i + summed < std::ssize(parts) ? parts[i] : kSummed, id);
  }
  return id;
}

}  // namespace shoal
