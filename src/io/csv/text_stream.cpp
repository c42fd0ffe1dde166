#include "io/csv/text_stream.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "io/csv/csv_cursor.h"
#include "io/csv/other_formats.h"

namespace shoal {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kPeek = 4096;

constexpr std::array<std::pair<std::string_view, const char*>, 5> kMarkedEncodings{{
    {kByteOrderMark, "UTF-8"},
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
}};

/// Whether `mark` is a byte-order mark in `encoding` too.
bool is_mark_in(const std::string& encoding, std::string_view mark) {
  std::string text;
  TextDecoder(encoding).append(mark, text);
  return mark.empty() && (text.empty() || text == kByteOrderMark);
}

}  // namespace

TextStream::TextStream(ByteSource source, const CsvRequest& request) : source_(std::move(source)) {
  append_bytes(kPeek, rest_);
  refuse_binary_format(rest_, name());
  choose_encoding(request.encoding);
  if (decoder_) {
    encoded_ = std::exchange(rest_, {});
    append_text(kPeek, rest_);
  }
  while (rest_.starts_with(kByteOrderMark)) rest_.erase(0, kByteOrderMark.size());

  if (rest_.find('\0') < rest_.find_first_of("\r\n")) {
    fail(
        "{}, line 1: it holds zero bytes, so this is not a text file in {}; give the table as CSV, "
        "or if it is UTF-16 with no byte-order mark, give --encoding utf-16le or utf-16be",
        name(), printable(encoding_));
  }
  // The lines above a header that the caller points to may hold anything.
  if (request.header_line.value_or(0) <= 1) refuse_text_format(rest_, name());
}

void TextStream::choose_encoding(const std::optional<std::string>& requested) {
  encoding_ = requested.value_or(encoding_);
  for (const auto& [mark, encoding] : kMarkedEncodings) {
    if (!rest_.starts_with(mark)) continue;
    // The mark is about this one file, whereas the request covers all the files of a job.
    if (requested && !is_mark_in(*requested, mark)) {
      warnings_.push_back(
          fmt::format("{} is read as {}, which its byte-order mark names, and not as --encoding {}",
                      name(), encoding, printable(*requested)));
    }
    encoding_ = encoding;
    marked_ = true;
    break;
  }
  const std::string key = fold(encoding_);
  if (!rest_.empty() && (key == "utf16" || key == "utf32")) {
    fail("{0} has no byte-order mark, so --encoding must name the order: give {1}le or {1}be",
         name(), key == "utf16" ? "utf-16" : "utf-32");
  }
  if (key != "utf8") decoder_.emplace(encoding_);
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
  if (invalid_) {
    lines.resize(lines.find_last_of("\r\n") + 1);
    stopped_ = lines.empty();
  }
  if (lines.ends_with('\x1A')) lines.pop_back();  // The end-of-file mark of DOS.
  if (lines.empty()) return false;
  if (!lines.ends_with('\n')) lines += '\n';
  return true;
}

void TextStream::check_end(Index line) const {
  if (stopped_) refuse(std::string_view(encoded_).substr(0, 2), line);
}

void TextStream::check_text(std::string_view text, Index line) const {
  const std::string_view valid = text.substr(0, valid_utf8_size(text));
  if (valid.size() == text.size()) return;
  constexpr std::string_view kFieldEnds = "\r\n\t,;|";
  const std::size_t first = valid.find_last_of(kFieldEnds) + 1;
  refuse(text.substr(first, text.find_first_of(kFieldEnds, first) - first),
         line + count_lines(valid));
}

void TextStream::refuse(std::string_view bytes, Index line) const {
  const std::string fault = fmt::format("{}, line {}: {} is not valid {}", name(), line,
                                        quote(bytes), printable(encoding_));
  if (marked_) {
    fail(
        "{}, which the file's byte-order mark names; it is cut off, damaged or joined from files "
        "in several encodings, so save it again. --encoding is for files with no such mark",
        fault);
  }
  if (decoder_) fail("{}; check that --encoding names the encoding of this file", fault);
  fail(
      "{}; save the file as UTF-8, or name its encoding with --encoding, such as cp1252 (Western "
      "European), cp1251 (Cyrillic) or cp932 (Japanese)",
      fault);
}

std::vector<std::string> TextStream::notes() const {
  std::vector<std::string> notes;
  if (!source_.packaging.empty()) notes.push_back(source_.packaging);
  if (decoder_) notes.push_back(printable(encoding_));
  return notes;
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
  if (!decoder_) return append_bytes(size, out);
  const std::size_t start = out.size();
  for (bool more = true; more && !invalid_ && out.size() == start;) {
    more = append_bytes(size, encoded_);
    std::string_view left = encoded_;
    invalid_ = !decoder_->append(left, out) || (!more && !left.empty());
    encoded_.erase(0, encoded_.size() - left.size());
    if (!more) decoder_->finish(out);
  }
  return out.size() > start;
}

}  // namespace shoal
