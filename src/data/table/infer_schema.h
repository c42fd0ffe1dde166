#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table/columns.h"
#include "data/table/image.h"
#include "data/table/schema.h"

namespace shoal {

/// What a user said about the columns.
struct Roles {
  std::vector<std::string> targets;   ///< If none, the labels or an EGB file's ideals.
  std::vector<std::string> features;  ///< If none, every other usable column.
  std::vector<std::string> ignored;
  std::vector<std::string> by;
  std::vector<std::string> categorical;
  std::optional<std::string> weight;
  std::optional<Task> task;
  std::optional<DateOrder> date_order;
  std::vector<std::string> time{};
  std::vector<std::string> known{};
  Index horizon = 0;
  std::optional<Clock> clock{};  ///< If it is settled already.
  /// By column; no name means every target.
  std::vector<std::pair<std::string, Transform>> transforms{};
  ShapeRequest shape{};
  std::optional<std::string> sequence{};
  bool all_lags = false;
  std::optional<TokenKind> tokens{};
  /// Whether a category of an ordinary table has all its values as levels, and not just the
  /// commonest.
  bool keeps_rare_levels = false;
  /// Whether targets of 0 and 1 are classes, if nothing here says that they are numbers.
  bool finds_binary_classes = false;
  /// Whether a usual missing mark, such as NA, can be a class.
  bool finds_marked_classes = false;

  /// Tells the reader which columns matter, and which of them must be text or numbers.
  void request_columns(CsvRequest& request) const;
};

[[noreturn]] void refuse_no_target();
[[noreturn]] void refuse_two_roles(std::string_view column, std::string_view first,
                                   std::string_view second);

/// Decides what each column becomes, by the rules in docs/reference/data.md. The form of any
/// recordings is left to infer_recording_form().
Schema infer_schema(Columns& table, const Roles& roles, std::vector<std::string>& warnings);

}  // namespace shoal
