#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/limits.h"
#include "base/system.h"
#include "base/text.h"
#include "io/arrow/memory_columns.h"
#include "io/arrow/periods.h"
#include "io/tables/column_types.h"
#include "io/tables/parquet.h"

namespace shoal {
namespace {

/// One column of the file, as codec_parquet.py describes it.
struct ParquetField {
  /// real, exact (integers and decimals), characters, bytes, labels, period[FREQUENCY], or the name
  /// of another type.
  std::string kind;
  Index bytes = 0;  ///< Once decompressed.
  Wanted wanted = Wanted::unnamed;
  char sent_as = '-';  ///< n for numbers, t for text.

  [[nodiscard]] std::optional<PeriodFrequency> periods() const {
    constexpr std::string_view kStart = "period[";
    if (!kind.starts_with(kStart)) return std::nullopt;
    return PeriodFrequency::of(kind.substr(kStart.size(), kind.size() - kStart.size() - 1));
  }

  [[nodiscard]] char choose() const {
    if (wanted == Wanted::skipped) return '-';
    if (periods()) return 't';
    if (kind == "real" || (kind == "exact" && wanted != Wanted::as_text)) return 'n';
    if (kind == "bytes") return wanted == Wanted::unnamed ? '-' : 't';  // They may be images.
    return kind == "exact" || kind == "characters" || kind == "labels" ? 't' : '-';
  }
};

class ParquetReader {
 public:
  ParquetReader(const TableFile& file, const CsvRequest& request, CodecProcess& codec)
      : file_(file), request_(request), codec_(codec) {}

  Frame run(ThreadPool& pool, Meter& meter) {
    const std::string memory = fmt::to_string(file_.limit.memory());
    codec_.begin("read_parquet", {file_.path, file_.path.empty() ? file_.hold().bytes : "", memory},
                 file_.name,
                 fmt::format("is damaged, or needs more memory than the limit of {} for a Parquet "
                             "file of its size; save it again in smaller row groups, or as CSV",
                             size_in_words(file_.limit.memory())));
    const Index rows = codec_.receive_count();
    receive_fields();
    codec_.send(choose_columns(rows));
    meter.total = rows;
    while (const Index more = codec_.receive_count()) {
      if (frame_.rows + more > rows) refuse_batch();
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        if (fields_[i].sent_as == 'n') receive_numbers(more, fields_[i], frame_.columns[i]);
        if (fields_[i].sent_as == 't') receive_text(more, fields_[i], frame_.columns[i]);
      }
      meter.rows = meter.done = frame_.rows += more;
    }
    codec_.end();
    return finish(pool);
  }

 private:
  void receive_fields() {
    const Index count = codec_.receive_count();
    if (count > kMostColumns)
      fail("{} is beyond the limit of {} columns", file_.name, kMostColumns);
    Dictionary seen;
    for (Index i = 0; i < count; ++i) {
      std::string name = column_name(codec_.receive());
      if (name.empty()) name = fmt::format("column{}", i + 1);
      if (const Index first = seen.add(name); first != i) {
        fail("{}: columns {} and {} are both named {}; rename one of them", file_.name, first + 1,
             i + 1, quote(name));
      }
      frame_.columns.push_back({.name = std::move(name)});
      fields_.push_back({.kind = codec_.receive(), .bytes = codec_.receive_count()});
    }
  }

