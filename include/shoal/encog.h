#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "shoal/model.h"

// What the commands of encog-c need beyond train(), convert() and Model, which take Encog's files
// as they take any others. Here a file's name does not matter.

namespace shoal::encog {

/// A network with weights uniform in +-1, by the option `seed`. `architecture` is as in encog-c,
/// such as "?:B->SIGMOID->4:B->SIGMOID->?", whose first `?` is `inputs` and second `ideals`.
[[nodiscard]] SHOAL_API Model create(std::string_view architecture, std::int64_t inputs = 0,
                                     std::int64_t ideals = 0, const Options& options = {});

/// A network from Encog with such weights in place of its own. Disabled connections stay so.
[[nodiscard]] SHOAL_API Model randomize(const Model& network, const Options& options = {});

/// Throws for anything but an EG file.
[[nodiscard]] SHOAL_API Model load(const std::filesystem::path& path);
/// Writes a network from Encog as an EG file, whole or not at all.
SHOAL_API void save(const Model& network, const std::filesystem::path& path);
/// What Model::save() would write to an EG file, for a model of one net from any source.
[[nodiscard]] SHOAL_API std::string text(const Model& model);

struct DataInfo {
  std::int64_t inputs = 0;
  std::int64_t ideals = 0;
  std::int64_t records = 0;
  bool weighted = false;  ///< Some significance is not 1.
};

/// Checks all of an EGB file.
SHOAL_API DataInfo inspect(const std::filesystem::path& egb, const Options& options = {});

/// From lines of exactly `inputs` and then `ideals` numbers, with commas and no header.
SHOAL_API Report csv_to_egb(const std::filesystem::path& csv, const std::filesystem::path& egb,
                            std::int64_t inputs, std::int64_t ideals, const Options& options = {});
/// The other way, so without the significance.
SHOAL_API Report egb_to_csv(const std::filesystem::path& egb, const std::filesystem::path& csv,
                            const Options& options = {});

}  // namespace shoal::encog
