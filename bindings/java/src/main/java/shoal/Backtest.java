package shoal;

import java.util.List;
import java.util.function.Predicate;

/** How models that were trained on the past forecast what came next. It holds no native memory. */
public final class Backtest {
  private final Table forecasts;
  private final Report report;

  Backtest(Data data, Options options, Predicate<Progress> monitor) {
    Watcher watcher = new Watcher(monitor);
    try (Scope scope = new Scope()) {
      long[] table = scope.result(Api::shoal_table_free);
      long[] said = scope.result(Api::shoal_report_free);
      int status = Api.shoal_backtest(data.open(scope), options.orTarget(data.targets()).utf8(),
                                      watcher, 0, table, said);
      watcher.rethrow();
      Api.check(status);
      forecasts = Table.read(scope, table[0]);
      report = new Report(scope, said[0]);
    }
  }

  /** Every forecast, beside what happened. */
  public Table forecasts() {
    return forecasts;
  }

  /** The scores. */
  public Report report() {
    return report;
  }

  /** Those of the report. Show them to the user. */
  public List<String> warnings() {
    return report.warnings();
  }
}
