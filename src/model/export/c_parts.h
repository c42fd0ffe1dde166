#pragma once

#include "model/export/c_source.h"
#include "model/export/portable.h"

// The three stages of a header, each of which adds its tables and these functions.

namespace shoal::c99 {

/// Whether the numbers of the row before are needed, for differences.
bool looks_back(const Portable& model);

///   int @_accepts(const double *numbers)    if it has any
///   void @_encode(const double *numbers, const char *const *categories, float *inputs)
///
/// If the model looks back, the second also takes `double *before, int started`.
void add_encoder(Source& source, const Portable& model);

/// The floats by which one net that reads steps remembers the earlier ones.
Index memory_of(const Architecture& arch);

///   void @_net(int part, const float *w, float *memory, const float *inputs, float *outputs)
///
/// Throws for a net that looks ahead along its steps.
void add_nets(Source& source, std::span<const Portable::Part> parts);

///   void @_add(int part, float *outputs, double *answers)    adds one net's share
///   int @_check(double *answers)                             sets those that are not finite to NaN
///   const char *@_label(const double *answers, long target)  for classes
void add_answers(Source& source, const Portable& model);

}  // namespace shoal::c99
