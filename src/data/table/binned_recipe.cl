// BinnedRows as a RowRecipe. binned_rows.cpp compiles the struct as C++ too.

// The inputs of each column follow it, and then the place of each row's record. The last five are
// arrays, or -1 for none.
struct BinnedPlan {
  int dense, columns, one_hot_columns, record_fields, mean_fields, targets;
  int records, means, truths, centers, gains;
};

#ifdef KERNEL

// What BinnedRows::fill_binned() and Bins::expand() do.
FUNCTION void make_binned_row(struct Recipe recipe, int row, bool is_first, GLOBAL float* record) {
  GLOBAL const struct BinnedPlan* plan = (GLOBAL const struct BinnedPlan*)recipe.words;
  GLOBAL const int* columns = (GLOBAL const int*)(plan + 1);
  const i64 place = columns[plan->columns + row];
  GLOBAL const float* fields = array_of(recipe, plan->records) + place * plan->record_fields;
  const int first_mean = plan->dense - (plan->means >= 0 ? plan->mean_fields : 0);
  int input = 0;
  for (int field = 0; field < plan->dense + plan->columns; ++field) {
    const int column = field - plan->dense, bins = column < 0 ? 1 : columns[column];
    const float x = field >= first_mean && column < 0
                        ? array_of(recipe, plan->means)[place * plan->mean_fields + field - first_mean]
                        : fields[field];
    for (int bin = 0; bin < bins; ++bin, ++input) {
      float value = x;
      if (column >= plan->one_hot_columns) {
        value = limited(x - (float)bin, bin == 0 ? -INFINITY : 0.0f, bin + 1 == bins ? INFINITY : 1.0f);
      } else if (column >= 0) {
        value = x == (float)bin ? 1.0f : 0.0f;
      }
      if (plan->centers >= 0)
        value = (value - array_of(recipe, plan->centers)[input]) * array_of(recipe, plan->gains)[input];
      record[input] = value;
    }
  }
  for (int i = 0; i <= plan->targets; ++i)
    record[input + i] = plan->truths < 0 ? 0.0f : array_of(recipe, plan->truths)[place * (plan->targets + 1) + i];
}

#endif
