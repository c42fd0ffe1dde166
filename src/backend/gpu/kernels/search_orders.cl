// What the host asks of kernels/search.cl. It is compiled as C++ too, by gpu/nets/orders.h. Each i64
// that names an array is its place, in floats, among the weights.

// The tasks, and the fields that each reads besides `space`, `dimensions` and `items`.
enum {
  kDraw,    // Writes the bits of `vectors` vectors of `noise` for each stream, after its `dice`.
  kPlace,   // Puts a `candidate` at `point`.
  kBreed,   // Makes `point` of `mother`, `father` and two vectors of `noise`, and places it.
  kSample,  // Places a strategy's centre, `point`, and then its pairs, from `candidate` on.
  kAdaptPgpe,  // These two move `point` and `spread` by the `values` of so many pairs.
  kAdaptSnes
};

struct SearchStep {
  int task;
  i64 items;  // That threads share: dimensions, of each candidate for kSample; or lanes of streams.
  i64 dimensions;
  i64 space;  // Each dimension's start, then their scales, then the held weights before each.
  i64 candidate, weights;  // The place of its weights, and their number.
  i64 point, noise;
  i64 mother, father;
  i64 spread;  // Followed by the method's slots.
  i64 values;
  u64 seed, generation;
  int vectors, dice, pairs;
  float sigma, step;
};
