#include "base/encoding.h"

#include <utf8proc.h>

#include "base/index.h"

namespace shoal {

std::size_t valid_utf8_size(std::string_view bytes) {
  const auto* const first = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
  Index valid = 0;
  while (valid < std::ssize(bytes)) {
    utf8proc_int32_t point = 0;
    const Index size = utf8proc_iterate(first + valid, std::ssize(bytes) - valid, &point);
    if (size < 0) break;
    valid += size;
  }
  return valid;
}

}  // namespace shoal
