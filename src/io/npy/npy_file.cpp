#include "io/npy/npy_file.h"

#include <algorithm>
#include <charconv>

#include "base/encoding.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/half.h"
#include "io/mapped_scan.h"
#include "io/npy/npy_header.h"

namespace shoal {
namespace {

struct NumberType {
  std::string_view code;
  std::string_view name;
  std::array<MappedNumbers::Decoder, 2> decoders;  ///< Little-endian, then big-endian.
};

template <class Number>
constexpr NumberType number_type(std::string_view code, std::string_view name) {
  return {code, name, {decode_cell<Number, false>, decode_cell<Number, true>}};
}

constexpr std::array kNumberTypes{
    number_type<std::uint8_t>("b1", "bool"),    number_type<std::uint8_t>("u1", "uint8"),
    number_type<std::uint16_t>("u2", "uint16"), number_type<std::uint32_t>("u4", "uint32"),
    number_type<std::uint64_t>("u8", "uint64"), number_type<std::int8_t>("i1", "int8"),
    number_type<std::int16_t>("i2", "int16"),   number_type<std::int32_t>("i4", "int32"),
    number_type<std::int64_t>("i8", "int64"),   number_type<Half>("f2", "float16"),
    number_type<float>("f4", "float32"),        number_type<double>("f8", "float64")};

class NpyReader {
 public:
  explicit NpyReader(const InputFile& file) {
    frame_.source = file.name();
    frame_.file = std::make_shared<const MappedFile>(file);
    header_ = NpyHeader::parse(frame_.file->bytes(), frame_.source);
  }

  Frame run(const MissingMarks& missing, ThreadPool& pool, Meter& meter) {
    read_type();
    check_size();
    frame_.rows = header_.shape.front();
    frame_.array.emplace(header_.shape.begin() + 1, header_.shape.end());
    if (frame_.array_columns() > kMostColumns) {
      fail(
          "{} has rows of {} values, beyond the limit of {} columns; its first axis must be the "
          "rows",
          frame_.source, frame_.array_columns(), kMostColumns);
    }
    add_columns();
    if (kind_ == 'f' || (numbers_ != nullptr && missing.has_sentinels()))
      scan_mapped(frame_, missing, pool, meter);
    frame_.notes.push_back(fmt::format("NumPy, {} {}", fmt::join(header_.shape, "x"),
                                       numbers_ != nullptr ? numbers_->name : "text"));
    return std::move(frame_);
  }

 private:
  void read_type() {
    std::string_view code = header_.type;
    big_endian_ = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    kind_ = code.empty() ? '?' : code.front();
    const auto* found = std::ranges::find(kNumberTypes, code, &NumberType::code);
    if (found != kNumberTypes.end()) numbers_ = found;
    std::int32_t count = 0;
    if (!code.empty()) std::from_chars(code.data() + 1, code.data() + code.size(), count);
    cell_bytes_ = Index{count} * (kind_ == 'U' ? 4 : 1);
    if (numbers_ != nullptr || ((kind_ == 'U' || kind_ == 'S') && count > 0)) return;
    if (kind_ == 'O') {
      fail(
          "{} holds pickled Python objects, which only Python can read; save it as "
          "array.astype('float32'), or astype(str) for labels, with rows of one size",
          frame_.source);
    }
    fail("{} holds {} (type {}); save it as real numbers, such as float32", frame_.source,
         kind_ == 'c'                   ? "complex numbers"
         : kind_ == 'M' || kind_ == 'm' ? "times"
                                        : "values of an unusual kind",
         quote(header_.type));
  }

  void check_size() const {
    const std::string& name = frame_.source;
    if (header_.shape.empty()) fail("{} holds a single value, not rows", name);
    const auto shape = fmt::format("{}", fmt::join(header_.shape, "x"));
    if (std::ranges::count(header_.shape, 0) > 0) fail("{} is empty: its shape is {}", name, shape);
    auto needed = static_cast<double>(cell_bytes_);
    for (const Index size : header_.shape) needed *= static_cast<double>(size);
    const auto held = static_cast<double>(std::ssize(frame_.file->bytes()) - header_.size);
    if (held < needed) {
      fail("{} is cut off: it has {} bytes of the {} that {} values take; save or copy it again",
           name, held, needed, shape);
    }
    if (held > needed) {
      fail("{} has {} bytes more than its {} values take; save each array in a file of its own",
           name, held - needed, shape);
    }
  }

  /// In cells, from the first column's first.
  [[nodiscard]] Index start_of(Index column, Index columns) const {
    if (!header_.fortran_order) return column;
    Index start = 0;
    for (std::size_t axis = header_.shape.size() - 1; axis > 0; --axis) {
      const Index size = header_.shape[axis];
      columns /= size;
      start += column % size * columns * frame_.rows;
      column /= size;
    }
    return start;
  }

  void add_columns() {
    const char* data = frame_.file->bytes().data() + header_.size;
    const Index columns = frame_.array_columns();
    const Index stride = cell_bytes_ * (header_.fortran_order ? 1 : columns);
    frame_.columns.reserve(columns);
    for (Index i = 0; i < columns; ++i) {
      const char* first = data + start_of(i, columns) * cell_bytes_;
      Column& column = frame_.columns.emplace_back(Column{.name = fmt::format("x{}", i)});
      if (numbers_ != nullptr) {
        column.mapped = {first, stride, frame_.rows, numbers_->decoders[big_endian_ ? 1 : 0]};
        continue;
      }
      column.kind = Column::Kind::text;
      for (Index row = 0; row < frame_.rows; ++row)
        column.codes.push_back(column.add_text(text_at(first + row * stride, row)));
    }
  }

  [[nodiscard]] std::string text_at(const char* cell, Index row) const {
    std::string_view bytes(cell, cell_bytes_);
    if (kind_ == 'S') {
      if (is_utf8(bytes)) return std::string(bytes);
      fail("{}, row {}: the bytes {} are not valid UTF-8; decode them, and save an array of str",
           frame_.source, row, quote(trim(bytes)));
    }
    std::string text;
    if (!TextDecoder(big_endian_ ? "UTF-32BE" : "UTF-32LE").append(bytes, text))
      fail("{}, row {}: the text is not valid Unicode; save the file again", frame_.source, row);
    return text;
  }

  Frame frame_;
  NpyHeader header_;
  char kind_ = 0;
  bool big_endian_ = false;
  Index cell_bytes_ = 0;
  const NumberType* numbers_ = nullptr;  ///< Null for text.
};

}  // namespace

bool is_npy_file(const std::string& path) {
  return has_extension(path, ".npy") || has_extension(path, ".npz") ||
         has_extension(path, ".npy.gz") || first_bytes(path, kNpyMagic.size()) == kNpyMagic;
}

Frame read_npy(const std::string& path, const MissingMarks& missing, ThreadPool& pool,
               Meter& meter) {
  return NpyReader(InputFile(path)).run(missing, pool, meter);
}

}  // namespace shoal
