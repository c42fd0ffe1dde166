using System;

namespace Shoal {

/// <summary>
/// Rows for a job: a file, arrays, or a <see cref="Table"/>. It holds no native memory. Each job
/// takes its own copy of the arrays as they are when it starts.
/// </summary>
public abstract class Data {
  internal Data() {}

  /// <summary>A CSV, EGB or NumPy file, which a job reads as its options say.</summary>
  public static Data File(string path) => new FileData(Utf8.Of(Given.NotNull(path, nameof(path))));

  /// <summary>
  /// Rows of one length: a model's inputs in order, or for a new one the columns x0, x1, ...
  /// </summary>
  public static Data Of(double[][] inputs) => new ArrayData(inputs, null);

  /// <summary>The same, with each row's targets as the columns y0, y1, ...</summary>
  public static Data Of(double[][] inputs, double[][] ideals) {
    return new ArrayData(inputs, Given.NotNull(ideals, nameof(ideals)));
  }

  /// <summary>A native table, which lasts as long as the scope.</summary>
  internal abstract IntPtr Open(Scope scope);

  /// <summary>The columns that are known to be targets, or null.</summary>
  internal virtual string[] Targets => null;

  private sealed class FileData : Data {
    private readonly byte[] path;

    internal FileData(byte[] path) {
      this.path = path;
    }

    internal override IntPtr Open(Scope scope) {
      return scope.Take(Api.shoal_table_open(path, out IntPtr table), table, Api.shoal_table_free);
    }
  }
}

}
