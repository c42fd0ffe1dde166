package shoal;

import com.sun.jna.Pointer;
import java.nio.file.Path;
import java.util.function.LongToIntFunction;

/**
 * Trains a net on a loss that your own code computes. In each generation, {@link #ask} for
 * candidate nets, run them, and {@link #tell} their losses. Calls from several threads take turns.
 */
public final class Search implements AutoCloseable {
  private final Handle handle;
  private final int inputs;
  private final int outputs;

  /** For a loss that is the same whenever the net is. */
  public Search(int inputs, int outputs, Options options) {
    this(inputs, outputs, options, false);
  }

  /** Give {@code drifting} if a net's loss changes between generations, as with random episodes. */
  public Search(int inputs, int outputs, Options options, boolean drifting) {
    this(create(inputs, outputs, options, drifting));
  }

  private Search(long search) {
    handle = new Handle(search, "search", Api::shoal_search_free);
    long[][] sizes = new long[3][1];
    call(own -> Api.shoal_search_sizes(own, sizes[0], sizes[1], sizes[2]));
    inputs = Math.toIntExact(sizes[0][0]);
    outputs = Math.toIntExact(sizes[1][0]);
  }

  private static long create(int inputs, int outputs, Options options, boolean drifting) {
    long[] search = {0};
    Api.check(Api.shoal_search_create(inputs, outputs, options.utf8(), drifting ? 1 : 0, search));
    return search[0];
  }

  /** Continues a search that {@link #save} wrote, exactly as it would have gone on. */
  public static Search load(Path path) {
    return load(path, new Options());
  }

  /** The same, with the options {@code threads} and {@code device}. */
  public static Search load(Path path, Options options) {
    long[] search = {0};
    Api.check(Api.shoal_search_load(Utf8.of(path), options.utf8(), search));
    return new Search(search[0]);
  }

  /** Writes a file, whole or not at all. */
  public void save(Path path) {
    call(search -> Api.shoal_search_save(search, Utf8.of(path)));
  }

  /** The number of candidates, which can change after each {@link #tell}. */
  public int ask() {
    long[] count = {0};
    call(search -> Api.shoal_search_ask(search, count));
    return Math.toIntExact(count[0]);
  }

  /** A copy of each candidate's weights. */
  public synchronized double[][] weights() {
    int count = ask();
    try (Scope scope = new Scope()) {
      long[] size = {0};
      long all = scope.take(
          found -> Api.shoal_search_weights(scope.use(handle), found, size), Api::shoal_free);
      float[] weights = new Pointer(all).getFloatArray(0, Math.toIntExact(size[0]));
      return nest(weights, 1, count, weights.length / count)[0];
    }
  }

  /** Runs every candidate on the same rows. It gives candidates x rows x outputs. */
  public double[][][] forward(double[][] rows) {
    return run(Api::shoal_search_forward, new double[][][] {rows}, false);
  }

  /** The same where each candidate has rows of its own: candidates x rows x inputs. */
  public double[][][] forwardEach(double[][][] rows) {
    return run(Api::shoal_search_forward_each, rows, true);
  }

  /**
   * Takes every episode one step further: candidates x episodes x inputs gives candidates x
   * episodes x outputs. A recurrent net remembers the earlier steps, until {@link #reset} or {@link
   * #tell}.
   */
  public double[][][] step(double[][][] episodes) {
    return run(Api::shoal_search_step, episodes, true);
  }

  /** Forgets the earlier steps of all episodes. */
  public void reset() {
    call(search -> Api.shoal_search_reset(search, null, 0));
  }

  /** The same for those that are true in candidates x episodes flags. */
  public synchronized void reset(boolean[][] ended) {
    require(ended.length, ask(), "candidates");
    byte[] flags = new byte[Math.multiplyExact(ended.length, ended[0].length)];
    int at = 0;
    for (boolean[] own : ended) {
      require(own.length, ended[0].length, "episodes for each candidate");
      for (boolean flag : own) flags[at++] = (byte) (flag ? 1 : 0);
    }
    call(search -> Api.shoal_search_reset(search, flags, flags.length));
  }

  /** Ends the generation, given a loss for each candidate. NaN and infinity rank last. */
  public void tell(double[] losses) {
    call(search -> Api.shoal_search_tell(search, losses, losses.length));
  }

  /** The number of generations so far. */
  public long generations() {
    long[] count = {0};
    call(search -> Api.shoal_search_generations(search, count));
    return count[0];
  }

  /** The lowest loss so far, or for a drifting loss that of the latest generation. */
  public double bestLoss() {
    double[] loss = {0};
    call(search -> Api.shoal_search_best_loss(search, loss));
    return loss[0];
  }

  /** The net that had that loss. It takes its columns by position. */
  public Model bestModel() {
    long[] model = {0};
    call(search -> Api.shoal_search_best_model(search, model));
    return new Model(model[0]);
  }

  /** Frees the search once a call under way ends. Later ones throw IllegalStateException. */
  @Override
  public void close() {
    handle.close();
  }

  private synchronized void call(LongToIntFunction function) {
    try (Scope scope = new Scope()) {
      Api.check(function.applyAsInt(scope.use(handle)));
    }
  }

  private interface Pass {
    int call(long search, float[] inputs, long inputSize, float[] outputs, long outputSize);
  }

  private synchronized double[][][] run(Pass pass, double[][][] values, boolean each) {
    int count = ask();
    if (each) require(values.length, count, "candidates");
    int rows = values[0].length;
    float[] in = new float[Math.toIntExact((long) values.length * rows * inputs)];
    int at = 0;
    for (double[][] own : values) {
      require(own.length, rows, "rows for each candidate");
      for (double[] row : own) {
        require(row.length, inputs, "inputs in a row");
        for (double value : row) in[at++] = (float) value;
      }
    }
    float[] out = new float[Math.toIntExact((long) count * rows * outputs)];
    call(search -> pass.call(search, in, in.length, out, out.length));
    return nest(out, count, rows, outputs);
  }

  private static double[][][] nest(float[] values, int count, int rows, int columns) {
    double[][][] nested = new double[count][rows][columns];
    int at = 0;
    for (double[][] own : nested) {
      for (double[] row : own) {
        for (int i = 0; i < columns; ++i) row[i] = values[at++];
      }
    }
    return nested;
  }

  private static void require(int found, int expected, String what) {
    if (found != expected)
      throw new IllegalArgumentException("expected " + expected + " " + what + ", not " + found);
  }
}
