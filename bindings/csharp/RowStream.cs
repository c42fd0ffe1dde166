using System;
using System.Collections.Generic;
using System.Globalization;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>
/// Answers one row at a time, with what <see cref="Model.Predict"/> would give for the last of
/// the rows so far. Calls from several threads take turns.
/// </summary>
public sealed class RowStream : IDisposable {
  private readonly Handle handle;

  internal RowStream(IntPtr stream) {
    handle = new Handle(stream, nameof(RowStream), Api.shoal_stream_free);
    using (var scope = new Scope()) {
      Inputs = scope.TakeList(Api.shoal_stream_inputs(scope.Use(handle), out IntPtr names), names);
      Outputs = scope.TakeList(Api.shoal_stream_outputs(scope.Use(handle), out names), names);
    }
  }

  /// <summary>The columns of a row, in order.</summary>
  public IReadOnlyList<string> Inputs { get; }

  /// <summary>Those of an answer.</summary>
  public IReadOnlyList<string> Outputs { get; }

  /// <summary>
  /// Answers a row of numbers, in which NaN is missing. A row that is refused changes nothing.
  /// </summary>
  public double[] Step(double[] row) => Answer(Given.NotNull(row, nameof(row)), null);

  /// <summary>
  /// The same for a mix of numbers and text. Categories and dates are text, and null is missing.
  /// </summary>
  public double[] Step(params object[] row) {
    var numbers = new double[Given.NotNull(row, nameof(row)).Length];
    var texts = new IntPtr[row.Length];
    using (var scope = new Scope()) {
      for (int i = 0; i < row.Length; ++i) {
        if (Options.IsNumber(row[i])) {
          numbers[i] = Convert.ToDouble(row[i], CultureInfo.InvariantCulture);
        } else if (row[i] == null || row[i] is string) {
          texts[i] = scope.Copy((string)row[i] ?? "");
        } else {
          throw new ArgumentException($"value {i} is neither a number nor text");
        }
      }
      return Answer(numbers, texts);
    }
  }

  // It does without a Scope, for speed.
  private double[] Answer(double[] numbers, IntPtr[] texts) {
    var answer = new double[Outputs.Count];
    lock (handle) {
      IntPtr stream = handle.Acquire();
      try {
        Api.Check(
            Api.shoal_stream_step(stream, numbers, texts, numbers.Length, answer, answer.Length));
      } finally {
        handle.DangerousRelease();
      }
    }
    return answer;
  }

  /// <summary>
  /// All that it remembers, for <see cref="Restore"/> on any stream of the same net.
  /// </summary>
  public double[] State() {
    lock (handle) {
      using (var scope = new Scope()) {
        Status status = Api.shoal_stream_state(scope.Use(handle), out IntPtr state, out long size);
        scope.Take(status, state, Api.shoal_free);
        var copy = new double[size];
        Marshal.Copy(state, copy, 0, copy.Length);
        return copy;
      }
    }
  }

  /// <summary>Brings a state back. That of another net is refused.</summary>
  public void Restore(double[] state) {
    Given.NotNull(state, nameof(state));
    lock (handle) {
      using (var scope = new Scope()) {
        Api.Check(Api.shoal_stream_restore(scope.Use(handle), state, state.Length));
      }
    }
  }

  /// <summary>Makes the next row the first of a series or sequence.</summary>
  public void Reset() {
    lock (handle) {
      using (var scope = new Scope()) {
        Api.Check(Api.shoal_stream_reset(scope.Use(handle)));
      }
    }
  }

  /// <summary>
  /// The columns so far with a category or a missing value that training never saw.
  /// </summary>
  public IReadOnlyList<string> Warnings() {
    lock (handle) {
      using (var scope = new Scope()) {
        return scope.TakeList(Api.shoal_stream_warnings(scope.Use(handle), out IntPtr list), list);
      }
    }
  }

  /// <summary>
  /// Frees the stream once a call under way ends. Later ones throw ObjectDisposedException.
  /// </summary>
  public void Dispose() => handle.Dispose();
}

}
