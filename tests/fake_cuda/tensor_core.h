#pragma once

#include <span>

#include "entry.h"

namespace shoal::fake {

constexpr unsigned kWarpThreads = 32;

/// Does what mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 does with a warp's registers. With
/// $FAKE_CUDA_WRONG_MMA it leaves out one product of each sum.
void multiply_fragments(std::span<const Fragments* const, kWarpThreads> lanes);

}  // namespace shoal::fake
