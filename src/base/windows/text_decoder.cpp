// Windows has no iconv. It knows encodings by the numbers of code pages, and converts neither
// UTF-32 nor UTF-16 of the other byte order.

#include <algorithm>
#include <array>
#include <map>

#include <utf8proc.h>

#include "base/encoding.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/windows/win32.h"

namespace shoal {
namespace {

enum : UINT {
  kUtf16Little = 1200,
  kUtf16Big = 1201,
  kUtf32Little = 12000,
  kUtf32Big = 12001,
  kAscii = 20127,
  kIso8859 = 28590,
  kGb18030 = 54936
};

/// 0 for a name that is not known.
UINT code_page_of(const std::string& encoding) {
  static const std::map<std::string, UINT> kNamed{
      {"utf8", CP_UTF8},         {"utf8sig", CP_UTF8},   {"utf16", kUtf16Little},
      {"utf16le", kUtf16Little}, {"utf16be", kUtf16Big}, {"utf32", kUtf32Little},
      {"utf32le", kUtf32Little}, {"utf32be", kUtf32Big}, {"latin1", 28591},
      {"latin2", 28592},         {"latin9", 28605},      {"ascii", kAscii},
      {"koi8r", 20866},          {"koi8u", 21866},       {"macintosh", 10000},
      {"macroman", 10000},       {"shiftjis", 932},      {"sjis", 932},
      {"eucjp", 20932},          {"gbk", 936},           {"gb2312", 936},
      {"gb18030", kGb18030},     {"euckr", 949},         {"big5", 950}};
  const std::string key = fold(encoding);
  if (const auto found = kNamed.find(key); found != kNamed.end()) {
    return key.starts_with("utf") || IsValidCodePage(found->second) != 0 ? found->second : 0;
  }
  for (const auto& [prefix, first] :
       {std::pair{"cp", 0}, {"windows", 0}, {"ibm", 0}, {"iso8859", int{kIso8859}}}) {
    if (!key.starts_with(prefix)) continue;
    const double number = parse_double(key.substr(std::string_view(prefix).size())).value_or(0);
    const auto page = static_cast<UINT>(std::clamp(first + number, 0.0, 65535.0));
    if (number > 0 && IsValidCodePage(page) != 0) return page;
  }
  return 0;
}

/// As TextDecoder::append(), for units of 2 or 4 bytes.
bool append_units(std::size_t size, bool is_big_endian, std::string_view& bytes, std::string& out) {
  const auto unit = [&](std::size_t start) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < size; ++i)
      value = value << 8 |
              static_cast<unsigned char>(bytes[start + (is_big_endian ? i : size - 1 - i)]);
    return value;
  };
  while (bytes.size() >= size) {
    std::uint32_t point = unit(0);
    const bool is_pair = size == 2 && IS_HIGH_SURROGATE(point);
    if (is_pair && bytes.size() < 4) break;
    if (is_pair && IS_LOW_SURROGATE(unit(2)))
      point = 0x10000 + ((point & 0x3FF) << 10 | (unit(2) & 0x3FF));
    const auto character = static_cast<utf8proc_int32_t>(point);
    if (!utf8proc_codepoint_valid(character)) return false;
    std::array<utf8proc_uint8_t, 4> encoded{};
    out.append(encoded.begin(), encoded.begin() + utf8proc_encode_char(character, encoded.data()));
    bytes.remove_prefix(is_pair ? 4 : size);
  }
  return true;
}

/// Converts and removes the first `size` bytes, if they are whole characters.
bool append_whole(UINT page, std::size_t size, std::string_view& bytes, std::string& out) {
  const int most = static_cast<int>(size);
  std::wstring text(size, L'\0');
  text.resize(
      MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes.data(), most, text.data(), most));
  // It does not refuse a byte that has no meaning, but drops its top bit or makes it a control.
  const bool has_controls =
      (page > kIso8859 && page <= kIso8859 + 16) || page == CP_UTF8 || page == kGb18030;
  if (text.empty() ||
      (page == kAscii &&
       std::ranges::any_of(bytes.substr(0, size), [](char c) { return c < 0; })) ||
      (!has_controls && std::ranges::any_of(text, [](wchar_t c) { return c >= 0x80 && c < 0xA0; })))
    return false;
  out += win32::narrow(text);
  bytes.remove_prefix(size);
  return true;
}

}  // namespace

TextDecoder::TextDecoder(const std::string& encoding) {
  const UINT page = code_page_of(encoding);
  if (page == 0) {
    fail_usage(
        "this system knows no encoding {}; give a name such as utf-8, cp1252, latin1, cp1251, "
        "cp932 "
        "or utf-16le",
        quote(encoding));
  }
  converter_ = std::make_shared<UINT>(page);
}

bool TextDecoder::append(std::string_view& bytes, std::string& out) {
  const UINT page = *static_cast<const UINT*>(converter_.get());
  if (page == kUtf16Little || page == kUtf16Big)
    return append_units(2, page == kUtf16Big, bytes, out);
  if (page == kUtf32Little || page == kUtf32Big)
    return append_units(4, page == kUtf32Big, bytes, out);
  CPINFO info{};
  GetCPInfo(page, &info);
  // The system does not say where it stopped, so a piece that fails is tried shorter.
  constexpr std::size_t kPiece = 4096;
  for (std::size_t size = kPiece; !bytes.empty() && size > 0;) {
    size = std::min(size, bytes.size());
    size = append_whole(page, size, bytes, out) ? kPiece : size - 1;
  }
  return bytes.size() < info.MaxCharSize;
}

void TextDecoder::finish(std::string& /*out*/) {}

}  // namespace shoal
