#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace shoal {

/// U+FEFF in UTF-8.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// How many bytes at the start of `bytes` are valid UTF-8.
std::size_t valid_utf8_size(std::string_view bytes);

inline bool is_utf8(std::string_view bytes) {
  return valid_utf8_size(bytes) == bytes.size();
}

/// Converts text to UTF-8, a piece at a time.
class TextDecoder {
 public:
  /// Throws a UsageError if the system does not know `encoding`.
  explicit TextDecoder(const std::string& encoding);

  /// Converts the whole characters at the front of `bytes`, removes them there and appends them to
  /// `out`. Returns false if it stopped at bytes that are not valid.
  bool append(std::string_view& bytes, std::string& out);
  /// At the end of the text, appends a letter that was held back in case an accent followed.
  void finish(std::string& out);

 private:
  std::shared_ptr<void> converter_;
};

}  // namespace shoal
