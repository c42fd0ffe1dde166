#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "data/table/dataset.h"

namespace shoal {

/// The values of known columns that belong to a date rather than to a series, such as a holiday.
class KnownByDate {
 public:
  KnownByDate() = default;
  /// `future`, which may be null, has the known features alone.
  KnownByDate(const Dataset& data, const Dataset* future);

  /// What all series with a row at `tick` have in `input`. It is NaN if they differ. It is also NaN
  /// for one row alone, unless the series are seen to agree on every date.
  [[nodiscard]] double at(Tick tick, Index input) const;

 private:
  struct Votes {
    double value = 0;
    Index rows = 0;
  };

  void add(const Dataset& rows);

  std::vector<Index> places_;  ///< Of each input among the known ones, or -1.
  Index known_ = 0;
  std::unordered_map<Tick, Index> dates_;
  std::vector<Votes> votes_;  ///< By date, then by known input.
  std::vector<bool> ever_agree_;
  std::vector<bool> ever_differ_;
};

}  // namespace shoal
