#include "io/csv/text_stream.h"

#include <array>
#include <string_view>
#include <utility>

#include <zlib.h>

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
        "{} holds {} data, which is read in place, not through a pipe or gzip; save it as a plain "
        "file and name that",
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

class TextStream::Inflater {
 public:
  Inflater(TextStream& owner, std::string start) : owner_(owner), input_(std::move(start)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
    point_at_input();
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  bool append(std::size_t size, std::string& out) {
    const std::size_t start = out.size();
    out.resize(start + size);
    stream_.next_out = reinterpret_cast<Bytef*>(out.data() + start);
    stream_.avail_out = static_cast<uInt>(size);
    while (stream_.avail_out > 0 && has_input()) {
      if (!inside_member_ && *stream_.next_in == 0) {  // Padding, as tape formats leave.
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      inside_member_ = status != Z_STREAM_END;
      if (status == Z_STREAM_END) {
        inflateReset(&stream_);  // Another member may follow.
      } else if (status != Z_OK) {
        fail("{} is a damaged gzip file ({}); copy or compress it again", owner_.file_.name(),
             stream_.msg != nullptr ? stream_.msg : "no reason given");
      }
    }
    out.resize(out.size() - stream_.avail_out);
    return out.size() > start;
  }

 private:
  void point_at_input() {
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(input_.size());
  }

  bool has_input() {
    if (stream_.avail_in > 0) return true;
    input_.clear();
    const bool more = owner_.append_stored(std::size_t{1} << 16, input_);
    if (!more && inside_member_) {
      fail("{} is cut off: its gzip data ends early; copy or compress it again",
           owner_.file_.name());
    }
    point_at_input();
    return more;
  }

  TextStream& owner_;
  std::string input_;
  z_stream stream_{};
  bool inside_member_ = true;
};

TextStream::TextStream(const std::string& path) : file_(path) {
  append_stored(kPeek, rest_);
  if (rest_.starts_with("\x1F\x8B")) {
    inflater_ = std::make_unique<Inflater>(*this, std::exchange(rest_, {}));
    append_bytes(kPeek, rest_);
  }
  wide_encoding_ = wide_encoding(rest_);
  if (wide_encoding_ != nullptr) {
    wide_ = std::exchange(rest_, {});
    append_text(kPeek, rest_);
  }
  refuse_binary(rest_, file_.name());
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (rest_.starts_with(kByteOrderMark)) rest_.erase(0, kByteOrderMark.size());
}

TextStream::~TextStream() = default;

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
      fail("{} has a line beyond the limit of {} MiB; is it a table?", file_.name(),
           kLongestLine >> 20);
  }
  if (lines.ends_with('\x1A')) lines.pop_back();  // The end-of-file mark of DOS.
  if (lines.empty()) return false;
  if (!lines.ends_with('\n')) lines += '\n';
  return true;
}

std::string TextStream::packaging() const {
  std::string encoding = wide_encoding_ != nullptr ? wide_encoding_ : "";
  if (!inflater_) return encoding;
  return encoding.empty() ? "gzip" : "gzip, " + encoding;
}

bool TextStream::append_stored(std::size_t size, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + size);
  const std::size_t count = file_.read({out.data() + start, size});
  out.resize(start + count);
  bytes_read_ += static_cast<Index>(count);
  return count > 0;
}

bool TextStream::append_bytes(std::size_t size, std::string& out) {
  return inflater_ ? inflater_->append(size, out) : append_stored(size, out);
}

bool TextStream::append_text(std::size_t size, std::string& out) {
  if (wide_encoding_ == nullptr) return append_bytes(size, out);
  const bool more = append_bytes(size, wide_);
  const std::size_t used = append_utf8(wide_, wide_encoding_, out);
  wide_.erase(0, used);
  constexpr std::size_t kLongestCharacter = 4;
  if (wide_.size() >= (more ? kLongestCharacter : 1)) {
    fail("{} is cut off or damaged: it is not valid {}", file_.name(), wide_encoding_);
  }
  return used > 0 || (more && append_text(size, out));
}

}  // namespace shoal
