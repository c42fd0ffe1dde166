package shoal;

import java.util.List;

/** What a job has to say. The library prints nothing itself. */
public final class Report {
  private final String text;
  private final String json;
  private final List<String> warnings;

  Report(Scope scope, long report) {
    text = scope.takeText(out -> Api.shoal_report_text(report, out));
    json = scope.takeText(out -> Api.shoal_report_json(report, out));
    warnings = warningsOf(scope, report);
  }

  static List<String> warningsOf(Scope scope, long report) {
    return scope.takeList(out -> Api.shoal_report_warnings(report, out));
  }

  /** For people; its layout may change. */
  public String text() {
    return text;
  }

  /** For programs: one object, whose keys docs/reference/json.md lists. */
  public String json() {
    return json;
  }

  /** Rules that had to be applied and nets that failed. Show them to the user. */
  public List<String> warnings() {
    return warnings;
  }
}
