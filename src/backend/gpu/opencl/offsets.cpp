#include <algorithm>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "backend/gpu/driver/source_text.h"
#include "backend/gpu/opencl/opencl_api.h"

namespace shoal {
namespace {

constexpr std::size_t kNowhere = std::string::npos;
constexpr std::string_view kBlanks = " \t\r\n\\";

/// The position after the brackets that come next from `at`, or kNowhere if none do.
std::size_t skip_brackets(std::string_view source, std::size_t at) {
  at = source.find_first_not_of(kBlanks, at);
  if (at == kNowhere || source[at] != '(') return kNowhere;
  for (int depth = 0; at < source.size(); ++at) {
    if (source[at] == '(') ++depth;
    if (source[at] == ')' && --depth == 0) return at + 1;
  }
  return kNowhere;
}

/// Returns what stands for `parameter`, and adds to the kernel's first statements.
std::string with_offset(const std::string& parameter, std::string& opening) {
  const std::size_t star = parameter.rfind('*');
  if (star == kNowhere) return parameter;
  const std::size_t end = parameter.find_last_not_of(kBlanks) + 1;
  std::size_t start = end;
  while (is_name_letter(parameter[start - 1])) --start;
  const std::string name = parameter.substr(start, end - start);

  std::string flat = parameter;
  std::ranges::replace_if(
      flat, [](char c) { return kBlanks.find(c) != kNowhere; }, ' ');
  opening += fmt::format(" {} = ({})((GLOBAL char*){}_buffer_ + {}_offset_);", trim(flat),
                         trim(flat.substr(0, star + 1)), name, name);
  return fmt::format("{} {}_buffer_, i64 {}_offset_{}", parameter.substr(0, star + 1), name, name,
                     parameter.substr(end));
}

}  // namespace

std::string with_offsets(const std::string& source) {
  constexpr std::string_view kKeyword = "KERNEL";
  const std::string text = without_comments(source);
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = find_name(text, kKeyword, at)) != kNowhere; ++at) {
    const std::size_t head = skip_brackets(text, at + kKeyword.size());
    const std::size_t end = skip_brackets(text, head);
    const std::size_t body = text.find_first_not_of(kBlanks, end);
    if (body == kNowhere || text[body] != '{') continue;

    const std::size_t first = text.find('(', head) + 1;
    result += text.substr(copied, first - copied);
    std::string opening;
    const char* separator = "";
    for (const std::string& parameter : split(text.substr(first, end - 1 - first), ',')) {
      result += std::exchange(separator, ",") + with_offset(parameter, opening);
    }
    result += text.substr(end - 1, body + 2 - end) + opening;
    copied = body + 1;
  }
  return result + text.substr(copied);
}

}  // namespace shoal
