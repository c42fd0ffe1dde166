#pragma once

#include <cstdint>
#include <string>

#include "encog_arguments.h"
#include "shoal/train.h"

namespace shoal::cli {

/// Adds what /train and its constants say, with encog-c's defaults. 0 iterations are no limit.
void add_encog_trainer(EncogArguments& arguments, std::int64_t iterations, Options& options);

/// Trains to encog-c's error of 0.01 and prints its lines. Enter on a terminal interrupts it, and
/// so does a signal.
Training train_as_encog(const Data& data, Options options);

/// Encog's error, from the scores of a training or an evaluation.
double mean_squared_error(const Report& report);

/// As encog-c prints numbers: cut off, not rounded, and with no trailing zeros.
std::string cut_off(double value, int decimals);

}  // namespace shoal::cli
