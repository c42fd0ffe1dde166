using System;
using System.Collections.Generic;
using System.Threading;

namespace Shoal {

/// <summary>
/// How models that were trained on the past forecast what came next. It holds no native memory.
/// </summary>
public sealed class Backtest {
  internal Backtest(Data data, Options options, Func<Progress, bool> monitor,
                    CancellationToken cancellation) {
    var watcher = new Watcher(monitor, cancellation);
    using (var scope = new Scope()) {
      IntPtr rows = Given.NotNull(data, nameof(data)).Open(scope);
      Status status =
          Api.shoal_backtest(rows, Options.Encode(options, data.Targets), watcher.Monitor,
                             IntPtr.Zero, out IntPtr table, out IntPtr report);
      scope.Own(table, Api.shoal_table_free);
      scope.Own(report, Api.shoal_report_free);
      watcher.Rethrow();
      if (status == Status.Interrupted) cancellation.ThrowIfCancellationRequested();
      Api.Check(status);
      Forecasts = Table.Read(scope, table);
      Report = new Report(scope, report);
    }
  }

  /// <summary>Every forecast, beside what happened.</summary>
  public Table Forecasts { get; }

  /// <summary>The scores.</summary>
  public Report Report { get; }

  /// <summary>Those of the report. Show them to the user.</summary>
  public IReadOnlyList<string> Warnings => Report.Warnings;
}

}
