#pragma once

#include <memory>

#include "model/members/blend/blend.h"

namespace shoal {

/// It gives the bits of Blend::predict() on the CPU, and refers to the arguments.
std::unique_ptr<RowStepper> make_blend_stepper(const Blend& blend, const Schema& schema,
                                               const Scaling& scaling);

}  // namespace shoal
