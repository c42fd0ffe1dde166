#include "data/table/far_cells.h"

#include <algorithm>

#include "base/text.h"
#include "io/cell.h"

namespace shoal {

void FarCells::add_features(std::span<const Index> rows, const Scaling& scaling) {
  add(rows, encoder_.inputs(), scaling.input_bounds, features_);
}

void FarCells::add_targets(std::span<const Index> rows, const Scaling& scaling) {
  add(rows, encoder_.fitted_targets(), scaling.target_bounds, targets_);
}

void FarCells::add_doubted(std::span<const Index> rows, std::span<const Bounds> bounds) {
  add(rows, encoder_.fitted_targets(), bounds, doubted_);
}

void FarCells::add(std::span<const Index> rows, std::span<const ColumnValues> columns,
                   std::span<const Bounds> bounds, Found& found) {
  constexpr std::size_t kMostNamed = 3;
  const auto is_before = [](const auto& a, const auto& b) {
    return std::tie(a.first, a.second->name) < std::tie(b.first, b.second->name);
  };
  // In blocks, so that a mapped file is read once.
  constexpr std::size_t kBlockRows = 1024;
  for (; !rows.empty(); rows = rows.subspan(std::min(kBlockRows, rows.size()))) {
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      columns[i].with_reader([&](const auto& read) {
        const Bounds own = bounds[i];
        for (const Index row : rows.first(std::min(kBlockRows, rows.size()))) {
          if (!own.excludes(read(row))) [[likely]]
            continue;
          const std::lock_guard lock(mutex_);
          ++found.count;
          const std::pair cell(row, &columns[i].column());
          found.first.insert(std::ranges::upper_bound(found.first, cell, is_before), cell);
          found.first.resize(std::min(found.first.size(), kMostNamed));
        }
      });
    }
  }
}

std::string FarCells::list(const Found& found) const {
  std::vector<std::string> cells;
  for (const auto& [row, column] : found.first) {
    cells.push_back(fmt::format("{} in {} at {}",
                                column->kind == Column::Kind::text
                                    ? quote(column->text(row))
                                    : format_number(column->number(row)),
                                quote(column->name), encoder_.frame().place(row)));
  }
  if (found.count > std::ssize(cells)) cells.emplace_back("...");
  return fmt::format("{}", fmt::join(cells, "; "));
}

std::vector<std::string> FarCells::warnings(Use use) const {
  const bool trains = use == Use::train;
  std::vector<std::string> all;
  const auto note = [&](const Found& found, std::string_view what, std::string_view outcome,
                        std::string_view remedy) {
    if (found.count == 0) return;
    all.push_back(fmt::format("{}: {} {} far beyond {} ({}); {}{}", encoder_.frame().source,
                              count_of(found.count, what), found.count == 1 ? "is" : "are",
                              trains ? "the rest" : "the values of training", list(found), outcome,
                              trains ? remedy : ""));
  };
  const char* const remedy =
      ". If a value stands for none, list it in --missing; if it is right, add --keep-wild";
  note(features_, "cell", "such a cell is taken as less extreme", remedy);
  note(targets_, "target",
       trains ? "such a row is left out of training and of the scores"
              : "such a row still counts in the scores",
       remedy);
  note(doubted_, "target", "so many may be real, and they were trained on",
       ". If they are mistakes, correct them; if they are right, add --keep-wild");
  return all;
}

}  // namespace shoal
