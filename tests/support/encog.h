#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/encog/eg_network.h"

namespace shoal::test {

/// The path of a file under $SHOAL_TEST_DATA/encog/fixtures, or "" if it is not there.
std::string encog_fixture(std::string_view name = "");

/// What a test says when it skips for want of those.
constexpr std::string_view kNoEncogFixtures = "SHOAL_TEST_DATA has no encog/fixtures";

/// Each NAME of a NAME.eg there that has Encog's NAME.out.csv for the rows of NAME.in.csv.
std::vector<std::string> network_fixtures();

/// The rows of a CSV file of plain numbers under a header.
std::vector<std::vector<double>> read_numbers(const std::string& path);

/// An EGB file of these values, record after record.
std::string egb_bytes(Index inputs, Index ideals, const std::vector<double>& values);

/// Encog's forward pass, plainly and in double. It leaves the new context in `network`, and adds to
/// `met` each layer's context as the next layer met it.
std::vector<double> eg_step(EgNetwork& network, const std::vector<double>& inputs,
                            std::vector<std::vector<double>>* met = nullptr);
/// For one row from the saved context.
std::vector<double> eg_outputs(EgNetwork network, const std::vector<double>& inputs);

}  // namespace shoal::test
