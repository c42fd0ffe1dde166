#pragma once

namespace shoal {

/// What --set can change in the population and second-order methods.
struct SolverConstants {};

}  // namespace shoal
