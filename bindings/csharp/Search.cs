using System;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>
/// Trains a net on a loss that your own code computes. In each generation, <see cref="Ask"/> for
/// candidate nets, run them, and <see cref="Tell"/> their losses. Calls from several threads take
/// turns.
/// </summary>
public sealed class Search : IDisposable {
  private readonly Handle handle;
  private readonly long inputs;
  private readonly long outputs;

  /// <summary>
  /// Give drifting if a net's loss changes between generations, as with random episodes.
  /// </summary>
  public Search(int inputs, int outputs, Options options = null, bool drifting = false)
      : this(Api.Create((out IntPtr search) =>
                            Api.shoal_search_create(inputs, outputs, Options.Encode(options),
                                                    drifting ? 1 : 0, out search))) {}

  private Search(IntPtr search) {
    handle = new Handle(search, nameof(Search), Api.shoal_search_free);
    Api.Check(Api.shoal_search_sizes(search, out inputs, out outputs, out long candidates));
  }

  /// <summary>
  /// Continues a search that <see cref="Save"/> wrote, exactly as it would have gone on. The
  /// options are threads and device.
  /// </summary>
  public static Search Load(string path, Options options = null) {
    byte[] name = Utf8.Of(Given.NotNull(path, nameof(path)));
    return new Search(Api.Create(
        (out IntPtr search) => Api.shoal_search_load(name, Options.Encode(options), out search)));
  }

  /// <summary>Writes a file, whole or not at all.</summary>
  public void Save(string path) {
    Call(search => Api.shoal_search_save(search, Utf8.Of(Given.NotNull(path, nameof(path)))));
  }

  /// <summary>The number of candidates, which can change after each <see cref="Tell"/>.</summary>
  public int Ask() => checked((int)Get<long>(Api.shoal_search_ask));

  /// <summary>A copy of each candidate's weights.</summary>
  public double[][] Weights() {
    lock (handle) {
      int count = Ask();
      using (var scope = new Scope()) {
        Status status = Api.shoal_search_weights(scope.Use(handle), out IntPtr all, out long size);
        scope.Take(status, all, Api.shoal_free);
        var weights = new float[size];
        Marshal.Copy(all, weights, 0, weights.Length);
        return Nest(weights, 1, count, size / count)[0];
      }
    }
  }

  /// <summary>
  /// Runs every candidate on the same rows. It gives candidates x rows x outputs.
  /// </summary>
  public double[][][] Forward(double[][] rows) => Run(Api.shoal_search_forward, new[] { rows },
                                                      false);

  /// <summary>
  /// The same where each candidate has rows of its own: candidates x rows x inputs.
  /// </summary>
  public double[][][] ForwardEach(double[][][] rows) => Run(Api.shoal_search_forward_each, rows,
                                                            true);

  /// <summary>
  /// Takes every episode one step further: candidates x episodes x inputs gives candidates x
  /// episodes x outputs. A recurrent net remembers the earlier steps, until Reset or Tell.
  /// </summary>
  public double[][][] Step(double[][][] episodes) => Run(Api.shoal_search_step, episodes, true);

  /// <summary>
  /// Forgets the earlier steps of all episodes, or of those that are true in candidates x episodes
  /// flags.
  /// </summary>
  public void Reset(bool[][] ended = null) {
    lock (handle) {
      byte[] flags = null;
      if (ended != null) {
        Require(ended, Ask(), "candidates");
        int episodes = Given.NotNull(ended[0], nameof(ended)).Length;
        flags = new byte[(long)ended.Length * episodes];
        int at = 0;
        foreach (bool[] own in ended) {
          Require(own, episodes, "episodes for each candidate");
          foreach (bool flag in own) flags[at++] = (byte)(flag ? 1 : 0);
        }
      }
      Call(search => Api.shoal_search_reset(search, flags, flags?.Length ?? 0));
    }
  }

  /// <summary>
  /// Ends the generation, given a loss for each candidate. NaN and infinity rank last.
  /// </summary>
  public void Tell(double[] losses) {
    Given.NotNull(losses, nameof(losses));
    Call(search => Api.shoal_search_tell(search, losses, losses.Length));
  }

  /// <summary>The number of generations so far.</summary>
  public long Generations => Get<long>(Api.shoal_search_generations);

  /// <summary>
  /// The lowest loss so far, or for a drifting loss that of the latest generation.
  /// </summary>
  public double BestLoss => Get<double>(Api.shoal_search_best_loss);

  /// <summary>The net that had that loss. It takes its columns by position.</summary>
  public Model BestModel() => new Model(Get<IntPtr>(Api.shoal_search_best_model));

  /// <summary>
  /// Frees the search once a call under way ends. Later ones throw ObjectDisposedException.
  /// </summary>
  public void Dispose() => handle.Dispose();

  private void Call(Func<IntPtr, Status> function) {
    lock (handle) {
      using (var scope = new Scope()) Api.Check(function(scope.Use(handle)));
    }
  }

  private delegate Status Getter<T>(IntPtr search, out T value);

  private T Get<T>(Getter<T> getter) {
    T value = default(T);
    Call(search => getter(search, out value));
    return value;
  }

  private delegate Status Pass(IntPtr search, float[] inputs, long inputSize, float[] outputs,
                               long outputSize);

  private double[][][] Run(Pass pass, double[][][] values, bool each) {
    lock (handle) {
      int count = Ask();
      Require(values, each ? count : 1, "candidates");
      int rows = Given.NotNull(values[0], nameof(rows)).Length;
      var given = new float[inputs * values.Length * rows];
      int at = 0;
      foreach (double[][] own in values) {
        Require(own, rows, "rows for each candidate");
        foreach (double[] row in own) {
          Require(row, inputs, "inputs in a row");
          foreach (double value in row) given[at++] = (float)value;
        }
      }
      var answers = new float[outputs * count * rows];
      Call(search => pass(search, given, given.Length, answers, answers.Length));
      return Nest(answers, count, rows, outputs);
    }
  }

  private static double[][][] Nest(float[] values, int count, int rows, long columns) {
    var nested = new double [count][][];
    long at = 0;
    for (int i = 0; i < count; ++i) {
      nested[i] = new double [rows][];
      for (int row = 0; row < rows; ++row, at += columns) {
        nested[i][row] = new double[columns];
        Array.Copy(values, at, nested[i][row], 0, columns);
      }
    }
    return nested;
  }

  private static void Require(Array found, long expected, string what) {
    if (found?.Length != expected)
      throw new ArgumentException($"expected {expected} {what}, not {found?.Length ?? 0}");
  }
}

}
