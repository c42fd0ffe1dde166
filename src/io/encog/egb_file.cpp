#include "io/encog/egb_file.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/mapped_scan.h"

namespace shoal {
namespace {

constexpr std::string_view kEgbMagic = "ENCOG-00";

/// With the magic of any version.
bool starts_as_egb(std::string_view bytes) {
  return bytes.size() >= kEgbMagic.size() && bytes.starts_with("ENCOG-") && is_digit(bytes[6]) &&
         is_digit(bytes[7]);
}

class EgbReader {
 public:
  explicit EgbReader(const InputFile& file) {
    frame_.file = std::make_shared<const MappedFile>(file);
    bytes_ = frame_.file->bytes();
    frame_.source = file.name();
  }

  Frame run(const MissingMarks& missing, ThreadPool& pool, Meter& meter) {
    read_header();
    count_records();
    refuse_scrambled();
    add_columns();
    scan(missing, pool, meter);
    frame_.notes.emplace_back("EGB");
    return std::move(frame_);
  }

 private:
  [[nodiscard]] const double* at(Index offset) const {
    return reinterpret_cast<const double*>(bytes_.data() + offset);
  }
  [[nodiscard]] double significance(Index record) const {
    return *at(layout_.offset(record, layout_.fields() - 1));
  }
  /// A sample tells whether the last field is one.
  [[nodiscard]] bool starts_unweighted(Index records) const {
    for (Index record = 0; record < std::min<Index>(records, 1000); ++record) {
      if (significance(record) != 1) return false;
    }
    return true;
  }

  [[nodiscard]] bool has_weightless_record() const {
    for (Index record = 0; record < std::min<Index>(frame_.rows, 1000); ++record) {
      if (significance(record) == 0) return true;
    }
    return false;
  }

  void read_header() {
    const std::string& name = frame_.source;
    if (bytes_.starts_with("\x1F\x8B"))
      fail("{} is compressed, but EGB data must be uncompressed; unpack it with gunzip", name);
    if (!starts_as_egb(bytes_) && !kEgbMagic.starts_with(bytes_)) {
      fail("{} is not an EGB file: it has {} at byte 0, not '{}'; if it is CSV, {}", name,
           quote(bytes_.substr(0, kEgbMagic.size())), kEgbMagic,
           has_extension(name, ".egb") ? "rename it to .csv" : "convert it first");
    }
    if (std::ssize(bytes_) < RecordLayout::kHeaderBytes) {
      fail("{} is cut off at byte {}, within its header; save or copy it again", name,
           bytes_.size());
    }
    if (!bytes_.starts_with(kEgbMagic)) {
      fail("{} has the EGB version {} at byte 6; only 00, which Encog 3 writes, is known", name,
           bytes_.substr(6, 2));
    }
    const auto count = [&](Index offset, std::string_view what, double least) {
      const double value = *at(offset);
      if (value >= least && value <= std::numeric_limits<int>::max() && value == std::floor(value))
        return static_cast<Index>(value);
      fail(
          "{}: the {} count at byte {} is {}, not a whole number from {} to 2^31; the file is "
          "damaged, so save it again",
          name, what, offset, value, least);
    };
    layout_ = {.inputs = count(8, "input", 1), .ideals = count(16, "ideal", 0)};
    if (layout_.fields() > kMostColumns) {
      fail(
          "{}: the counts at byte 8 make {} columns, beyond the limit of {}; if the file is "
          "damaged, save it again",
          name, layout_.fields(), kMostColumns);
    }
  }

