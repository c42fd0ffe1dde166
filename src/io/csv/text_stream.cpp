#include "io/csv/text_stream.h"

#include <array>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "io/npy/npy_header.h"

namespace shoal {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kPeek = 4096;

void refuse_binary(std::string_view start, const std::string& name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kSignatures{{
      {"PK\x03\x04", "a zip archive or an Excel workbook"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook"},
      {"PAR1\x15", "a Parquet file"},
      {"BZh91AY", "compressed with bzip2"},
      {"\xFD\x37zXZ", "compressed with xz"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd"},
      {"SQLite format 3", "an SQLite database"},
  }};
  for (const auto& [signature, what] : kSignatures) {
    if (start.starts_with(signature))
      fail("{} is {}; give the table as CSV, plain or gzipped", name, what);
  }
  if (start.starts_with("ENCOG-00") || start.starts_with(kNpyMagic)) {
    fail(
        "{} holds {} data, which cannot be read through a pipe or gzip; save it as an uncompressed "
        "file and give its path",
        name, start.starts_with(kNpyMagic) ? "NumPy" : "EGB");
  }
  if (start.substr(0, start.find_first_of("\r\n", 8)).find('\0') != std::string_view::npos) {
    fail("{} is not a text file; give the table as CSV, plain or gzipped", name);
  }
}

const char* wide_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  // With no mark, mostly ASCII text shows as a zero in every other byte.
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0' ? 1 : 0;
  const auto only = [&](int odd) {
    return zeros[odd] > start.size() / 4 && zeros[1 - odd] <= zeros[odd] / 16;
  };
  if (only(1)) return "UTF-16LE";
  return only(0) ? "UTF-16BE" : nullptr;
}

}  // namespace

TextStream::TextStream(ByteSource source) : source_(std::move(source)) {
  append_bytes(kPeek, rest_);
  wide_encoding_ = wide_encoding(rest_);
  if (wide_encoding_ != nullptr) {
    wide_ = std::exchange(rest_, {});
    append_text(kPeek, rest_);
  }
  refuse_binary(rest_, name());
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (rest_.starts_with(kByteOrderMark)) rest_.erase(0, kByteOrderMark.size());
}

bool TextStream::read_lines(std::size_t size, std::string& lines) {
  constexpr std::size_t kLongestLine = std::size_t{256} << 20;
  lines = rest_;
  rest_.clear();
  for (std::size_t searched = 0; append_text(size, lines); searched = lines.size() - 1) {
    // A carriage return at the very end may be half of a pair.
    const auto fresh = std::string_view(lines).substr(
        searched, lines.size() - searched - (lines.back() == '\r' ? 1 : 0));
    // Searching forwards is many times quicker, which counts where there is no break.
    if (fresh.find('\n') != fresh.npos || fresh.find('\r') != fresh.npos) {
      const std::size_t last = fresh.find_last_of("\r\n");
      rest_.assign(lines, searched + last + 1);
      lines.resize(searched + last + 1);
      return true;
    }
    if (lines.size() > kLongestLine)
      fail("{} has a line beyond the limit of {} MiB; check that it is a table with line breaks",
           name(), kLongestLine >> 20);
  }
  if (lines.ends_with('\x1A')) lines.pop_back();  // The end-of-file mark of DOS.
  if (lines.empty()) return false;
  if (!lines.ends_with('\n')) lines += '\n';
  return true;
}

std::string TextStream::packaging() const {
  std::string encoding = wide_encoding_ != nullptr ? wide_encoding_ : "";
  if (source_.packaging.empty()) return encoding;
  return encoding.empty() ? source_.packaging : source_.packaging + ", " + encoding;
}

bool TextStream::append_bytes(std::size_t size, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + size);
  std::size_t count = 0;
  while (count < size && !ended_) {
    const std::size_t more = source_.read(std::span(out).subspan(start + count));
    ended_ = more == 0;
    count += more;
  }
  out.resize(start + count);
  bytes_given_ += static_cast<Index>(count);
  return count > 0;
}

bool TextStream::append_text(std::size_t size, std::string& out) {
  if (wide_encoding_ == nullptr) return append_bytes(size, out);
  const bool more = append_bytes(size, wide_);
  const std::size_t used = append_utf8(wide_, wide_encoding_, out);
  wide_.erase(0, used);
  constexpr std::size_t kLongestCharacter = 4;
  if (wide_.size() >= (more ? kLongestCharacter : 1)) {
    fail("{} is cut off or damaged: it is not valid {}", name(), wide_encoding_);
  }
  return used > 0 || (more && append_text(size, out));
}

}  // namespace shoal
