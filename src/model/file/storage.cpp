#include "model/file/storage.h"

#include <map>

#include "base/file.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "model/export/id_files.h"
#include "model/file/model_file.h"
#include "model/members/encog/encog_export.h"
#include "model/members/encog/encog_member.h"

namespace shoal {

TrainedModel load_model(const std::string& path) {
  if (is_egb_file(path))
    fail_usage("{} is EGB data, not a model; the model comes first", printable(path));
  if (!is_eg_file(path)) return load_model_file(path);
  EgNetwork network = read_eg(path);
  try {
    return model_from_encog(std::move(network));
  } catch (const Error& error) {
    fail("{}: {}", printable(path), error.what());
  }
}

bool names_eg_file(const std::string& path) {
  return !has_extension(path, ".shoal") && is_eg_file(path);
}

std::vector<std::string> save_model(const TrainedModel& model, const std::string& path,
                                    const std::optional<std::string>& id) {
  if (!names_eg_file(path)) {
    save_model_file(model, path);
    return {path};
  }
  if (model.is_merged()) return save_model(model.part_for(id), path, id);
  if (model.variants.empty()) check_fits_encog(model);
  std::vector<IdNet> nets;
  for (const GroupModel& group : model.select(id)) nets.push_back({group.id, group.is_trained()});
  return write_files(files_for_ids(model, nets, path, id.has_value()), [&](const IdFile& file) {
    return format_eg(to_encog(model, *model.find(file.id)));
  });
}

}  // namespace shoal
