#include "api/convert_model.h"

#include <nlohmann/json.hpp>

#include "api/internals.h"
#include "api/model_input.h"
#include "model/encog_model.h"
#include "model/storage.h"
#include "report/encog_report.h"

namespace shoal {

Report convert_model(const std::string& in, const std::string& out, const Settings& settings) {
  const bool to_encog = names_eg_file(out);
  if (settings.has("id") && !to_encog)
    fail_usage("--id picks the net for an EG file; leave it out");
  const FloatMode mode;
  const Fleet fleet = load_model(in);
  const auto id = chosen_id(fleet, settings);
  const std::vector<std::string> files = save_model(fleet, out, id);

  std::vector<std::string> warnings = encog_doubts(fleet);
  std::vector<std::string> without_net;
  for (const Entry& entry : fleet.entries) {
    if (to_encog && !id && !entry.can_predict()) without_net.push_back(entry.id);
  }
  if (!without_net.empty())
    warnings.push_back(
        fmt::format("there is no net, and so no file, for {}", quote_some(without_net, 5)));

  const bool loses_names = to_encog && !fleet.schema.by_position;
  std::string text = (loses_names ? eg_layout_text(fleet.schema) : "") + saved_text(files);
  Json json{{"files", files}};
  if (to_encog) json.update(eg_layout_json(fleet.schema));
  return Internals::report({[=] { return text; }, [=] { return json; }, std::move(warnings)});
}

}  // namespace shoal
