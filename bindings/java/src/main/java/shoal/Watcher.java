package shoal;

import java.util.Objects;
import java.util.function.Predicate;

/**
 * Calls the caller's monitor, and keeps what that throws, which cannot pass through the library.
 */
final class Watcher implements Api.Monitor {
  private final Predicate<Progress> monitor;
  private Throwable thrown;

  Watcher(Predicate<Progress> monitor) {
    this.monitor = Objects.requireNonNull(monitor, "monitor");
  }

  @Override
  public int invoke(long progress, long context) {
    try {
      boolean goOn = monitor.test(new Progress(progress));
      return goOn && !Thread.currentThread().isInterrupted() ? 1 : 0;
    } catch (Throwable error) {
      thrown = error;
      return 0;
    }
  }

  /**
   * Must follow the job, which also keeps this object reachable until then. It is generic, since a
   * monitor in another JVM language may throw a checked exception.
   */
  @SuppressWarnings("unchecked")
  <T extends Throwable> void rethrow() throws T {
    if (thrown != null) throw(T) thrown;
  }
}
