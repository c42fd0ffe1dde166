// Rows that the card makes from a RowRecipe. Each kind of source defines
//
//   FUNCTION void make_KIND_row(struct Recipe recipe, int row, bool is_first, GLOBAL float* record)
//
// which writes all of that row's fields. A thread makes some rows of one recipe in turn, and unless
// one `is_first`, SCRATCH holds what the row before it left there.

struct Recipe {
  GLOBAL const float* states;
  GLOBAL const i64* arrays;  // Their places among the states.
  GLOBAL const int* words;
  GLOBAL float* scratch;
  int threads;  // Their scratch is interleaved.
};

#define SCRATCH(at) recipe.scratch[(i64)(at) * recipe.threads]

FUNCTION GLOBAL const float* array_of(struct Recipe recipe, int number) {
  return recipe.states + recipe.arrays[number];
}

FUNCTION float limited(float value, float least, float most) {
  return value < least ? least : value > most ? most : value;
}

// The order that has that item. They rise by their first items.
FUNCTION GLOBAL const struct RowsToMake* order_with(GLOBAL const struct RowsToMake* orders, int count, i64 item) {
  while (count > 1) {
    const int lower = count / 2;
    if (orders[lower].first_item <= item) orders += lower;
    count -= lower;
  }
  return orders;
}
