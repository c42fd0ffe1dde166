package shoal;

import java.util.List;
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
}
