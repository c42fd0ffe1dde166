#include "model/export/id_files.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/paths.h"

namespace shoal {
namespace {

std::string file_for_id(const std::string& path, std::string_view id, bool with_hash) {
  constexpr std::size_t kLongest = 100;
  std::string text;
  for (const char c : id) {
    const bool plain =
        is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '-';
    text += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  if (with_hash || text.size() > kLongest)
    text = fmt::format("{:.80}~{:016x}", text, hash_bytes(id, 0));
  return fmt::format("{}.{}{}", without_extension(path), text, extension_of(path));
}

}  // namespace

std::vector<IdFile> files_for_ids(const TrainedModel& model, std::span<const IdNet> nets,
                                  const std::string& path, bool chosen) {
  // Some file systems take 'A' and 'a' for one name.
  const auto folded = [](std::string name) {
    for (char& c : name) c = ascii_lower(c);
    return name;
  };
  std::map<std::string, Index> namesakes;
  for (const IdNet& net : nets) ++namesakes[folded(net.id)];
  const bool is_one = chosen || model.schema.by.empty();
  std::vector<IdFile> files;
  for (const auto& [id, is_trained] : nets) {
    if (is_trained)
      files.push_back({id, is_one ? path : file_for_id(path, id, namesakes[folded(id)] > 1)});
  }
  if (files.empty()) {
    fail("no net could be trained for {} (shoal info says why)",
         chosen ? quote(nets.front().id) : "this model");
  }
  return files;
}

std::vector<std::string> write_files(std::span<const IdFile> files,
                                     const std::function<std::string(const IdFile&)>& content) {
  for (const IdFile& file : files.first(files.size() > 1 ? files.size() : 0)) {
    content(file);
    check_writable(file.path);
  }
  std::vector<std::string> paths;
  for (const IdFile& file : files) {
    const std::string bytes = content(file);
    OutputFile out(paths.emplace_back(file.path));
    out.write(bytes);
    out.commit();
  }
  return paths;
}

}  // namespace shoal
