#include "io/json_limits.h"

#include <array>

#include "base/fail.h"

namespace shoal {

void check_json_limits(std::string_view json) {
  constexpr int kMostDepth = 32;
  constexpr int kMostKeys = 1'000;
  std::array<int, kMostDepth + 1> keys{};
  int depth = 0;
  bool in_string = false;
  bool escaped = false;
  for (const char c : json) {
    if (in_string) {
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '[' || c == '{') {
      if (++depth > kMostDepth) fail("its JSON is nested beyond the limit of {}", kMostDepth);
      keys[depth] = 0;
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    } else if (c == ':' && ++keys[depth] > kMostKeys) {
      fail("its JSON has an object beyond the limit of {} keys", kMostKeys);
    }
  }
}

}  // namespace shoal
