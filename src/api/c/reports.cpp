#include "api/c/handles.h"

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_report_text(const shoal_report* report, char** text) {
  return give(text, "text", [&] { return copy_text(given(report, "report").report.text()); });
}

shoal_status shoal_report_json(const shoal_report* report, char** json) {
  return give(json, "json", [&] { return copy_text(given(report, "report").report.json()); });
}

shoal_status shoal_report_warnings(const shoal_report* report, char*** warnings) {
  return give(warnings, "warnings",
              [&] { return copy_list(given(report, "report").report.warnings()); });
}

void shoal_report_free(shoal_report* report) {
  delete report;
}

}  // extern "C"
