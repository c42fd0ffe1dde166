using System;
using System.Collections.Generic;

namespace Shoal {

/// <summary>What a job has to say. The library prints nothing itself.</summary>
public sealed class Report {
  internal Report(Scope scope, IntPtr report) {
    Text = scope.TakeText(Api.shoal_report_text(report, out IntPtr text), text);
    Json = scope.TakeText(Api.shoal_report_json(report, out IntPtr json), json);
    Warnings = WarningsOf(scope, report);
  }

  /// <summary>For people; its layout may change.</summary>
  public string Text { get; }

  /// <summary>For programs: one object, whose keys docs/reference/json.md lists.</summary>
  public string Json { get; }

  /// <summary>Rules that had to be applied and nets that failed. Show them to the user.</summary>
  public IReadOnlyList<string> Warnings { get; }

  internal static IReadOnlyList<string> WarningsOf(Scope scope, IntPtr report) {
    return scope.TakeList(Api.shoal_report_warnings(report, out IntPtr list), list);
  }
}

}
