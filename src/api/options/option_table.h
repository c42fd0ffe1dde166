#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nn/optimizer_config.h"
#include "shoal/options.h"

namespace shoal {

class Settings;

/// An option's one declaration. Flags, help, the reference page, checks and its typed value all
/// follow from it.
struct OptionSpec {
  enum Trait : unsigned {
    kInherited = 1,     ///< Kept in the model, as the default for --init.
    kFixed = 2,         ///< Part of what a model is, so --init cannot change it.
    kSweepable = 4,     ///< Each net can have its own.
    kCommaList = 8,     ///< One value may hold several.
    kOfOptimizer = 16,  ///< Not inherited by another optimizer.
    kOfRun = 32,        ///< It may differ in a job that resumes.
    kOfFile = 64,       ///< It says how to read a text file or a workbook.
    kOfData = 128,      ///< It says how to read rows from anywhere.
    kForStream = 256,   ///< A Stream takes it too,
    kForSearch = 512,   ///< or a Search does.
  };

  /// Parses a value into its field. It throws a UsageError for a bad one.
  using Setter = void (*)(std::string_view value, Settings& settings);

  struct Rule {
    constexpr Rule(Setter set, std::vector<std::string> (*choices)() = nullptr)
        : set(set), choices(choices) {}

    Setter set;
    std::vector<std::string> (*choices)();  ///< Those of option_reference(), if it has any.
  };

  OptionInfo info;
  Rule rule;
  unsigned traits = 0;
  bool (*suits)(Optimizer) = nullptr;  ///< If it means something to only some optimizers.

  /// Throws a UsageError for a bad value.
  void check(std::string_view value) const;
  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
};

std::span<const OptionSpec> option_specs();

/// Throws a UsageError if there is none.
const OptionSpec& find_option(std::string_view name);

}  // namespace shoal
