#include <nlohmann/json.hpp>

#include "api/c/handles.h"
#include "api/internals.h"
#include "base/text_filter.h"

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_report_text(const shoal_report* report, char** text) {
  return give(text, "text", [&] {
    const std::string own = given(report, "report").report.text();
    return copy_text(report->is_page ? without_marks(own) : respell(own));
  });
}

shoal_status shoal_report_json(const shoal_report* report, char** json) {
  return give(json, "json", [&] {
    Report own = given(report, "report").report;
    if (auto warnings = respell(own.warnings()); warnings != own.warnings())
      own = ready_report("", Json::parse(own.json()), std::move(warnings));
    return copy_text(without_marks(own.json()));
  });
}

shoal_status shoal_report_warnings(const shoal_report* report, char*** warnings) {
  return give(warnings, "warnings",
              [&] { return copy_list(respell(given(report, "report").report.warnings())); });
}

void shoal_report_free(shoal_report* report) {
  delete report;
}

}  // extern "C"
