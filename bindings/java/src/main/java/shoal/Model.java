package shoal;

import com.sun.jna.Pointer;
import java.nio.file.Path;
import java.util.function.Predicate;

/**
 * One net or a fleet, with all that it needs to read new data. It never changes, and any number of
 * threads may use it at once. What the library refuses is a {@link ShoalException}.
 */
public final class Model implements AutoCloseable {
  private final Handle handle;

  Model(long model) {
    handle = new Handle(model, "model", Api::shoal_model_free);
  }

  /** Reads a .shoal file or an Encog network. */
  public static Model load(Path path) {
    long[] model = {0};
    Api.check(Api.shoal_model_load(Utf8.of(path), model));
    return new Model(model[0]);
  }

  /** Reads the contents of a .shoal file or of an EG file. */
  public static Model fromBytes(byte[] bytes) {
    long[] model = {0};
    Api.check(Api.shoal_model_from_bytes(bytes, bytes.length, model));
    return new Model(model[0]);
  }

  /**
   * Trains a new model. Interrupting the thread stops the job with the best weights so far, and
   * the thread stays interrupted.
   */
  public static Training train(Data data, Options options) {
    return train(data, options, progress -> true);
  }

  /**
   * The same, calling a monitor on this thread every few hundredths of a second. It stops the job
   * by returning false. What it throws stops the job too, and is thrown from here.
   */
  public static Training train(Data data, Options options, Predicate<Progress> monitor) {
    return new Training(null, data, options, monitor);
  }

  /** Trains on from a model's weights, options and encodings. That model stays as it is. */
  public static Training trainFrom(Model start, Data data, Options options) {
    return trainFrom(start, data, options, progress -> true);
  }

  /** The same, with a monitor as for {@link #train(Data, Options, Predicate)}. */
  public static Training trainFrom(Model start, Data data, Options options,
                                   Predicate<Progress> monitor) {
    return new Training(start.handle, data, options, monitor);
  }

  /** Trains on the rows before each of several times, and scores the forecasts from there. */
  public static Backtest backtest(Data data, Options options) {
    return backtest(data, options, progress -> true);
  }

  /** The same, with a monitor. A backtest that is stopped throws, with the status INTERRUPTED. */
  public static Backtest backtest(Data data, Options options, Predicate<Progress> monitor) {
    return new Backtest(data, options, monitor);
  }

  /** Answers each row of the data, in order. */
  public Prediction predict(Data data) {
    return predict(data, new Options());
  }

  /** The same, with options. */
  public Prediction predict(Data data, Options options) {
    try (Scope scope = new Scope()) {
      long[] table = scope.result(Api::shoal_table_free);
      long[] report = scope.result(Api::shoal_report_free);
      Api.check(Api.shoal_model_predict(scope.use(handle), data.open(scope), options.utf8(), table,
                                        report));
      return new Prediction(scope, table[0], report[0]);
    }
  }

  /** Gives a row for each of the horizon's steps after each series' history. */
  public Prediction forecast(Data history) {
    return forecast(history, null, new Options());
  }

  /** The same, with options, and unless it is null the known columns of the steps to forecast. */
  public Prediction forecast(Data history, Data future, Options options) {
    return apply(Api::shoal_model_forecast, history, future, options);
  }

  /** Gives the rows of a forecast, or else of a prediction, with the parts that add up to each. */
  public Prediction explain(Data data) {
    return explain(data, null, new Options());
  }

  /** The same, with the arguments of {@link #forecast(Data, Data, Options)}. */
  public Prediction explain(Data data, Data future, Options options) {
    return apply(Api::shoal_model_explain, data, future, options);
  }

  private interface Application {
    int call(long model, long data, long future, byte[] options, long[] table, long[] report);
  }

  private Prediction apply(Application application, Data data, Data future, Options options) {
    try (Scope scope = new Scope()) {
      long[] table = scope.result(Api::shoal_table_free);
      long[] report = scope.result(Api::shoal_report_free);
      Api.check(application.call(scope.use(handle), data.open(scope),
                                 future == null ? 0 : future.open(scope), options.utf8(), table,
                                 report));
      return new Prediction(scope, table[0], report[0]);
    }
  }

  /** Scores the model, beside a baseline, on data that holds the targets. */
  public Report evaluate(Data data) {
    return evaluate(data, new Options());
  }

  /** The same, with options. */
  public Report evaluate(Data data, Options options) {
    try (Scope scope = new Scope()) {
      long[] report = scope.result(Api::shoal_report_free);
      Api.check(Api.shoal_model_evaluate(scope.use(handle), data.open(scope),
                                         options.orTarget(data.targets()).utf8(), report));
      return new Report(scope, report[0]);
    }
  }

  /** What the model is, and how each net's training ended. */
  public Report info() {
    try (Scope scope = new Scope()) {
      long[] report = scope.result(Api::shoal_report_free);
      Api.check(Api.shoal_model_info(scope.use(handle), null, report));
      return new Report(scope, report[0]);
    }
  }

  /** Opens a stream, for one row at a time. It may outlive the model. */
  public RowStream stream() {
    return stream(new Options());
  }

  /** The same, with options such as {@code id}, which a fleet needs. */
  public RowStream stream(Options options) {
    try (Scope scope = new Scope()) {
      long[] stream = {0};
      Api.check(Api.shoal_stream_create(scope.use(handle), options.utf8(), stream));
      return new RowStream(stream[0]);
    }
  }

  /** Writes a file, in the format that its extension names, whole or not at all. */
  public void save(Path path) {
    try (Scope scope = new Scope()) {
      Api.check(Api.shoal_model_save(scope.use(handle), Utf8.of(path)));
    }
  }

  /** What a .shoal file would hold. */
  public byte[] toBytes() {
    try (Scope scope = new Scope()) {
      long[] bytes = scope.result(Api::shoal_free);
      long[] size = {0};
      Api.check(Api.shoal_model_to_bytes(scope.use(handle), bytes, size));
      return new Pointer(bytes[0]).getByteArray(0, Math.toIntExact(size[0]));
    }
  }

  /** What an EG file would hold, for a model of one net. */
  public String toEncog() {
    try (Scope scope = new Scope()) {
      return scope.takeText(text -> Api.shoal_model_to_encog(scope.use(handle), text));
    }
  }

  /** Frees the model once the calls under way end. Later ones throw IllegalStateException. */
  @Override
  public void close() {
    handle.close();
  }
}
