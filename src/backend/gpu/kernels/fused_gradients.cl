// The gradients of parts, for batches that are split over work-groups. It follows fused.cl.

// Each of `sums` takes the room of two floats, as for Ops::loss.
KERNEL(differentiate, THREADS)(GLOBAL const struct Part* parts, GLOBAL const float* held,
                               GLOBAL const float* streamed, GLOBAL const float* states,
                               float dropout, GLOBAL float* gradients, GLOBAL float* sums) {
  LOCAL_MEMORY(differentiate, float, memory);
  GLOBAL const struct Part* part = parts + GROUP_X;
  const int spare = spare_inputs(part->fields);
  load_state(THREAD, memory, part, states, 0);
  prepare_backprop(THREAD, memory, part);
  BARRIER();
  float gradient[TENSOR_PASSES ? OWN : 1];
  const float loss =
      backprop(memory, part->first, part->rows, held, streamed, dropout, part->dropout_key, gradient);
  const int thread = THREAD;
  if (thread == 0) sums[2 * GROUP_X] = loss;
  FOR_OWN(thread, i) {
    const int place = place_of(thread, i, spare);
    if (place != NOWHERE) gradients[(i64)GROUP_X * size_of(spare) + place] = OWN_GRADIENT(i, own_at(thread, i));
  }
}
