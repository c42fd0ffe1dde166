#pragma once

#include <span>
#include <string>

#include "model/trained_model.h"

// A merged model keeps the models that it was made of as its parts, each with its own schema and
// shared members, so that every id is answered as it was before.

namespace shoal {

/// A model that is not merged, with what messages call it.
struct NamedModel {
  std::string name;
  const TrainedModel* model;
};

/// Throws unless the models have different ids, and can answer from one table into one table.
void check_mergeable(std::span<const NamedModel> models);

/// The model of several parts that passed that check. Its own schema has the columns, values and
/// classes of them all, and its options are those that they agree on.
TrainedModel model_of_parts(std::vector<TrainedModel> parts);

/// A merged model as if it were a plain one, with the groups of all its parts. It serves reports
/// alone, since its members do not suit its schema.
TrainedModel overview(const TrainedModel& merged);

/// Makes a score on the classes of `own` one on those of `all`.
void renumber_classes(const Schema& own, const Schema& all, Score& score);

/// Where each class of `own` is in `all`.
std::vector<Index> class_places(const Target& own, const Target& all);

}  // namespace shoal
