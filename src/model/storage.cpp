#include "model/storage.h"

#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/hash.h"
#include "io/eg_file.h"
#include "io/egb_file.h"
#include "model/encog_export.h"
#include "model/encog_model.h"
#include "model/model_file.h"

namespace shoal {
namespace {

std::string file_for_id(std::filesystem::path path, std::string_view id, bool with_hash) {
  constexpr std::size_t kLongest = 100;
  std::string text;
  for (const char c : id) {
    const bool plain =
        is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '-';
    text += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  if (with_hash || text.size() > kLongest)
    text = fmt::format("{:.80}~{:016x}", text, hash_bytes(id, 0));
  return path.replace_extension(fmt::format(".{}{}", text, path.extension().string()));
}

}  // namespace

Fleet load_model(const std::string& path) {
  if (is_egb_file(path))
    fail_usage("{} is EGB data, not a model; the model comes first", printable(path));
  if (!is_eg_file(path)) return load_fleet(path);
  EgNetwork network = read_eg(path);
  try {
    return fleet_from_encog(std::move(network));
  } catch (const Error& error) {
    fail("{}: {}", printable(path), error.what());
  }
}

bool names_eg_file(const std::string& path) {
  return !has_extension(path, ".shoal") && is_eg_file(path);
}

std::vector<std::string> save_model(const Fleet& fleet, const std::string& path,
                                    const std::optional<std::string>& id) {
  if (!names_eg_file(path)) {
    save_fleet(fleet, path);
    return {path};
  }
  if (fleet.schema.forecasts()) check_fits_encog(fleet, {});
  if (id && !fleet.require(*id).can_predict())
    fail("no net could be trained for {} (shoal info says why)", quote(*id));
  const auto entries = id ? std::span(&fleet.require(*id), 1) : fleet.entries;
  // Some file systems take 'A' and 'a' for one name.
  const auto folded = [](const Entry& entry) {
    std::string name = entry.id;
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return name;
  };
  std::map<std::string, Index> namesakes;
  for (const Entry& entry : entries) ++namesakes[folded(entry)];
  // Nothing is written unless all can be.
  std::vector<std::string> files;
  for (const Entry& entry : entries) {
    if (!entry.can_predict()) continue;
    files.push_back(id || fleet.schema.by.empty()
                        ? path
                        : file_for_id(path, entry.id, namesakes[folded(entry)] > 1));
    if (entries.size() == 1) continue;
    static_cast<void>(encog_network(fleet, entry));
    check_writable(files.back());
  }
  auto name = files.begin();
  for (const Entry& entry : entries) {
    if (!entry.can_predict()) continue;
    const std::string text = format_eg(fleet.encog ? *fleet.encog : encog_network(fleet, entry));
    OutputFile file(*name++);
    file.write(text);
    file.commit();
  }
  return files;
}

}  // namespace shoal
