using System;
using System.Collections.Generic;

namespace Shoal {

/// <summary>
/// Named columns of one length, each of numbers or of text. It keeps and gives the arrays
/// themselves.
/// </summary>
public sealed class Table : Data {
  private readonly List<string> names = new List<string>();
  // Each is a double[] or a string[].
  private readonly Dictionary<string, Array> columns = new Dictionary<string, Array>();

  /// <summary>The length of each column.</summary>
  public int Rows { get; private set; }

  /// <summary>The columns' names, in order.</summary>
  public IReadOnlyList<string> Names => names.AsReadOnly();

  /// <summary>Adds a column, in which NaN is a missing value, and returns this table.</summary>
  public Table Add(string name, double[] numbers) {
    return AddColumn(name, Given.NotNull(numbers, nameof(numbers)));
  }

  /// <summary>Adds a column, in which null or "" is missing, and returns this table.</summary>
  public Table Add(string name, string[] text) {
    return AddColumn(name, Given.NotNull(text, nameof(text)));
  }

  /// <summary>Whether a column holds text and not numbers.</summary>
  public bool HoldsText(string name) {
    if (!columns.ContainsKey(name))
      throw new ArgumentException(
          $"the table has no column '{name}', only {string.Join(", ", names)}");
    return columns[name] is string[];
  }

  /// <summary>A column of numbers.</summary>
  public double[] Numbers(string name) {
    if (HoldsText(name)) throw new ArgumentException($"column '{name}' holds text");
    return (double[])columns[name];
  }

  /// <summary>A column of text.</summary>
  public string[] Text(string name) {
    if (!HoldsText(name)) throw new ArgumentException($"column '{name}' holds numbers");
    return (string[])columns[name];
  }

  private Table AddColumn(string name, Array column) {
    if (columns.ContainsKey(Given.NotNull(name, nameof(name))))
      throw new ArgumentException($"the table already has a column '{name}'");
    if (names.Count > 0 && column.Length != Rows)
      throw new ArgumentException(
          $"column '{name}' has {column.Length} rows, but the table has {Rows}");
    names.Add(name);
    columns.Add(name, column);
    Rows = column.Length;
    return this;
  }

  internal override IntPtr Open(Scope scope) {
    scope.Take(Api.shoal_table_create(out IntPtr table), table, Api.shoal_table_free);
    foreach (string name in names) {
      if (HoldsText(name)) {
        WriteText(table, name, Text(name));
      } else {
        double[] values = Numbers(name);
        Api.Check(
            Api.shoal_table_add_numbers(table, Utf8.Of(name), Api.Float64, values, values.Length));
      }
    }
    return table;
  }

  private static void WriteText(IntPtr table, string name, string[] column) {
    using (var scope = new Scope()) {
      var seen = new Dictionary<string, int>();
      var texts = new List<IntPtr>();
      var codes = new int[column.Length];
      for (int row = 0; row < codes.Length; ++row) {
        string text = column[row] ?? "";
        if (seen.TryGetValue(text, out codes[row])) continue;
        seen[text] = codes[row] = texts.Count;
        texts.Add(scope.Copy(text));
      }
      Api.Check(Api.shoal_table_add_text(table, Utf8.Of(name), texts.ToArray(), texts.Count, codes,
                                         codes.Length));
    }
  }

  internal static Table Read(Scope scope, IntPtr table) {
    Api.Check(Api.shoal_table_rows(table, out long rows));
    var copy = new Table();
    foreach (string name in scope.TakeList(Api.shoal_table_names(table, out IntPtr all), all)) {
      byte[] key = Utf8.Of(name);
      Api.Check(Api.shoal_table_holds_text(table, key, out int holdsText));
      if (holdsText != 0) {
        var codes = new int[rows];
        var texts =
            scope.TakeList(Api.shoal_table_text(table, key, out IntPtr list, codes, rows), list);
        copy.Add(name, Array.ConvertAll(codes, code => texts[code]));
      } else {
        var column = new double[rows];
        Api.Check(Api.shoal_table_numbers(table, key, column, rows));
        copy.Add(name, column);
      }
    }
    return copy;
  }
}

}
