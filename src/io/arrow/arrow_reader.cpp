#include <algorithm>
#include <cstring>
#include <system_error>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "io/arrow/arrow.h"
#include "io/arrow/arrow_values.h"
#include "io/arrow/periods.h"
#include "io/cell.h"

namespace shoal {
namespace {

template <class Structure>
struct Released : Structure {
  explicit Released(const Structure& structure = {}) : Structure(structure) {}
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
};

/// A way in which an array points into another that has its values: by a dictionary's keys, or by
/// the ends of runs.
struct ArrowEncoding {
  bool has_runs = false;
  Index (*whole)(const ArrowArray&, Index place) = nullptr;  ///< Reads a key, or a run's end.

  /// Null if `array` is not laid out as this says.
  [[nodiscard]] const ArrowArray* values_of(const ArrowArray& array) const {
    if (!has_runs) return array.n_buffers >= 2 ? array.dictionary : nullptr;
    return array.n_children == 2 && array.children[0]->n_buffers >= 2 ? array.children[1] : nullptr;
  }

  /// Which of those values is at `place`. None for a null key.
  [[nodiscard]] std::optional<Index> index_at(const ArrowArray& array, Index place) const {
    if (!has_runs)
      return has_value(array, place) ? std::optional(whole(array, place)) : std::nullopt;
    // The first run that ends after it. Slicing an array leaves the ends of its runs as they were.
    const ArrowArray& ends = *array.children[0];
    Index run = 0;
    for (Index beyond = ends.length; run < beyond;) {
      const Index middle = run + (beyond - run) / 2;
      if (whole(ends, ends.offset + middle) <= place) {
        run = middle + 1;
      } else {
        beyond = middle;
      }
    }
    return run < ends.length ? run : -1;
  }
};

/// Gathers one column's values from each batch.
class ArrowColumn {
 public:
  /// `encodings` lead from the column's own array to that of its values.
  ArrowColumn(std::string_view name, Index position, std::vector<ArrowEncoding> encodings,
              ArrowValues values)
      : position_(position),
        encodings_(std::move(encodings)),
        values_(std::move(values)),
        is_text_(values_.text || !std::ranges::all_of(encodings_, &ArrowEncoding::has_runs)),
        numbers_(name),
        text_{.name = column_name(name), .kind = Column::Kind::text} {}

  void add(const ArrowArray& batch) {
    const ArrowArray& array = *batch.children[position_];
    const ArrowArray* values = &array;
    for (const ArrowEncoding& encoding : encodings_)
      values = values != nullptr ? encoding.values_of(*values) : nullptr;
    if (values == nullptr || values->n_buffers < values_.buffers ||
        array.length < batch.offset + batch.length)
      fail("the Arrow stream's column {} does not match its schema", quote(text_.name));
    const Index first = array.offset + batch.offset;
    const Index end = first + batch.length;
    if (!encodings_.empty()) return add_encoded(array, *values, first, end);
    if (!is_text_) return values_.add_numbers(array, first, end, numbers_);
    for (Index place = first; place < end; ++place) text_.codes.push_back(code_at(array, place));
  }

  Column finish() && { return is_text_ ? std::move(text_) : std::move(numbers_).finish(); }

 private:
  Dictionary::Code code_at(const ArrowArray& array, Index place) {
    if (!has_value(array, place)) return text_.texts.add("");
    if (values_.text) return text_.add_text(values_.text(array, place, room_));
    NumberColumn one("");
    values_.add_numbers(array, place, place + 1, one);
    const Column number = std::move(one).finish();
    return text_.texts.add(number.codes.empty() ? label_of(number.number(0))
                                                : std::string(number.text(0)));
  }

  /// Where the value at `place` is in the innermost array. None if a key on the way is null.
  [[nodiscard]] std::optional<Index> decode(const ArrowArray* array, Index place) const {
    for (const ArrowEncoding& encoding : encodings_) {
      const auto index = encoding.index_at(*array, place);
      if (!index) return std::nullopt;
      array = encoding.values_of(*array);
      if (*index < 0 || *index >= array->length)
        fail("the Arrow stream's column {} has {}", quote(text_.name),
             encoding.has_runs ? "a row outside its runs" : "a key outside its dictionary");
      place = array->offset + *index;
    }
    return place;
  }

  /// Only the values that occur are taken, as from a file.
  void add_encoded(const ArrowArray& array, const ArrowArray& values, Index first, Index end) {
    constexpr auto kUnseen = ~Dictionary::Code{0};
    std::vector<Dictionary::Code> codes(is_text_ ? values.length : 0, kUnseen);
    for (Index place = first; place < end; ++place) {
      const auto found = decode(&array, place);
      if (!found) {
        text_.codes.push_back(text_.texts.add(""));
      } else if (!is_text_) {
        values_.add_numbers(values, *found, *found + 1, numbers_);
      } else {
        Dictionary::Code& code = codes[*found - values.offset];
        if (code == kUnseen) code = code_at(values, *found);
        text_.codes.push_back(code);
      }
    }
  }

