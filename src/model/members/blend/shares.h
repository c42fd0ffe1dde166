#pragma once

#include <span>
#include <vector>

#include "model/members/blend/folded_rows.h"

namespace shoal {

/// The shares, which add up to 1, with which the mean of some answers has the least loss on the
/// rows at `places`. Each of `answers` is rows x Schema::answers(), and the first is the linear
/// model's. A row that one of them lacks is left out. With no rows, all the nets get the same.
///
/// It adds one twentieth at a time to the share that helps most (Caruana et al., 2004). The nets
/// must help by more than chance would, so that a line stays a line beyond the rows.
std::vector<double> choose_shares(const FoldedRows& rows, std::span<const Index> places, Loss loss,
                                  std::span<const std::vector<double>> answers);

}  // namespace shoal
