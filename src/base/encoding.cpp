#include "base/encoding.h"

#include <cerrno>
#include <cstdint>

#include <iconv.h>
#include <utf8proc.h>

#include "base/fail.h"
#include "base/text.h"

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

TextDecoder::TextDecoder(const std::string& encoding) {
  const auto failed = [](iconv_t opened) { return reinterpret_cast<std::intptr_t>(opened) == -1; };
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  // Python's names, such as latin-1 and euc_jp, differ from iconv's in their separators.
  if (const std::string key = fold(encoding); failed(converter) && !key.empty())
    converter = iconv_open("UTF-8", key == "utf8sig" ? "UTF-8" : key.c_str());
  if (failed(converter)) {
    fail_usage(
        "this system knows no encoding {}; give a name that `iconv -l` lists, such as utf-8, "
        "cp1252, latin1, cp1251, cp932 or utf-16le",
        quote(encoding));
  }
  converter_ = {converter, iconv_close};
}

bool TextDecoder::append(std::string_view& bytes, std::string& out) {
  if (bytes.empty()) return true;
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  const int error = convert(&from, left, out);
  bytes.remove_prefix(bytes.size() - left);
  return error != EILSEQ;
}

void TextDecoder::finish(std::string& out) {
  std::size_t left = 0;
  convert(nullptr, left, out);
}

int TextDecoder::convert(char** from, std::size_t& left, std::string& out) {
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 2 * left + 16;
    out.resize(out.size() + room);
    char* to = out.data() + out.size() - room;
    const std::size_t result = iconv(converter_.get(), from, &left, &to, &room);
    error = result == static_cast<std::size_t>(-1) ? errno : 0;
    out.resize(out.size() - room);
  }
  return error;
}

}  // namespace shoal
