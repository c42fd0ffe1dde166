#include "model/file/seal.h"

namespace shoal {
namespace {

std::string checksum_of(const TensorFile& file) {
  return fmt::format("{:016x}", file.checksum("checksum"));
}

}  // namespace

void seal(TensorFile& file, std::string_view format, int version) {
  file.metadata["format"] = format;
  file.metadata["format_version"] = std::to_string(version);
  const std::string checksum = checksum_of(file);
  file.metadata["checksum"] = checksum;
}

int check_seal(TensorFile& file, std::string_view format, int newest) {
  if (const std::string& found = file.metadata["format"]; found != format) {
    if (found == kSearchFile) fail("it is a saved search; load it as one, and save its best model");
    if (found == kModelFile) fail("it is a model; a new search can start from it with --init");
    fail("it is a safetensors file of another program");
  }
  const std::string text = file.metadata["format_version"];
  int version = newest;
  while (version > 0 && std::to_string(version) != text) --version;
  if (version == 0) {
    fail("it has format {} and this release reads up to format {}; use a newer shoal", quote(text),
         newest);
  }
  if (file.metadata["checksum"] != checksum_of(file))
    fail("its checksum is wrong, so it has been damaged");
  return version;
}

}  // namespace shoal
