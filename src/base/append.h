#pragma once

#include <vector>

namespace shoal {

template <class T, class Range = std::vector<T>>
void append(std::vector<T>& to, const Range& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace shoal
