using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shoal {

/// <summary>
/// One net or a fleet, with all that it needs to read new data. It never changes, and any number
/// of threads may use it at once. What the library refuses is a <see cref="ShoalException"/>.
/// </summary>
public sealed class Model : IDisposable {
  private readonly Handle handle;

  internal Model(IntPtr model) {
    handle = new Handle(model, nameof(Model), Api.shoal_model_free);
  }

  /// <summary>Reads a .shoal file or an Encog network.</summary>
  public static Model Load(string path) {
    byte[] name = Utf8.Of(Given.NotNull(path, nameof(path)));
    return new Model(Api.Create((out IntPtr model) => Api.shoal_model_load(name, out model)));
  }

  /// <summary>Reads the contents of a .shoal file or of an EG file.</summary>
  public static Model FromBytes(byte[] bytes) {
    Given.NotNull(bytes, nameof(bytes));
    return new Model(Api.Create((out IntPtr model) =>
                                    Api.shoal_model_from_bytes(bytes, bytes.Length, out model)));
  }

  /// <summary>
  /// Trains a new model. The monitor is called on this thread every few hundredths of a second.
  /// If it returns false, or the token is cancelled, the job stops with the best weights so far.
  /// What the monitor throws stops the job too, and is thrown from here.
  /// </summary>
  /// <exception cref="OperationCanceledException">Cancelled before training began.</exception>
  public static Training Train(Data data, Options options = null,
                               Func<Progress, bool> monitor = null,
                               CancellationToken cancellation = default(CancellationToken)) {
    Api.Load();
    return new Training(null, data, options, monitor, cancellation);
  }

  /// <summary>
  /// The same, from a model's weights, options and encodings. That model stays as it is.
  /// </summary>
  public static Training TrainFrom(Model start, Data data, Options options = null,
                                   Func<Progress, bool> monitor = null,
                                   CancellationToken cancellation = default(CancellationToken)) {
    Given.NotNull(start, nameof(start));
    return new Training(start.handle, data, options, monitor, cancellation);
  }

  /// <summary>
  /// Trains on the rows before each of several times, and scores the forecasts from there. If the
  /// monitor stops it, it throws with the status Interrupted.
  /// </summary>
  /// <exception cref="OperationCanceledException">The token was cancelled.</exception>
  public static Backtest Backtest(Data data, Options options = null,
                                  Func<Progress, bool> monitor = null,
                                  CancellationToken cancellation = default(CancellationToken)) {
    Api.Load();
    return new Backtest(data, options, monitor, cancellation);
  }

  /// <summary>Answers each row of the data, in order.</summary>
  public Prediction Predict(Data data, Options options = null) {
    Given.NotNull(data, nameof(data));
    using (var scope = new Scope()) {
      Status status =
          Api.shoal_model_predict(scope.Use(handle), data.Open(scope), Options.Encode(options),
                                  out IntPtr table, out IntPtr report);
      return new Prediction(scope, status, table, report);
    }
  }

  /// <summary>
  /// Gives a row for each of the horizon's steps after each series' history. The future holds the
  /// known columns of those steps.
  /// </summary>
  public Prediction Forecast(Data history, Data future = null, Options options = null) {
    return Apply(Api.shoal_model_forecast, Given.NotNull(history, nameof(history)), future,
                 options);
  }

  /// <summary>
  /// Gives the rows of a forecast, or else of a prediction, with the parts that add up to each.
  /// </summary>
  public Prediction Explain(Data data, Data future = null, Options options = null) {
    return Apply(Api.shoal_model_explain, Given.NotNull(data, nameof(data)), future, options);
  }

  private delegate Status Application(IntPtr model, IntPtr data, IntPtr future, byte[] options,
                                      out IntPtr table, out IntPtr report);

  private Prediction Apply(Application application, Data data, Data future, Options options) {
    using (var scope = new Scope()) {
      Status status =
          application(scope.Use(handle), data.Open(scope), future?.Open(scope) ?? IntPtr.Zero,
                      Options.Encode(options), out IntPtr table, out IntPtr report);
      return new Prediction(scope, status, table, report);
    }
  }

  /// <summary>Scores the model, beside a baseline, on data that holds the targets.</summary>
  public Report Evaluate(Data data, Options options = null) {
    Given.NotNull(data, nameof(data));
    using (var scope = new Scope()) {
      Status status =
          Api.shoal_model_evaluate(scope.Use(handle), data.Open(scope),
                                   Options.Encode(options, data.Targets), out IntPtr report);
      return new Report(scope, scope.Take(status, report, Api.shoal_report_free));
    }
  }

  /// <summary>What the model is, and how each net's training ended.</summary>
  public Report Info() {
    using (var scope = new Scope()) {
      Status status = Api.shoal_model_info(scope.Use(handle), null, out IntPtr report);
      return new Report(scope, scope.Take(status, report, Api.shoal_report_free));
    }
  }

  /// <summary>
  /// Opens a stream, for one row at a time. It may outlive the model. A fleet needs the option
  /// id.
  /// </summary>
  public RowStream Stream(Options options = null) {
    using (var scope = new Scope()) {
      Api.Check(
          Api.shoal_stream_create(scope.Use(handle), Options.Encode(options), out IntPtr stream));
      return new RowStream(stream);
    }
  }

  /// <summary>Writes a file, in the format that its extension names, whole or not at
  /// all.</summary>
  public void Save(string path) {
    Given.NotNull(path, nameof(path));
    using (var scope = new Scope()) {
      Api.Check(Api.shoal_model_save(scope.Use(handle), Utf8.Of(path)));
    }
  }

  /// <summary>What a .shoal file would hold.</summary>
  public byte[] ToBytes() {
    using (var scope = new Scope()) {
      Status status = Api.shoal_model_to_bytes(scope.Use(handle), out IntPtr bytes, out long size);
      scope.Take(status, bytes, Api.shoal_free);
      var copy = new byte[size];
      Marshal.Copy(bytes, copy, 0, copy.Length);
      return copy;
    }
  }

  /// <summary>What an EG file would hold, for a model of one net.</summary>
  public string ToEncog() {
    using (var scope = new Scope()) {
      return scope.TakeText(Api.shoal_model_to_encog(scope.Use(handle), out IntPtr text), text);
    }
  }

  /// <summary>
  /// Frees the model once the calls under way end. Later ones throw ObjectDisposedException.
  /// </summary>
  public void Dispose() => handle.Dispose();
}

}
