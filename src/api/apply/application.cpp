#include "api/apply/application.h"

#include "api/apply/merged_application.h"
#include "api/apply/transcription.h"

namespace shoal {

std::unique_ptr<Application> make_application(ModelInput& input) {
  if (input.model.is_merged()) return make_merged_application(input);
  if (input.model.schema.forecasts()) return make_series_application(input);
  if (input.model.schema.task == Task::ctc) return std::make_unique<Transcription>(input);
  return std::make_unique<TableApplication>(input);
}

}  // namespace shoal
