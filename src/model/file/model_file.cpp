#include "model/file/model_file.h"

#include <nlohmann/json.hpp>

#include "model/file/format1.h"
#include "model/file/model_fields.h"

namespace shoal {
namespace {

std::string checksum_of(const TensorFile& file) {
  return fmt::format("{:016x}", file.checksum("checksum"));
}

TensorFile sealed_tensors(const TrainedModel& model) {
  TensorFile file = model_tensors(model);
  file.metadata["format"] = "shoal";
  file.metadata["format_version"] = std::to_string(kModelFormat);
  const std::string checksum = checksum_of(file);
  file.metadata["checksum"] = checksum;
  return file;
}

TrainedModel checked_model(const std::function<TensorFile()>& read, std::string_view source) {
  const auto refuse = [&](std::string_view cause) {
    return Error(fmt::format("cannot load {} as a shoal model: {}", source, cause));
  };
  try {
    TensorFile file = read();
    if (file.metadata["format"] != "shoal") fail("it is a safetensors file of another program");
    const std::string version = file.metadata["format_version"];
    if (version != "1" && version != std::to_string(kModelFormat)) {
      fail("it has format {} and this release reads up to format {}; use a newer shoal",
           quote(version), kModelFormat);
    }
    if (file.metadata["checksum"] != checksum_of(file))
      fail("its checksum is wrong, so it has been damaged");
    TrainedModel model = version == "1" ? migrate_format1(file) : model_from_tensors(file);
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