  /// Returns a letter for each field. Throws if the columns would be too large.
  std::string choose_columns(Index rows) {
    const std::vector<Wanted> wanted = wanted_columns(frame_.names(), request_);
    std::string letters;
    double cells = 0;
    double encoded = 0;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      ParquetField& field = fields_[i];
      field.wanted = wanted[i];
      letters += field.sent_as = field.choose();
      if (field.sent_as != '-') {
        cells += static_cast<double>(rows);
        encoded += static_cast<double>(field.bytes);
      } else if (field.wanted != Wanted::skipped) {
        leave_out(field, frame_.columns[i].name);
      }
    }
    const double held = std::max(cells, static_cast<double>(rows)) * sizeof(Packed);
    file_.limit.check(std::max(held, encoded), file_.name);
    if (held > usable_memory()) {
      fail("{} would take {} of memory, which is more than there is; read fewer columns or rows",
           file_.name, size_in_words(static_cast<Index>(held)));
    }
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (letters[i] == 'n') frame_.columns[i].numbers.reserve(rows);
      if (letters[i] == 't') frame_.columns[i].codes.reserve(rows);
    }
    return letters;
  }

  void leave_out(const ParquetField& field, const std::string& name) {
    const std::string problem =
        fmt::format("{}: column {} holds neither numbers nor text (its type is {})", file_.name,
                    quote(name), quote(field.kind));
    if (field.wanted != Wanted::unnamed)
      fail("{}; save it, or its parts, as plain numbers, text or dates", problem);
    frame_.warnings.push_back(problem + ", so it is left out");
  }

  [[noreturn]] void refuse_batch() const {
    fail("{} is a damaged Parquet file: its rows do not match its description; save it again",
         file_.name);
  }

  void receive_numbers(Index rows, const ParquetField& field, Column& column) {
    const auto values = codec_.receive_values<double>();
    if (std::ssize(values) != rows) refuse_batch();
    const bool is_label = field.wanted == Wanted::as_text;
    for (double value : values) {
      if (!is_label && request_.missing.is_sentinel(value)) value = NAN;
      if (std::abs(value) > Packed::kLargest && !is_label) {
        const std::string text = fmt::format("{}", std::exchange(value, NAN));
        if (!column.bad_cell && !request_.missing.among_numbers(text))
          column.bad_cell = {std::ssize(column.numbers), text};
      }
      if (std::isnan(value)) value = NAN;  // Without its payload.
      column.missing += std::isnan(value) ? 1 : 0;
      column.numbers.emplace_back(value);
      if (request_.exact || is_label) column.tails.push_back(Packed::tail_of(value));
    }
  }

  /// Only the texts that occur are taken, in the order in which they do, as from a CSV file.
  void receive_text(Index rows, const ParquetField& field, Column& column) {
    const auto periods = field.periods();
    constexpr auto kUnseen = ~Dictionary::Code{0};
    const auto keys = codec_.receive_values<std::int32_t>();
    const auto starts = codec_.receive_values<Index>();
    const std::string bytes = codec_.receive();
    if (std::ssize(keys) != rows) refuse_batch();
    std::vector<Dictionary::Code> codes(starts.size(), kUnseen);  // The first is null's.
    for (const Index key : keys) {
      if (key < -1 || key + 1 >= std::ssize(starts)) refuse_batch();
      Dictionary::Code& code = codes[key + 1];
      if (code == kUnseen) {
        const std::string_view text =
            key < 0 ? ""
                    : std::string_view(bytes).substr(starts[key], starts[key + 1] - starts[key]);
        const Index known = column.texts.size();
        Index ordinal = 0;
        const bool is_period =
            periods && std::from_chars(text.begin(), text.end(), ordinal).ec == std::errc();
        code = is_period ? column.add_text(periods->spell_start(ordinal)) : column.add_text(text);
        if (code == known) text_bytes_ += static_cast<double>(text.size());
      }
      column.codes.push_back(code);
    }
    file_.limit.check(text_bytes_, file_.name);
  }

  Frame finish(ThreadPool& pool) {
    std::vector<Column> all = std::exchange(frame_.columns, {});
    for (std::size_t i = 0; i < all.size(); ++i) {
      const ParquetField& field = fields_[i];
      Column& column = all[i];
      if (field.wanted == Wanted::skipped) {
        column.kind = Column::Kind::skipped;
      } else if (field.sent_as == '-') {
        continue;
      } else if (field.sent_as == 't') {
        column.kind = Column::Kind::text;
        if (field.wanted == Wanted::as_numbers ||
            (field.kind != "labels" && !has_numeric_codes(column)))
          column = type_as_csv(std::move(column), field.wanted, '.', request_, pool);
      } else if (field.wanted == Wanted::as_text) {
        spell_numbers(column);
      } else if (field.kind == "real") {
        column.decimal = '.';
      }
      frame_.columns.push_back(std::move(column));
    }
    frame_.source = file_.name;
    frame_.lines = {{0, 1}};
    frame_.parts = {{.source = file_.name, .unit = "row"}};
    frame_.notes = {"Parquet"};
    return std::move(frame_);
  }

  const TableFile& file_;
  const CsvRequest& request_;
  CodecProcess& codec_;
  std::vector<ParquetField> fields_;
  Frame frame_;
  double text_bytes_ = 0;
};

}  // namespace

Frame read_parquet(const TableFile& file, const CsvRequest& request, CodecProcess& codec,
                   ThreadPool& pool, Meter& meter) {
  return ParquetReader(file, request, codec).run(pool, meter);
}

}  // namespace shoal
