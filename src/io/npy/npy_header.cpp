#include "io/npy/npy_header.h"

#include <charconv>
#include <set>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

/// Reads the Python dictionary in a header.
class NpyDictionary {
 public:
  NpyDictionary(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  void read(NpyHeader& header) {
    std::set<std::string> keys;
    expect("{");
    while (!skip("}")) {
      const std::string key = string();
      expect(":");
      read_value(key, header);
      if (!keys.insert(key).second || (!skip(",") && !rest_.starts_with('}'))) refuse();
    }
    if (keys.size() != 3) refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    fail("{} has a damaged header, at {}; save it again with numpy.save", name_,
         quote(trim(rest_.substr(0, rest_.find('\n')))));
  }

  bool skip(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    const bool found = rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }
  void expect(std::string_view word) {
    if (!skip(word)) refuse();
  }

  std::string string() {
    const char mark = skip("'") ? '\'' : skip("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(mark);
    if (mark == '\0' || end == std::string_view::npos) refuse();
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  void read_shape(std::vector<Index>& shape) {
    expect("(");
    while (!skip(")")) {
      constexpr std::size_t kMostAxes = 64;  // NumPy's own limit.
      if (shape.size() == kMostAxes)
        fail("{} has a shape beyond the limit of {} axes; save it again with numpy.save", name_,
             kMostAxes);
      const auto read =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (read.ec != std::errc() || shape.back() < 0) refuse();
      rest_.remove_prefix(read.ptr - rest_.data());
      skip("L");  // Python 2's long integers.
      if (!skip(",") && !rest_.starts_with(')')) refuse();
    }
  }

  void read_value(const std::string& key, NpyHeader& header) {
    if (key == "shape") return read_shape(header.shape);
    if (key == "fortran_order") {
      header.fortran_order = skip("True");
      if (!header.fortran_order) expect("False");
      return;
    }
    if (key != "descr") refuse();
    if (skip("[")) {
      fail("{} holds a structured array, with named fields; save those as CSV, or as a plain array",
           name_);
    }
    header.type = string();
  }

  std::string_view rest_;
  const std::string& name_;
};

void check_npy_magic(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with(kNpyMagic) || kNpyMagic.starts_with(bytes)) return;
  if (bytes.starts_with("\x1F\x8B"))
    fail("{} is compressed, but arrays must be uncompressed; unpack it with gunzip", name);
  if (bytes.starts_with("PK"))
    fail("{} is an archive, as numpy.savez writes; unzip it, and give the .npy files in it", name);
  if (bytes.starts_with('\x80'))
    fail("{} is a pickle, which only Python can read; save the array with numpy.save", name);
  fail("{} is not a NumPy file: it starts with {}; if it is CSV, rename it to .csv", name,
       quote(bytes.substr(0, kNpyMagic.size())));
}

}  // namespace

NpyHeader NpyHeader::parse(std::string_view bytes, const std::string& name) {
  check_npy_magic(bytes, name);
  const auto need = [&](Index count) {
    if (std::ssize(bytes) < count)
      fail("{} is cut off at byte {}, within its header; save or copy it again", name,
           bytes.size());
  };
  const auto byte = [&](Index at) { return Index{static_cast<unsigned char>(bytes[at])}; };
  need(8);
  if (byte(6) < 1 || byte(6) > 3)
    fail("{} has version {} of NumPy's format; only 1, 2 and 3 are known", name, byte(6));
  const Index start = byte(6) == 1 ? 10 : 12;
  need(start);
  Index length = 0;
  for (Index at = start - 1; at >= 8; --at) length = length * 256 + byte(at);
  if (constexpr Index kLongest = 65'535; length > kLongest) {
    fail("{} has a header of {} bytes, beyond the limit of {}; save a plain array with numpy.save",
         name, length, kLongest);
  }
  need(start + length);
  NpyHeader header;
  header.size = start + length;
  NpyDictionary(bytes.substr(start, length), name).read(header);
  return header;
}

std::string npy_header(std::span<const Index> shape) {
  std::string text = fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}{}), }}",
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr Index kStart = 10;
  const Index length = round_up(kStart + std::ssize(text) + 1, 64) - kStart;
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length % 256),
                                       static_cast<char>(length / 256)};
  return std::string(kNpyMagic) + version_and_length + text + '\n';
}

}  // namespace shoal
