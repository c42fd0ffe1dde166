using System;
using System.Collections.Generic;
using System.Threading;

namespace Shoal {

/// <summary>What a training job gave. Disposing of it disposes of its model.</summary>
public sealed class Training : IDisposable {
  /// <summary>Runs the job. All but the data may be null.</summary>
  internal Training(Handle start, Data data, Options options, Func<Progress, bool> monitor,
                    CancellationToken cancellation) {
    var watcher = new Watcher(monitor, cancellation);
    using (var scope = new Scope()) {
      IntPtr rows = Given.NotNull(data, nameof(data)).Open(scope);
      Status status = Api.shoal_train(rows, start == null ? IntPtr.Zero : scope.Use(start),
                                      Options.Encode(options, data.Targets), watcher.Monitor,
                                      IntPtr.Zero, out IntPtr trained, out IntPtr report);
      scope.Own(report, Api.shoal_report_free);
      Model = new Model(trained);
      try {
        watcher.Rethrow();
        Interrupted = status == Status.Interrupted;
        if (Interrupted && trained == IntPtr.Zero) cancellation.ThrowIfCancellationRequested();
        if (!Interrupted || trained == IntPtr.Zero) Api.Check(status);
        Report = new Report(scope, report);
      } catch {
        Model.Dispose();
        throw;
      }
    }
  }

  /// <summary>The trained model.</summary>
  public Model Model { get; }

  /// <summary>The scores, and how each net's training ended.</summary>
  public Report Report { get; }

  /// <summary>Those of the report. Show them to the user.</summary>
  public IReadOnlyList<string> Warnings => Report.Warnings;

  /// <summary>
  /// Whether the job was stopped, so that the model has each net's best weights so far.
  /// </summary>
  public bool Interrupted { get; }

  /// <summary>Disposes of the model.</summary>
  public void Dispose() => Model.Dispose();
}

}
