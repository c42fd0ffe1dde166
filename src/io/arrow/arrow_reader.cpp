#include <system_error>

#include "base/fail.h"
#include "base/text.h"
#include "io/arrow/arrow.h"
#include "io/arrow/arrow_values.h"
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

/// Gathers one column's values from each batch.
class ArrowColumn {
 public:
  /// `keys` are the numbers of its values, if those are a dictionary's.
  ArrowColumn(std::string_view name, Index position, ArrowValues values,
              std::optional<ArrowValues> keys)
      : position_(position),
        values_(std::move(values)),
        keys_(std::move(keys)),
        numbers_(name),
        text_{.name = column_name(name), .kind = Column::Kind::text} {}

  void add(const ArrowArray& batch) {
    const ArrowArray& array = *batch.children[position_];
    const ArrowArray* values = keys_ ? array.dictionary : &array;
    if (values == nullptr || values->n_buffers < values_.buffers ||
        array.length < batch.offset + batch.length)
      fail("the Arrow stream's column {} does not match its schema", quote(text_.name));
    const Index first = array.offset + batch.offset;
    const Index end = first + batch.length;
    if (keys_) return add_keys(array, first, end);
    if (values_.add_numbers) return values_.add_numbers(array, first, end, numbers_);
    for (Index place = first; place < end; ++place) text_.codes.push_back(code_at(array, place));
  }

  Column finish() && {
    return keys_ || values_.text ? std::move(text_) : std::move(numbers_).finish();
  }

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

  /// Only the values that occur are taken, as from a file.
  void add_keys(const ArrowArray& array, Index first, Index end) {
    constexpr auto kUnseen = ~Dictionary::Code{0};
    const ArrowArray& dictionary = *array.dictionary;
    std::vector<Dictionary::Code> codes(dictionary.length, kUnseen);
    for (Index place = first; place < end; ++place) {
      if (!has_value(array, place)) {
        text_.codes.push_back(text_.texts.add(""));
        continue;
      }
      const Index key = keys_->whole(array, place);
      if (key < 0 || key >= dictionary.length)
        fail("the Arrow stream's column {} has a key outside its dictionary", quote(text_.name));
      if (codes[key] == kUnseen) codes[key] = code_at(dictionary, dictionary.offset + key);
      text_.codes.push_back(codes[key]);
    }
  }

  Index position_;
  ArrowValues values_;
  std::optional<ArrowValues> keys_;
  NumberColumn numbers_;
  Column text_;
  std::string room_;
};

std::vector<ArrowColumn> columns_of(const ArrowSchema& schema, std::vector<std::string>& warnings) {
  if (std::string_view(schema.format) != "+s")
    fail_usage("the Arrow stream holds a single column; pass a table or record batches");
  std::vector<ArrowColumn> columns;
  for (Index i = 0; i < schema.n_children; ++i) {
    const ArrowSchema& field = *schema.children[i];
    const bool is_named = field.name != nullptr && *field.name != 0;
    const std::string name = is_named ? field.name : fmt::format("column{}", i + 1);
    const bool has_keys = field.dictionary != nullptr;
    const char* format = has_keys ? field.dictionary->format : field.format;
    auto values = ArrowValues::of(format);
    auto keys = has_keys ? ArrowValues::of(field.format) : std::nullopt;
    if (!values || (has_keys && (!keys || keys->whole == nullptr))) {
      warnings.push_back(fmt::format(
          "column {} is left out, since it holds neither numbers nor text (its Arrow format is {})",
          quote(name), quote(format)));
      continue;
    }
    if (!values->zone.empty()) {
      warnings.push_back(fmt::format(
          "the times of column {} are read in UTC, not in {}; for local days and hours, give them "
          "with no zone",
          quote(name), quote(values->zone)));
    }
    columns.emplace_back(name, i, std::move(*values), std::move(keys));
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
