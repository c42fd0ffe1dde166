#include <cerrno>
#include <cstdint>

#include <iconv.h>

#include "base/encoding.h"
#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

/// Returns errno, or 0.
int convert(void* converter, char** from, std::size_t& left, std::string& out) {
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 2 * left + 16;
    out.resize(out.size() + room);
    char* to = out.data() + out.size() - room;
    const std::size_t result = iconv(static_cast<iconv_t>(converter), from, &left, &to, &room);
    error = result == static_cast<std::size_t>(-1) ? errno : 0;
    out.resize(out.size() - room);
  }
  return error;
}

}  // namespace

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
  converter_ = {converter, [](iconv_t opened) { iconv_close(opened); }};
}

bool TextDecoder::append(std::string_view& bytes, std::string& out) {
  if (bytes.empty()) return true;
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  const int error = convert(converter_.get(), &from, left, out);
  bytes.remove_prefix(bytes.size() - left);
  return error != EILSEQ;
}

void TextDecoder::finish(std::string& out) {
  std::size_t left = 0;
  convert(converter_.get(), nullptr, left, out);
}

}  // namespace shoal
