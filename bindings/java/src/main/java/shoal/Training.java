package shoal;

import java.lang.ref.Reference;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** What a training job gave. Closing it closes its model. */
public final class Training implements AutoCloseable {
  private final Model model;
  private final Report report;
  private final boolean interrupted;

  /** Runs the job. `start` may be null. */
  Training(Handle start, Data data, Options options, Predicate<Progress> monitor) {
    Watcher watcher = new Watcher(monitor);
    try (Scope scope = new Scope()) {
      long[] trained = scope.result(Api::shoal_model_free);
      long[] said = scope.result(Api::shoal_report_free);
      int status =
          Api.shoal_train(data.open(scope), start == null ? 0 : scope.use(start),
                          options.orTarget(data.targets()).utf8(), watcher, 0, trained, said);
      Reference.reachabilityFence(watcher);
      watcher.rethrow();
      interrupted = status == Api.INTERRUPTED && trained[0] != 0;
      if (!interrupted) Api.check(status);
      report = new Report(scope, said[0]);
      model = new Model(trained[0]);
      trained[0] = 0;
    }
  }

  /** The trained model. */
  public Model model() {
    return model;
  }

  /** The scores, and how each net's training ended. */
  public Report report() {
    return report;
  }

  /** Those of the report. Show them to the user. */
  public List<String> warnings() {
    return report.warnings();
  }

  /** Whether the job was stopped, so that the model has each net's best weights so far. */
  public boolean interrupted() {
    return interrupted;
  }

  /** Closes the model. */
  @Override
  public void close() {
    model.close();
  }

  /** Keeps what the caller's monitor throws, which cannot pass through the library. */
  private static final class Watcher implements Api.Monitor {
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

    // Generic, since a monitor in another JVM language may throw a checked exception.
    @SuppressWarnings("unchecked")
    <T extends Throwable> void rethrow() throws T {
      if (thrown != null) throw(T) thrown;
    }
  }
}
