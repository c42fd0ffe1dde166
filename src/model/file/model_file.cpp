#include "model/file/model_file.h"

#include <nlohmann/json.hpp>

#include "model/file/format1.h"
#include "model/file/model_fields.h"
#include "model/file/seal.h"

namespace shoal {
namespace {

TensorFile sealed_tensors(const TrainedModel& model) {
  TensorFile file = model_tensors(model);
  seal(file, kModelFile, kModelFormat);
  return file;
}

TrainedModel checked_model(const std::function<TensorFile()>& read, std::string_view source) {
  const auto refuse = [&](std::string_view cause) {
    return Error(fmt::format("cannot load {} as a shoal model: {}", source, cause));
  };
  try {
    TensorFile file = read();
    const int version = check_seal(file, kModelFile, kModelFormat);
    TrainedModel model = version == 1 ? migrate_format1(file) : model_from_tensors(file);
    if (model.groups.empty() && !model.is_merged()) fail("it has no nets");
    return model;
  } catch (const Error& error) {
    throw refuse(error.what());
  } catch (const Json::exception&) {
    throw refuse("its description is malformed");
  }
}

}  // namespace

void save_model_file(const TrainedModel& model, const std::string& path) {
  const TensorFile file = sealed_tensors(model);
  OutputFile out(path);
  file.write(out);
  out.commit();
}

std::string model_bytes(const TrainedModel& model) {
  return sealed_tensors(model).bytes();
}

TrainedModel load_model_file(const std::string& path) {
  InputFile in(path);
  return checked_model([&] { return TensorFile::read(in); }, in.name());
}

TrainedModel parse_model(std::string_view bytes, std::string_view source) {
  return checked_model([&] { return TensorFile::parse(bytes); }, source);
}

}  // namespace shoal