  Index position_;
  std::vector<ArrowEncoding> encodings_;
  ArrowValues values_;
  bool is_text_;  ///< The numbers of a dictionary are names too.
  NumberColumn numbers_;
  Column text_;
  std::string room_;
};

/// Empty if the key is absent. Metadata is a count, then each key and value after its length.
std::string_view metadata_value(const ArrowSchema& field, std::string_view key) {
  const char* at = field.metadata;
  const auto next_size = [&] {
    std::int32_t size = 0;
    std::memcpy(&size, std::exchange(at, at + sizeof size), sizeof size);
    return static_cast<std::size_t>(std::max(size, 0));
  };
  const auto next_text = [&] {
    const std::size_t size = next_size();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (std::size_t pairs = at != nullptr ? next_size() : 0; pairs > 0; --pairs) {
    const std::string_view name = next_text();
    if (const std::string_view value = next_text(); name == key) return value;
  }
  return {};
}

/// The values of an extension type. None if it stores numbers that may stand for something else.
std::optional<ArrowValues> extension_values(const ArrowSchema& field, std::string_view extension,
                                            ArrowValues stored) {
  if (stored.text || extension == "arrow.bool8") return stored;
  if (extension != "pandas.period" || stored.whole == nullptr) return std::nullopt;
  // It is {"freq": "M"}.
  const auto pieces = split(metadata_value(field, "ARROW:extension:metadata"), '"');
  const auto frequency = pieces.size() > 3 ? PeriodFrequency::of(pieces[3]) : std::nullopt;
  if (!frequency) return std::nullopt;
  const auto text = [periods = *frequency, whole = stored.whole](const ArrowArray& array,
                                                                 Index place, std::string& room) {
    return std::string_view(room = periods.spell_start(whole(array, place)));
  };
  return ArrowValues{.add_numbers = {}, .text = text};
}

std::vector<ArrowColumn> columns_of(const ArrowSchema& schema, std::vector<std::string>& warnings) {
  if (std::string_view(schema.format) != "+s")
    fail_usage("the Arrow stream holds a single column; pass a table or record batches");
  std::vector<ArrowColumn> columns;
  for (Index i = 0; i < schema.n_children; ++i) {
    const ArrowSchema* field = schema.children[i];
    const bool is_named = field->name != nullptr && *field->name != 0;
    const std::string name = is_named ? field->name : fmt::format("column{}", i + 1);
    std::vector<ArrowEncoding> encodings;
    while (true) {
      const bool has_runs = std::string_view(field->format) == "+r" && field->n_children == 2;
      if (!has_runs && field->dictionary == nullptr) break;
      const auto numbers =
          ArrowValues::of(has_runs ? field->children[0]->format : field->format, name);
      if (!numbers || numbers->whole == nullptr)
        fail("the Arrow stream's column {} has keys or runs that are no whole numbers",
             quote(name));
      encodings.push_back({has_runs, numbers->whole});
      field = has_runs ? field->children[1] : field->dictionary;
    }
    auto values = ArrowValues::of(field->format, name);
    const std::string_view extension = metadata_value(*field, "ARROW:extension:name");
    if (values && !extension.empty())
      values = extension_values(*field, extension, std::move(*values));
    if (values) {
      columns.emplace_back(name, i, std::move(encodings), std::move(*values));
    } else {
      warnings.push_back(fmt::format(
          "column {} is left out, since it holds neither numbers nor text (its Arrow format is {})",
          quote(name), quote(extension.empty() ? field->format : extension)));
    }
  }
  return columns;
}

}  // namespace

Frame read_arrow(ArrowArrayStream& stream) {
  if (stream.release == nullptr) fail_usage("the Arrow stream has been read and released already");
  Released<ArrowArrayStream> own(stream);
  stream.release = nullptr;
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* message = own.get_last_error(&own);
    fail("cannot read the Arrow stream: {}",
         message != nullptr ? printable(message) : std::generic_category().message(status));
  };

  Frame frame;
  Released<ArrowSchema> schema;
  check(own.get_schema(&own, &schema));
  std::vector<ArrowColumn> columns = columns_of(schema, frame.warnings);
  while (true) {
    Released<ArrowArray> batch;
    check(own.get_next(&own, &batch));
    if (batch.release == nullptr) break;
    if (batch.n_children != schema.n_children)
      fail("a batch of the Arrow stream does not match its schema");
    for (Index row = 0; batch.null_count != 0 && row < batch.length; ++row) {
      if (!has_value(batch, batch.offset + row))
        fail("the Arrow stream has a row that is entirely null; remove it");
    }
    for (ArrowColumn& column : columns) column.add(batch);
  }
  for (ArrowColumn& column : columns) add_column(frame, std::move(column).finish());
  return frame;
}

}  // namespace shoal
