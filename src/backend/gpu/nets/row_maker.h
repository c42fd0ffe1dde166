#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "backend/gpu/nets/weight_store.h"
#include "nn/ops/row_recipe.h"

namespace shoal {

/// A RowRecipe whose data is on the device, or queued for it.
struct DeviceRecipe {
  /// `shared` gets what WeightStore::share() gave, which must not outlive the recipe's source.
  DeviceRecipe(RowRecipe recipe, WeightStore& store, std::vector<WeightRef>& shared);

  std::string_view kind;
  Index scratch;
  Index together;
  std::vector<WeightRef> arrays;
  WeightRef words;  ///< And then the places of the arrays,
  Index table = 0;  ///< from here on.
};

/// Has the card make rows from their recipes, with one launch for each kind.
class RowMaker {
 public:
  RowMaker(Gpu& gpu, const GpuLimits& limits, WeightStore& store)
      : store_(store), most_scratch_(limits.scratch), orders_(gpu), scratch_(gpu) {}

  /// `part.records` is the place for its first row. The recipe must live until launch().
  void add(const DeviceRecipe& recipe, const order::Part& part);
  /// Makes all that have been added.
  void launch(float* records);

 private:
  struct Batch {
    std::vector<order::RowsToMake> orders;
    Index items = 0;
    Index scratch = 0;  ///< Of a thread.
  };

  WeightStore& store_;
  Index most_scratch_;
  std::map<std::string_view, Batch> batches_;
  Scratch<order::RowsToMake> orders_;
  Scratch<float> scratch_;
};

}  // namespace shoal
