#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/table/encoder.h"
#include "data/table/groups.h"
#include "data/table/row_warnings.h"
#include "data/time/times.h"

namespace shoal {

/// What a user said about how cells are written.
struct Reading {
  MissingMarks missing;
  std::optional<DateOrder> date_order;
};

/// A table as a model sees it: its rows' times, ids, inputs and targets.
struct Dataset {
  /// Rows are grouped by the schema's id columns, if `with_ids`. `schema` must outlive it.
  Dataset(const Schema& schema, std::shared_ptr<const Frame> rows, const Reading& reading, Use use,
          std::vector<std::string>& warnings, bool with_ids = true,
          std::unique_ptr<const Recordings> recordings = nullptr)
      : frame(std::move(rows)),
        columns(*frame, reading.missing),
        times(schema.clock
                  ? std::make_unique<const Times>(columns, *schema.clock, reading.date_order)
                  : nullptr),
        groups(columns, std::span(schema.by).first(with_ids ? schema.by.size() : 0), times.get(),
               schema.sequence, schema.targets_are_inputs()),
        encoder(schema, columns, groups, use, reading.date_order, warnings, std::move(recordings)) {
    if (times) warn_of_rows_in_time(encoder, groups, *times, warnings);
    if (!times || schema.sequence || !frame->whole || !frame->whole->outline) return;
    std::vector<std::string> of_other_parts;
    outline = std::make_unique<const Dataset>(schema, frame->whole->outline, reading, use,
                                              of_other_parts, with_ids);
  }
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  [[nodiscard]] const Schema& schema() const { return encoder.schema(); }
  /// The rows that decide the calendar and the origin.
  [[nodiscard]] const Dataset& whole() const { return outline ? *outline : *this; }
  /// Unless those are all the rows: so many of the first are complete series.
  [[nodiscard]] std::optional<Index> sampled_rows() const {
    return outline ? frame->whole->sampled_rows : std::nullopt;
  }
  [[nodiscard]] bool has_totals() const { return total_groups > 0; }
  [[nodiscard]] bool is_total(Index group) const { return group >= groups.size() - total_groups; }
  /// For messages: the cell that holds a row's time.
  [[nodiscard]] std::string locate_time(Index row) const {
    return frame->locate(row, frame->columns[*columns.find(times->clock().columns.front())]);
  }

  std::shared_ptr<const Frame> frame;
  Columns columns;
  std::unique_ptr<const Times> times;  ///< Null if the rows have none.
  Groups groups;
  Encoder encoder;
  std::unique_ptr<const Dataset> outline;  ///< If the rows are a part of a table of series.
  /// The last so many rows and groups are sums of the others; see with_totals().
  Index total_rows = 0;
  Index total_groups = 0;
};

}  // namespace shoal
