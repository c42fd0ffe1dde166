#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/table/encoder.h"
#include "data/table/schema.h"
#include "io/encog/eg_network.h"
#include "model/forecast/series_model.h"
#include "model/metric_sums.h"
#include "nn/architecture.h"
#include "nn/outcome.h"

namespace shoal {

/// Options by name, each with its values as the user wrote them.
using OptionValues = std::map<std::string, std::vector<std::string>, std::less<>>;

/// One point of a sweep. A job with no sweep has one, with no options.
struct Variant {
  OptionValues options;
  Architecture arch;

  /// As users write it: "lr=0.01 net=32".
  [[nodiscard]] std::string label() const;
};

/// All that a model holds for one id.
struct Entry {
  std::string id;
  Index variant = 0;
  Index training_rows = 0;
  Index validation_rows = 0;
  std::uint64_t fingerprint = 0;  ///< Of the training rows.
  /// It continued from a net whose training rows may be among its validation rows.
  bool score_in_doubt = false;
  Scaling scaling{};               ///< Empty with no weights.
  std::vector<Outcome> members{};  ///< One for each net of the ensemble.
  std::vector<float> weights{};    ///< Of the members that have some, end to end.
  Score score{};                   ///< On the validation rows; with none, on the training rows.

  [[nodiscard]] bool is_imported() const { return status() == Status::imported; }
  [[nodiscard]] bool can_predict() const { return !weights.empty(); }
  /// That of the member which fared worst.
  [[nodiscard]] Status status() const;
};

/// A trained model. A single net is a fleet with one entry, whose id is "".
struct TrainedModel {
  Schema schema;
  OptionValues options;  ///< Those that --init inherits.
  std::vector<Variant> variants;
  Index members = 1;
  std::vector<Entry> entries;  ///< Sorted by id.
  SeriesModels forecaster;     ///< In place of the variants and entries, if the schema forecasts.
  std::optional<EgNetwork> encog;  ///< The one entry's net in full, if it came from Encog.

  /// Whether some variant gives the logarithm of a mean.
  [[nodiscard]] bool has_log_link() const;
  /// Whether it is an Encog network with context units, for which a table is one sequence.
  [[nodiscard]] bool has_context() const { return encog && encog->is_recurrent(); }
  /// Several variants alone do not show that: --init with another loss adds one.
  [[nodiscard]] bool was_swept() const;

  /// Null if there is none.
  [[nodiscard]] const Entry* find(std::string_view id) const;
  /// Throws an error that lists some ids if there is none.
  [[nodiscard]] const Entry& require(std::string_view id) const;
  [[nodiscard]] const SeriesEntry& require_series(std::string_view id) const;
  [[nodiscard]] const Architecture& arch(const Entry& entry) const {
    return variants[entry.variant].arch;
  }
};

/// The architecture that fits `schema`, with `head` as the pattern for each target's.
Architecture architecture_for(const Schema& schema, std::span<const LayerSpec> hidden, Head head);

}  // namespace shoal