  void count_records() {
    const Index size = std::ssize(bytes_) - RecordLayout::kHeaderBytes;
    const Index record = layout_.fields() * Index{sizeof(double)};
    frame_.rows = size / record;
    if (size == 0)
      fail("{} has no records: it ends at byte {}, with its header", frame_.source, bytes_.size());
    const bool may_be_old =
        size % (record - Index{sizeof(double)}) == 0 && !starts_unweighted(frame_.rows);
    if (size % record == 0) {
      // Shifted records would put inputs and ideals, and so zeros, where the significances are.
      if (may_be_old && has_weightless_record())
        frame_.warnings.push_back(
            fmt::format("{} has significances of 0, and its size also fits Encog 2.5, whose "
                        "records had none; if it is that old, export it as CSV there",
                        frame_.source));
      return;
    }
    fail(
        "{} ends at byte {}, within record {}, which starts at byte {} and needs {} bytes for {}, "
        "{} and a significance; {}",
        frame_.source, bytes_.size(), frame_.rows + 1, layout_.offset(frame_.rows, 0), record,
        count_of(layout_.inputs, "input"), count_of(layout_.ideals, "ideal"),
        may_be_old ? "its size fits the records of Encog 2.5, which had no significance. If it is "
                     "that old, export it as CSV there; if not, it is cut off, so copy it again"
                   : "it is cut off or its counts are wrong, so save or copy it again");
  }

  /// encog-c's csv2egb leaves the significances out, and makes up for them with zeros at the end.
  void refuse_scrambled() const {
    const double* end = at(std::ssize(bytes_));
    if (starts_unweighted(frame_.rows - 1) ||
        std::any_of(end - frame_.rows, end, [](double value) { return value != 0; }))
      return;
    fail(
        "{} was scrambled by encog-c's csv2egb: its records are shifted from byte {}, and it ends "
        "in zeros from byte {}; convert the CSV file again with shoal encog csv2egb",
        frame_.source, layout_.offset(0, layout_.fields() - 1),
        bytes_.size() - frame_.rows * sizeof(double));
  }

  void add_columns() {
    frame_.layout = layout_;
    frame_.lines = {{0, 1}};
    for (Index field = 0; field < layout_.fields(); ++field) {
      const Index ideal = field - layout_.inputs;
      frame_.columns.push_back({.name = ideal < 0 ? fmt::format("x{}", field)
                                        : ideal < layout_.ideals
                                            ? fmt::format("y{}", ideal)
                                            : std::string(RecordLayout::kSignificance),
                                .mapped = {bytes_.data() + layout_.offset(0, field),
                                           layout_.fields() * Index{sizeof(double)}, frame_.rows}});
    }
  }

  /// Returns whether some significance is not 1.
  bool scan_records(Index first, Index end, const MissingMarks& marks,
                    std::span<ScanResult> found) const {
    const Index last = layout_.fields() - 1;
    bool weighted = false;
    for (Index record = first; record < end; ++record) {
      const double* values = at(layout_.offset(record, 0));
      for (Index field = 0; field < last; ++field) found[field].note(values[field], record, marks);
      if (!(values[last] >= 0 && values[last] <= Packed::kLargest)) {
        fail(
            "{}: {} is not a weight from 0 to 1e100; fix it. A file of Encog 2.5, which had no "
            "significance, has to be exported as CSV there",
            frame_.locate(record, frame_.columns[last]), values[last]);
      }
      weighted = weighted || values[last] != 1;
    }
    return weighted;
  }

  void scan(const MissingMarks& marks, ThreadPool& pool, Meter& meter) {
    std::atomic<bool> weighted = false;
    scan_mapped(frame_, marks, pool, meter, [&](Index first, Index end, auto found) {
      if (scan_records(first, end, marks, found)) weighted = true;
    });
    frame_.layout->weighted = weighted;
  }

  std::string_view bytes_;
  RecordLayout layout_;
  Frame frame_;
};

}  // namespace

bool is_egb_file(const std::string& path) {
  return has_extension(path, ".egb") || starts_as_egb(first_bytes(path, kEgbMagic.size()));
}

Frame read_egb(const std::string& path, const MissingMarks& missing, ThreadPool& pool,
               Meter& meter) {
  return EgbReader(InputFile(path)).run(missing, pool, meter);
}

std::string egb_header(Index inputs, Index ideals) {
  std::string header(kEgbMagic);
  append_egb(std::array{static_cast<double>(inputs), static_cast<double>(ideals)}, header);
  return header;
}

void append_egb(std::span<const double> values, std::string& out) {
  static_assert(std::endian::native == std::endian::little);
  out.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace shoal
