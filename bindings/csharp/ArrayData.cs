using System;
using System.Linq;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>Rows of inputs, and perhaps of ideals.</summary>
internal sealed class ArrayData : Data {
  private readonly double[][] inputs;
  private readonly double[][] ideals;
  private readonly int width;

  internal ArrayData(double[][] inputs, double[][] ideals) {
    this.inputs = Given.NotNull(inputs, nameof(inputs)).ToArray();
    width = WidthOf(this.inputs, nameof(inputs));
    if (ideals == null) return;
    if (ideals.Length != inputs.Length)
      throw new ArgumentException(
          $"the inputs have {inputs.Length} rows, but the ideals {ideals.Length}");
    this.ideals = ideals.ToArray();
    Targets =
        Enumerable.Range(0, WidthOf(this.ideals, nameof(ideals))).Select(i => "y" + i).ToArray();
  }

  internal override string[] Targets { get; }

  private static int WidthOf(double[][] rows, string name) {
    for (int i = 0; i < rows.Length; ++i) {
      if (rows[i] == null) throw new ArgumentException($"row {i} of the {name} is null");
      if (rows[i].Length != rows[0].Length)
        throw new ArgumentException($"row {i} of the {name} is not as long as row 0");
    }
    if (rows.Length == 0 || rows[0].Length == 0)
      throw new ArgumentException($"the {name} are empty");
    return rows[0].Length;
  }

  internal override IntPtr Open(Scope scope) {
    int rows = inputs.Length;
    long stride = (long)width * sizeof(double);
    IntPtr values = scope.Allocate(checked(stride * rows));
    for (int row = 0; row < rows; ++row)
      Marshal.Copy(inputs[row], 0, new IntPtr(values.ToInt64() + row * stride), width);
    long[] shape = { rows, width };
    scope.Take(Api.shoal_table_view(Api.Float64, values, shape, 2, out IntPtr table), table,
               Api.shoal_table_free);
    for (int i = 0; ideals != null && i < Targets.Length; ++i) {
      double[] column = Array.ConvertAll(ideals, row => row[i]);
      Api.Check(Api.shoal_table_add_numbers(table, Utf8.Of(Targets[i]), Api.Float64, column, rows));
    }
    return table;
  }
}

}
