using System;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace Shoal {

/// <summary>
/// Calls the caller's monitor, and keeps what that throws, which cannot pass through the library.
/// </summary>
internal sealed class Watcher {
  private ExceptionDispatchInfo thrown;

  /// <summary>The monitor may be null.</summary>
  internal Watcher(Func<Progress, bool> monitor, CancellationToken cancellation) {
    cancellation.ThrowIfCancellationRequested();
    Monitor = (progress, context) => {
      try {
        bool goOn = monitor == null || monitor(new Progress(progress));
        return goOn && !cancellation.IsCancellationRequested ? 1 : 0;
      } catch (Exception error) {
        thrown = ExceptionDispatchInfo.Capture(error);
        return 0;
      }
    };
  }

  internal Api.Monitor Monitor { get; }

  /// <summary>Must follow the job, which also keeps the delegate alive until then.</summary>
  internal void Rethrow() => thrown?.Throw();
}

}
