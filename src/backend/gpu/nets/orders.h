#pragma once

#include <cstdint>
#include <string>

#include "backend/gpu/formula_source.h"
#include "nn/optimizer_config.h"

namespace shoal {

namespace order {

using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

#include "backend/gpu/kernels/orders.cl"
#include "backend/gpu/kernels/search_orders.cl"

}  // namespace order

/// What every program that takes orders begins with.
std::string order_source(const Formulas& formulas);

order::Rule rule_of(const Architecture& arch, const OptimizerConfig& optim);

/// That of the kernels which are the same for every net: parts.cl, epochs.cl and those that make
/// rows.
std::string parts_source();

/// That of kernels/search.cl.
std::string search_source();

}  // namespace shoal
