using System;
using System.Collections.Generic;
using System.Linq;

namespace Shoal {

/// <summary>A model's answers. It holds no native memory.</summary>
public sealed class Prediction {
  internal Prediction(Scope scope, Status status, IntPtr table, IntPtr report) {
    scope.Own(report, Api.shoal_report_free);
    Table = Table.Read(scope, scope.Take(status, table, Api.shoal_table_free));
    Warnings = Report.WarningsOf(scope, report);
  }

  /// <summary>
  /// The columns that the program would write. NaN or "" stands where there is no answer.
  /// </summary>
  public Table Table { get; }

  /// <summary>
  /// Rules that had to be applied, and rows that got no answer. Show them to the user.
  /// </summary>
  public IReadOnlyList<string> Warnings { get; }

  /// <summary>
  /// A new copy of the columns of numbers, row by row: outputs, probabilities or quantiles.
  /// </summary>
  public double[][] Values() {
    double[][] columns =
        Table.Names.Where(name => !Table.HoldsText(name)).Select(Table.Numbers).ToArray();
    var rows = new double [Table.Rows][];
    for (int row = 0; row < rows.Length; ++row)
      rows[row] = Array.ConvertAll(columns, column => column[row]);
    return rows;
  }
}

}
