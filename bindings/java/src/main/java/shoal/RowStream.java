package shoal;

import com.sun.jna.Pointer;
import java.util.List;

/**
 * Answers one row at a time, with what {@link Model#predict} would give for the last of the rows so
 * far. Calls from several threads take turns.
 */
public final class RowStream implements AutoCloseable {
  private final Handle handle;
  private final List<String> inputs;
  private final List<String> outputs;

  RowStream(long stream) {
    handle = new Handle(stream, "stream", Api::shoal_stream_free);
    try (Scope scope = new Scope()) {
      inputs = scope.takeList(names -> Api.shoal_stream_inputs(scope.use(handle), names));
      outputs = scope.takeList(names -> Api.shoal_stream_outputs(scope.use(handle), names));
    }
  }

  /** The columns of a row, in order. */
  public List<String> inputs() {
    return inputs;
  }

  /** Those of an answer. */
  public List<String> outputs() {
    return outputs;
  }

  /** Answers a row of numbers, in which NaN is missing. A row that is refused changes nothing. */
  public double[] step(double[] row) {
    return answer(row, null);
  }

  /** The same for a mix of numbers and text. Categories and dates are text, and null is missing. */
  public double[] step(Object... row) {
    double[] numbers = new double[row.length];
    long[] texts = new long[row.length];
    try (Scope scope = new Scope()) {
      for (int i = 0; i < row.length; ++i) {
        if (row[i] instanceof Number) {
          numbers[i] = ((Number) row[i]).doubleValue();
        } else if (row[i] == null || row[i] instanceof String) {
          texts[i] = scope.copy(row[i] == null ? "" : (String) row[i]);
        } else {
          throw new IllegalArgumentException("value " + i + " is neither a number nor text");
        }
      }
      return answer(numbers, texts);
    }
  }

  // It does without a Scope, for speed.
  private synchronized double[] answer(double[] numbers, long[] texts) {
    double[] answer = new double[outputs.size()];
    long stream = handle.acquire();
    try {
      Api.check(
          Api.shoal_stream_step(stream, numbers, texts, numbers.length, answer, answer.length));
    } finally {
      handle.release();
    }
    return answer;
  }

  /** All that it remembers, for {@link #restore} on any stream of the same net. */
  public synchronized double[] state() {
    try (Scope scope = new Scope()) {
      long[] state = scope.result(Api::shoal_free);
      long[] size = {0};
      Api.check(Api.shoal_stream_state(scope.use(handle), state, size));
      return new Pointer(state[0]).getDoubleArray(0, Math.toIntExact(size[0]));
    }
  }

  /** Brings a state back. That of another net is refused. */
  public synchronized void restore(double[] state) {
    try (Scope scope = new Scope()) {
      Api.check(Api.shoal_stream_restore(scope.use(handle), state, state.length));
    }
  }

  /** Makes the next row the first of a series or sequence. */
  public synchronized void reset() {
    try (Scope scope = new Scope()) {
      Api.check(Api.shoal_stream_reset(scope.use(handle)));
    }
  }

  /** The columns so far with a category or a missing value that training never saw. */
  public synchronized List<String> warnings() {
    try (Scope scope = new Scope()) {
      return scope.takeList(list -> Api.shoal_stream_warnings(scope.use(handle), list));
    }
  }

  /** Frees the stream once a call under way ends. Later ones throw IllegalStateException. */
  @Override
  public void close() {
    handle.close();
  }
}
